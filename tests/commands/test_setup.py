"""``init`` and ``check``."""

import re
import uuid
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa
import yaml

from etl_audit.clock import utc_now
from etl_audit.config import load_config
from etl_audit.setup.nights import phase_name
from etl_audit.simulate import simulate
from support.estates import MESSY
from support.project import run_command
from support.ssis import DAY, HOUR, Log, LogTable


@pytest.mark.sampled
def test_init_finds_the_logs_and_their_batches(engine, new_database, tmp_path, monkeypatch):
    url, path = new_database(engine), tmp_path / "etl-audit.yml"
    LogTable(url, simulate(MESSY).log, "sysssislog_uk")
    LogTable(url, simulate(replace(MESSY, layout="master", lanes=2)).log, "sysdtslog90")
    result = run_command("--config", path, "init", url, "--timezone", "Europe/London")
    assert result.code == 0, result.err
    sources = yaml.safe_load(path.read_text())["sources"]
    assert {
        name: [(batch["first"], batch["last"]) for batch in source["batches"]]
        for name, source in sources.items()
    } == {
        "sysssislog_uk": [("Package001", "Package007")],
        "sysdtslog90": [("Master", "Master")],
    }
    monkeypatch.setenv("ETL_AUDIT_SOURCE_PASSWORD", sa.make_url(url).password or "")
    assert run_command("--config", path, "check").code == 0
    assert not list(tmp_path.glob("audit.duckdb*"))


@pytest.mark.parametrize(
    ("first", "last", "phase"),
    [
        ("StartUKStaging", "EndUKStaging", "UK Staging"),
        ("wf_Finance_1", "wf_Finance_2", "Finance"),
        ("DébutVentesÉté", "FinVentesÉté", "VentesÉté"),
        ("00_Init.dtsx", "99_Finish.dtsx", "Nightly"),
        ("DW_Master", "DW_Master", "DW_Master"),
    ],
)
def test_init_names_a_phase_by_what_its_ends_share(first, last, phase):
    assert phase_name(first, last) == phase


@pytest.mark.postgres
def test_init_saves_no_password(new_database, tmp_path):
    log = LogTable(new_database("postgres"), Log().package("Load", 0, 5).table)
    url = sa.make_url(log.url)
    url = url.set(password=url.password or "trusted-anyway")
    result = run_command("--config", tmp_path / "new.yml", "init", url.render_as_string(hide_password=False))
    text = (tmp_path / "new.yml").read_text()
    assert ":${ETL_AUDIT_SOURCE_PASSWORD}@" in text
    assert f":{url.password}@" not in text + result.out + result.err


def test_init_writes_a_valid_example_and_overwrites_nothing(tmp_path):
    path = tmp_path / "etl-audit.yml"
    assert run_command("--config", path, "init").code == 0
    assert list(load_config(path).sources) == ["staging"]
    path.write_text(re.sub(r"# (\w+:|  - )", r"\1", path.read_text()))
    assert load_config(path).sources["staging"].error_text is False
    path.write_text("mine")
    assert run_command("--config", path, "init").code == 1
    assert path.read_text() == "mine"


def test_check_names_what_is_wrong_and_what_it_costs(ssis_project):
    log = Log(utc_now() - timedelta(days=2, hours=1))
    for night in range(3):
        log.package("StartUK", night * DAY, night * DAY + 5).package(
            "EndUK", night * DAY + 60, night * DAY + 65
        )
        log.package(
            "AdHoc", night * DAY + (30 if night == 0 else -HOUR), night * DAY + (31 if night == 0 else -HOUR)
        )
    batch = {"phase": "Staging", "first": "StartUK", "last": "EndUK"}
    project = ssis_project(log.in_time_order().table, batches=[batch])
    notes = project.ok("check").out
    assert "OnPreExecute is not logged: a task is timed only" in notes
    assert "AdHoc mostly runs outside batch Staging" in notes

    batch |= {"last": "EndUKK", "members": ["*UK", "Lod*"]}
    project.settings |= {"mute": ["AdHok", "Staging"], "report": "."}
    project.sources["ssis"]["timezone"] = "America/New_York"
    result = project.run("check")
    assert result.code == 1
    assert "Did you mean EndUK?" in result.err
    assert re.findall(r"(\S+), in .* matches no package", result.out) == ["Lod*", "AdHok"]
    assert "Report: The nightly run cannot write" in result.err
    assert "in the future in time zone America/New_York" in result.err


def test_a_load_warns_of_a_last_package_that_never_comes(ssis_project):
    log = Log()
    for start in range(0, 3 * DAY, DAY):
        log.package("StartUK", start, start + 5).package("EndUK", start + 60, start + 65)
    batch = {"phase": "Staging", "system": "UK", "first": "StartUK", "last": "EndUKK"}
    project = ssis_project(log.table, batches=[batch])
    assert "no batch of Staging (UK) has succeeded" in project.ok("load").err
    batch["last"] = "EndUK"
    assert "no batch" not in project.ok("load").err


def test_check_refuses_a_schedule_or_an_alert_that_would_fail_at_night(ssis_project):
    project = ssis_project(Log().package("Load", 0, 5).table)
    project.settings |= {"schedule": "7am", "alerts": "http://127.0.0.1/etl"}
    result = project.run("check")
    assert result.code == 1
    assert "Schedule: 7am is not cron" in result.err
    assert "json:// for http://" in result.err
    project.settings |= {"schedule": "@daily", "alerts": "json://127.0.0.1/etl"}
    project.ok("check")


@pytest.mark.postgres
def test_check_names_the_missing_grants(ssis_project):
    project = ssis_project(Log().package("Load", 0, 5).table, "postgres")
    role = f"reader_{uuid.uuid4().hex[:8]}"
    project.log.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'reader-password'")
    try:
        url = sa.make_url(project.log.url).set(username=role, password="reader-password")
        project.sources["ssis"]["url"] = project.settings["warehouse"] = url.render_as_string(
            hide_password=False
        )
        result = project.run("check")
    finally:
        project.log.execute(f"DROP ROLE {role}")
    assert result.code == 1
    assert "Grant this login CREATE on database" in result.err
    assert "grant this login select on" in result.err.lower()
