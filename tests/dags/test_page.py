"""The page inside Airflow's own API application."""

import pytest

from support.ssis import Log

SIMPLE = "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager"


@pytest.mark.parametrize("settings", [{}, {"AIRFLOW__CORE__AUTH_MANAGER": SIMPLE}], ids=["fab", "simple"])
def test_the_page_needs_a_login_and_the_right_to_see_the_dag(in_airflow, ssis_project, settings):
    project = ssis_project(Log().package("Load", 0, 5).table)
    project.load()
    project.ok("report")  # what the page shows if a busy machine takes long to build its own
    project.sources["misspelt"] = {**project.sources["ssis"], "timezone": "Europe/Londn"}
    replies = in_airflow("visit.py", project.save(), **settings)

    assert replies[""][:2] == [401, False]
    assert replies["no right"][:2] == [403, False]
    assert replies["viewer"] == [200, True, "no-store"]
    assert (replies["docs"][0], replies["openapi.json"][0]) == (404, 404)
