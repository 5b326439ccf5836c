"""The views' figures, on a log small enough to work them out by hand."""

from datetime import datetime, timedelta
from unittest.mock import ANY

import pytest
import sqlalchemy as sa

from etl_audit.warehouse.migrate import view_statements
from support.site import Site, at
from support.ssis import DAY, ROWS_WRITTEN, Log, guid
from support.tsql import syntax_errors

# From 29 June: Load's seconds, its rows, and whether it fails. July begins on the third night.
NIGHTS = [(10, 100, 0), (11, 110, 0), (20, 400, 0), (5000, 7, 1), (22, 440, 0), (900, 9, 1)]


def master_and_children():
    log = Log(datetime(2026, 6, 29, 1))
    for night, (seconds, rows, result) in enumerate(NIGHTS):
        start, run = night * DAY, f"Load {night}"
        log.package("Master", start, start + seconds + 2, result)
        log.package("Instant", start + 1, start + 1)
        end = start + 1 + seconds
        log.package("Load", start + 1, end, result, run).task("Flow", start + 1, end, run)
        log.add(start + 2, "OnInformation", "Flow", run, ROWS_WRITTEN, f'"Destination" wrote {rows} rows.')
        if result:
            log.add(start + 3, "OnError", "Flow", run, message="Disk full")
    return log.in_time_order().table


def query(project, sql):
    with project.session() as session:
        return [tuple(row) for row in session.rows(sa.text(sql))]


def test_the_figures_after_a_load_alone(engine, new_database, ssis_project):
    batch = {"phase": "Staging", "system": "UK", "first": "Master", "last": "Master", "deadline": "01:01"}
    project = ssis_project(master_and_children(), warehouse=new_database(engine), batches=[batch])
    project.load()

    cycles = (
        "SELECT SucceededSec, DeadlineMarginSec, IsLatest, BaselineSec FROM aud.BatchCycles ORDER BY LoadDate"
    )
    assert query(project, cycles) == [
        (12, 48, 0, None),
        (13, 47, 0, None),
        (22, 38, 0, None),
        (None, None, 0, None),
        (24, 36, 0, None),
        (None, None, 1, None),
    ]
    months = """SELECT LoadMonth, Runs, AvgSec, AvgRows, RowsPerSec, GrowthPercent, RowsGrowthPercent
        FROM aud.StepMonths WHERE RunLevel = '{}' AND PackageName = '{}' ORDER BY LoadMonth"""
    for level in ("Package", "Task"):
        assert query(project, months.format(level, "Load")) == [
            ("2026-06", 2, 10.5, 105, 10, None, None),
            ("2026-07", 2, 21, 420, 20, 100, 300),
        ]
    assert query(project, months.format("Package", "Instant"))[1] == ("2026-07", 4, 0, None, None, None, None)
    changes = """SELECT PackageName, LastRuns, EarlierSec, RecentSec, ChangePercent
        FROM aud.RecentChanges WHERE RunLevel = 'Package' AND PackageName <> 'Master' ORDER BY PackageName"""
    assert query(project, changes) == [("Instant", 1, 0, 0, None), ("Load", 1, 20, 22, pytest.approx(10))]
    top = "SELECT PackageName, AvgSec FROM aud.TopPackages WHERE DurationRank <= 2 ORDER BY DurationRank"
    assert query(project, top) == [("Master", 17.75), ("Load", 15.75)]
    errors = "SELECT PackageName, LoadDatekey FROM aud.LatestErrors ORDER BY PackageName"
    assert query(project, errors) == [("Load", 20260704), ("Master", 20260704)]
    assert query(project, "SELECT Source, Health FROM aud.SourceStatus") == [("ssis", "OK")]
    assert sorted(query(project, "SELECT StepTitle FROM aud.Steps")) == [
        (f"{step}Staging UK (ssis)",) for step in ("Instant, ", "Load / Flow, ", "Load, ", "Master, ", "")
    ]
    for view in view_statements("aud", "Dim"):
        query(project, f"SELECT * FROM {view}")


def test_a_night_is_what_status_takes_for_one(engine, new_database, tmp_path):
    site = Site(tmp_path, new_database(engine))
    for night in range(3):
        site.job("Slips", at(night, "18:05" if night == 1 else "17:55"), 30 + night)
        site.job("Twice a day", at(night, "08:00"), 1, error="Busy." if night == 2 else None)
        site.job("Twice a day", at(night, "09:00"), 2)
    site.job("Restarted", at(0, "23:00"), 20)
    site.job("Restarted", at(1, "23:00") + timedelta(seconds=7), 10, error="Disk is full.")
    site.job("Restarted", at(2, "01:00"), 1, error="Disk is full.")
    site.job("Restarted", at(2, "02:00"), 15)
    site.job("Restarted", at(2, "12:00"), 90)
    site.load()
    nights = (
        "SELECT Attempt, NightSec, IsLatest FROM aud.BatchCycles WHERE ETLPhase = '{}' ORDER BY FirstSeenUtc"
    )
    assert query(site.project, nights.format("Restarted")) == [
        (1, 1200, 0),
        (1, None, 0),
        (2, None, 0),
        (3, 195 * 60 - 7, 1),
        (None, None, 0),
    ]
    assert query(site.project, nights.format("Slips")) == [(1, 1800, 0), (1, 1860, 0), (1, 1920, 1)]
    latest = (
        "SELECT ETLPhase, PhaseBatchKey, NightStartTime, NightSec FROM aud.BatchCycles WHERE IsLatest = 1"
    )
    assert {phase: rest for phase, *rest in query(site.project, latest)} == {
        phase: [each.batch_key, each.start, each.duration_sec]
        for phase, each in site.status(at(2, "19:00")).items()
        if phase != "Slips"
    } | {"Slips": [ANY, at(2, "17:55"), 1920]}


def test_names_that_repeat_are_told_apart(ssis_project):
    log = Log().package("Master", 0, 100).package("Load", 1, 5, result=1).package("Load", 10, 20)
    log.package("Other", 30, 40)
    for row in log.rows[-2:]:
        row.update(source="LOAD", sourceid=guid("another package"))
    batch = {"phase": "Staging", "system": "UK", "first": "Master", "last": "Master"}
    project = ssis_project(log.in_time_order().table, batches=[batch])
    project.load()
    steps = query(project, "SELECT LOWER(PackageName) FROM aud.Steps WHERE RunLevel = 'Package' ORDER BY 1")
    assert steps == [("load",), ("load #2",), ("master",)]
    runs = query(project, "SELECT RunName FROM aud.BatchTimeline ORDER BY FirstSeenUtc")
    assert runs == [("Master",), ("Load",), ("Load #2",), ("LOAD #3",)]


def test_a_source_is_silent_once_a_batch_is_missing_and_not_loaded_after_a_failure(ssis_project):
    log = Log()
    for night in range(30):
        log.package("Load", night * DAY, night * DAY + 60)
    project = ssis_project(log.table)
    project.load()
    project.ok("analyze")
    assert query(project, "SELECT Health FROM aud.SourceStatus") == [("Silent",)]
    assert query(project, "SELECT Kind FROM aud.FindingDetails WHERE IsCurrent = 1") == [("missing",)]
    project.log.execute("DROP TABLE sysssislog")
    assert project.run("load").code == 1
    assert query(project, "SELECT Health FROM aud.SourceStatus") == [("Not loaded",)]


def test_a_step_stays_current_through_a_night_that_failed(engine, new_database, ssis_project):
    log = Log()
    for night in range(30):
        log.package("Load", night * DAY, night * DAY + (600 if night < 20 else 1800), result=int(night == 29))
    project = ssis_project(log.table, warehouse=new_database(engine))
    project.load()
    project.ok("analyze")
    assert query(project, "SELECT IsCurrent FROM aud.FindingDetails WHERE Kind = 'step'") == [(1,)]


@pytest.mark.validators
def test_microsofts_parser_accepts_every_view():
    views = view_statements("aud", "Dim")
    assert views
    assert {name: errors for name, sql in views.items() if (errors := syntax_errors(sql))} == {}
