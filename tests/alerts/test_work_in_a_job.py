"""Packages of an audit table that an Agent job runs, where `batches` names only other work of that table."""

from datetime import timedelta

import pytest

from support.msdb import FAILED, SUCCEEDED, Msdb
from support.team import at

LAST = 13


@pytest.fixture
def msdb(team, tmp_path):
    """Calm up to the night before the last."""
    msdb = Msdb(f"duckdb:///{tmp_path}/msdb.duckdb")
    msdb.define("Nightly", 1, "stage.bat", "CmdExec")
    team.project.settings["sources"]["jobs"] = msdb.source(timezone="UTC")
    team.source["batches"] = [{"phase": "Marts", "first": "Mart", "last": "Mart"}]
    for night in range(LAST + 1):
        team.ran("Mart", at(night, "06:00"), 5)
    for night in range(LAST):
        run_job(team, msdb, night, {"Orders": 5000, "Stock": 5000, "Sales": 5000})
    return msdb


def run_job(team, msdb, night, rows):
    for number, name in enumerate(rows):
        team.ran(name, at(night, "01:00") + timedelta(minutes=10 * number), 10, rows[name], noise=0)
    msdb.run("Nightly", str(at(night, "01:00")), 1000 * len(rows), SUCCEEDED)
    msdb.write()


def test_dropped_work_and_an_empty_load_are_told_as_that_jobs(team, msdb):
    run_job(team, msdb, LAST, {"Orders": 0, "Sales": 5000})
    assert team.alerts(at(LAST, "07:00")) == [("failure", "Nightly (jobs) loaded no rows")]
    assert team.told() == [("Orders", "volume", "critical", "open"), ("Stock", "dropped", "warning", "open")]
    assert "Marts" not in team.messages[0]["message"]


def test_a_hang_is_told_once(team, msdb):
    team.ran("Orders", at(LAST, "01:00"), 900)
    msdb.active("Nightly", str(at(LAST, "01:00")))
    msdb.write()
    assert team.alerts(at(LAST, "07:00")) == [("failure", "Nightly (jobs) seems stuck")]


def test_a_late_row_that_names_the_culprit_makes_no_second_failure(team, msdb):
    msdb.run("Nightly", str(at(LAST, "01:00")), 500, FAILED, "The step failed.")
    msdb.write()
    assert team.alerts(at(LAST, "07:00")) == [("failure", "Nightly (jobs) had a failure")]
    team.ran("Orders", at(LAST, "01:00"), 5, error="Disk full", noise=0)
    assert team.alerts(at(LAST, "08:00")) == []
    assert team.told("--all") == [("Orders", "failure", "critical", "open")]
