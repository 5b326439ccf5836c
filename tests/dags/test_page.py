"""The page inside Airflow's own API application."""

import socket

import pytest

from support.ssis import Log

SIMPLE = "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager"


@pytest.fixture
def config(ssis_project):
    project = ssis_project(Log().package("Load", 0, 5).table)
    project.load()
    project.ok("report")  # what the page shows if a busy machine takes long to build its own
    project.sources["misspelt"] = {**project.sources["ssis"], "timezone": "Europe/Londn"}
    return project.save()


def assert_is_guarded(replies):
    assert replies[""][:2] == [401, False]
    assert replies["no right"][:2] == [403, False]
    assert replies["viewer"] == [200, True, "no-store"]
    assert (replies["docs"][0], replies["openapi.json"][0]) == (404, 404)


def test_the_page_needs_a_login_and_the_right_to_see_the_dag(in_airflow, config):
    assert_is_guarded(in_airflow("visit.py", config))


@pytest.mark.browser
def test_under_a_path_prefix_it_follows_airflows_address_theme_and_menu(in_airflow, config):
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}/data/airflow/"
    seen = in_airflow(
        "visit.py", config, "browse", AIRFLOW__CORE__AUTH_MANAGER=SIMPLE, AIRFLOW__API__BASE_URL=url
    )

    assert_is_guarded(seen)
    assert (seen["opened"], seen["address"]) == ("Search", f"{url}plugin/etl-audit#batch")
    assert seen["background"] == "rgb(14, 20, 29)"
    assert seen["saved"][0]["Name"] == "Load"
    assert seen["is_renewed"]
