"""One incident stays one finding, with its own cause, where the logs do not say what lies inside what."""

import json
from datetime import timedelta

import pytest

from support.msdb import Msdb
from support.nights import findings
from support.ssis import DAY, START, Log, LogTable
from support.tables import write_rows

NIGHTS = 24
NOW = START + timedelta(NIGHTS - 1, hours=9)


def told(project):
    return [
        (each.Kind, each.Datekey % 100 - 1, each.PackageName, each.Cause) for each in findings(project, NOW)
    ]


@pytest.mark.sampled
def test_a_master_whose_children_log_no_parent(engine, new_database, ssis_project):
    log = Log()
    for night in range(NIGHTS):
        at, master = night * DAY, f"Master {night}"
        lanes = {"Long": 2000 if night == 20 else 1200, "Short": {15: 3600, 20: 1500}.get(night, 300)}
        log.package("Master", at, at + max(lanes.values()) + 3, execution=master)
        for name, seconds in lanes.items():
            log.task(f"Run {name}", at, at + seconds + 2, master).package(name, at + 1, at + 1 + seconds)
    batch = {"phase": "Staging", "first": "Master", "last": "Master"}
    project = ssis_project(log.in_time_order().table, warehouse=new_database(engine), batches=[batch])
    project.load()
    assert sorted(told(project)) == [
        ("spike", 15, "Short", "unknown"),
        ("spike", 20, "Long", "unknown"),
        ("spike", 20, "Short", "unknown"),
    ]
    (cause,) = json.loads(project.ok("why", "--date", "2026-06-21", "--json").out)["causes"]
    assert (cause["package"], cause["extra_sec"]) == ("Long", 800)
    assert sorted(project.rows("Findings", "PackageName", "BatchExtraSec")) == [
        ("Long", 800),
        ("Short", 0),
        ("Short", pytest.approx(2400, abs=3)),
    ]


@pytest.mark.parametrize(
    ("growth", "long_after", "delays"),
    [
        pytest.param(0, 2000, {"Long": 800, "Short": 0}, id="a step in the lane that has time to spare"),
        pytest.param(0, 1200, {"Short": 300}, id="a step that uses it up"),
        pytest.param(40, 1200, {"Short": 300}, id="a creep that uses it up"),
    ],
)
def test_a_lasting_change_delays_the_batch_by_what_exceeds_its_slack(
    ssis_project, growth, long_after, delays
):
    log = Log()
    for night in range(90):
        at, run = night * DAY, f"Load {night}"
        grown = min(max((night - 25) / (growth or 1), 0), 1)
        lanes = {"Long": long_after if grown else 1200, "Short": 300 + round(1200 * grown)}
        log.package("Load", at, at + max(lanes.values()), execution=run)
        for name, seconds in lanes.items():
            log.task(name, at, at + seconds, run)
    project = ssis_project(log.in_time_order().table)
    project.load()
    found = findings(project, START + timedelta(89, hours=9))
    assert {each.TaskName: each.BatchExtraSec for each in found} == pytest.approx(delays, rel=0.05)


@pytest.mark.parametrize("apart", [0, 600], ids=["the same runs", "other runs"])
def test_a_package_that_logs_to_two_tables(new_database, ssis_project, apart):
    log, rows = Log(), []
    for night in range(NIGHTS):
        at, run, seconds = night * DAY, f"Load {night}", 3000 if night in (15, 20) else 600
        log.package("First", at, at + 300).package("Load", at + 300, at + 300 + seconds, execution=run)
        log.task("Copy", at + 301, at + 299 + seconds, run)
        start, end = (str(START + timedelta(seconds=at + apart + 301 + n)) for n in (0, seconds - 2))
        rows.append((night + 1, "load.dtsx", start, end, 5000 if night == 20 else 1000))
    batch = {"phase": "Staging", "first": "First", "last": "Load"}
    project = ssis_project(log.in_time_order().table, batches=[batch])
    project.sources["dw"] = {"kind": "run_log", "url": new_database("duckdb"), "timezone": "UTC"}
    columns = {"LogId": "int", "PackageName": "varchar(200)", "PackageStartDate": "datetime2"}
    columns |= {"PackageEndDate": "datetime2", "DestinationRows": "int"}
    write_rows(project.sources["dw"]["url"], "DWLog", columns, rows)
    project.load()
    found = findings(project, NOW, "spike")
    if apart:
        assert sorted(each.Source for each in found) == ["dw", "dw", "ssis", "ssis"]
        return
    assert [(each.Source, each.TaskName, each.Cause) for each in found] == [
        ("ssis", "Copy", "throughput"),
        ("ssis", "Copy", "rows"),
    ]
    assert found[0].Summary.endswith("Also logged in dw.")
    answer = json.loads(project.ok("why", "--phase", "Staging", "--date", "2026-06-16", "--json").out)
    assert [cause["cause"] for cause in answer["causes"]] == ["throughput"]


def test_an_agent_step_that_runs_the_packages_from_a_script(new_project, tmp_path):
    log, msdb = Log(), Msdb(f"duckdb:///{tmp_path}/msdb.duckdb")
    msdb.define("Nightly", 1, "stage.bat", "CmdExec")
    for night in range(NIGHTS):
        at, seconds = night * DAY, 3000 if night in (15, 20) else 1200
        log.package("First", at, at + 600)
        if night == 20:
            log.package("Last", at + 600, at + 700, result=1)
        log.package("Last", at + (2400 if night == 20 else 600), at + seconds)
        msdb.run("Nightly", str(START + timedelta(seconds=at - 2)), seconds // 60 * 100 + 3)
    msdb.write()
    packages = LogTable(f"duckdb:///{tmp_path}/log.duckdb", log.table)
    sources = {
        "ssis": packages.source(batches=[{"phase": "Staging", "first": "First", "last": "Last"}]),
        "jobs": msdb.source(timezone="UTC"),
    }
    project = new_project(sources)
    project.load()
    assert told(project) == [("spike", 15, "Last", "unknown"), ("failure", 20, "Last", None)]
    for phase in ("Staging", "Nightly"):
        answer = json.loads(project.ok("why", "--phase", phase, "--date", "2026-06-16", "--json").out)
        assert [cause["cause"] for cause in answer["causes"]] == ["unknown"]


def test_new_work_after_a_spike_and_a_deadline_lost_to_a_late_start(ssis_project):
    log = Log()
    for night in range(NIGHTS):
        at = night * DAY + (7200 if night == 12 else 0)
        end = at + (2400 if night >= 18 else 1200)
        log.package("First", at, end - 600 if night == 18 else at + 600).package("Last", end - 600, end)
        if night > 18:
            log.package("Added", at + 600, end - 600)
    batch = {"phase": "Staging", "first": "First", "last": "Last", "deadline": "02:00"}
    project = ssis_project(log.in_time_order().table, batches=[batch])
    project.load()
    (step,), (missed,) = (findings(project, NOW, kind) for kind in ("step", "deadline"))
    assert (step.PackageName, step.Cause) == ("Added", "new")
    assert missed.Summary.endswith("by 1 h 20 min. It started 2 h 00 min later than usual.")
