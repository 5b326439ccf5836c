"""Both DAGs under real Airflow. `make celery-test` adds the scheduler and workers."""

import json
import re
import socket
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest

from etl_audit.clock import utc_now
from etl_audit.simulate import Estate, simulate, write_log
from support.estates import MESSY
from support.truth import assert_equals_truth


@pytest.fixture
def drive(in_airflow):
    return partial(in_airflow, "drive.py")


@pytest.fixture
def logged(new_database):
    def source(simulation):
        url = new_database("duckdb")
        write_log(simulation.log, url)
        return {**simulation.source_settings, "url": url}

    return source


def test_parsing_needs_no_secret_and_no_server(drive, new_project):
    source = {"kind": "sysssislog", "timezone": "UTC"}
    sources = {"staging uk": {**source, "url": "${NOT_SET}"}, "staging_uk": {**source, "conn_id": "absent"}}
    result = drive(new_project(sources, warehouse={"conn_id": "absent"}, schedule="@daily").save())

    facts = ["aud.ETLPhaseBatches", "aud.PackageBatches", "aud.ETLTaskBatches"]
    loads = {"load_staging_uk": facts, "load_staging_uk__1": facts}
    tasks = {**loads, "analyze": ["aud.Findings"], "report": [], "outcome": []}
    assert result["errors"] == []
    assert result["dags"] == {
        "etl_audit_nightly": tasks,
        "etl_audit_backfill": tasks,
        "etl_audit_command": {"nightly": []},
    }


def test_with_no_configuration_the_import_error_says_what_to_do(drive, tmp_path):
    errors = drive(tmp_path / "etl-audit.yml")["errors"]
    assert len(errors) == 2
    assert all("etl-audit init" in error and "set ETL_AUDIT_CONFIG" in error for error in errors)


def test_a_duckdb_warehouse_is_refused_where_workers_are_remote(drive, new_project):
    config = new_project({"uk": {"kind": "sysssislog", "timezone": "UTC", "files": "*.log"}}).save()
    errors = drive(config, AIRFLOW__CORE__EXECUTOR="CeleryExecutor")["errors"]
    assert len(errors) == 2
    assert all("runs tasks on remote workers" in error for error in errors)


def test_failing_sources_hold_back_nothing_and_fail_the_run(drive, logged, new_project, team, webhook):
    team.ran("Copy", utc_now().replace(microsecond=0) - timedelta(hours=2), 30, error="Disk full")
    team.load(utc_now())
    simulation = simulate(replace(MESSY, nights=5))
    good = logged(simulation)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and never listening
        down = f"postgresql://audit:hunter2x@127.0.0.1:{silent.getsockname()[1]}/logs"
        broken = {"wrong": {"table": "nope"}, "down": {"url": down}, "misspelt": {"timezone": "Europe/Londn"}}
        sources = {
            "good": good,
            "failed": team.source,
            **{name: good | mistake for name, mistake in broken.items()},
        }
        project = new_project(sources, alerts=[webhook.url])
        result = drive(project.save(), "etl_audit_nightly", "{}")

    assert result["state"] == "failed"
    assert result["tasks"] == {
        "load_good": ["success", 1],
        "load_failed": ["success", 1],
        "load_wrong": ["failed", 1],
        "load_down": ["failed", 4],
        "load_misspelt": ["failed", 1],
        "analyze": ["success", 1],
        "report": ["success", 1],
        "outcome": ["upstream_failed", 0],
    }
    for reason in ("Source wrong: .*has no table nope", "Source misspelt: .*Did you mean Europe/London"):
        assert re.search(rf"\[error *\] {reason}", result["log"]), result["log"]
    runs, dates = project.rows("PackageBatches", "Source").count(("good",)), r"2026-\d\d-\d\d"
    assert re.search(f"good: {runs} new runs, dated {dates} to {dates}", result["log"])
    assert "hunter2x" not in result["log"]
    assert (project.folder / "report.html").is_file()
    assert sum("Disk full" in message["message"] for message in webhook.messages) == 1
    del project.sources["failed"]
    project.ok("forget", "failed")
    for name in broken:
        del project.sources[name]
    assert_equals_truth(project, simulation)


def test_the_backfill_dag_reads_its_dates_from_its_source(drive, logged, new_project):
    source = logged(simulate(Estate(nights=6)))
    project = new_project({"uk": source, "other": source})
    conf = {"from": "2026-01-02", "to": "2026-01-04", "source": "UK"}
    result = drive(project.save(), "etl_audit_backfill", json.dumps(conf))

    assert (result["state"], result["tasks"]["load_other"][0]) == ("success", "skipped"), result["log"]
    loaded = project.rows("ETLPhaseBatches", "Source", "LoadDatekey")
    assert loaded == [("uk", 20260102), ("uk", 20260103), ("uk", 20260104)]
