"""Wrong clocks, wrong addresses and ``forget``, beyond what test_contract.py tries on every kind."""

import subprocess
from datetime import timedelta

import pytest

from etl_audit.clock import utc_now
from etl_audit.sources import numbered
from support.msdb import Msdb
from support.ssis import DAY, HOUR, Log, LogTable
from support.tables import write_rows

DWLOG = {
    "LogId": "int",
    "PackageName": "varchar(20)",
    "PackageStartDate": "datetime2",
    "PackageEndDate": "datetime2",
}


def nightly(nights, name="Load", at=0):
    log = Log()
    for night in nights:
        log.package(name, night * DAY + at, night * DAY + at + 60)
    return log


@pytest.fixture
def run_log(new_database, new_project):
    url = new_database("duckdb")
    project = new_project({"dw": {"kind": "run_log", "url": url, "timezone": "UTC"}})

    def load(*rows):
        write_rows(
            url,
            "DWLog",
            DWLOG,
            [(number, name, str(start), end and str(end)) for number, name, start, end in rows],
        )
        return project.load()

    return project, load


@pytest.mark.parametrize("ahead", [timedelta(hours=23), timedelta(days=3), timedelta(days=9000)])
def test_a_row_from_the_future_abandons_no_run(run_log, ahead):
    (project, load), now = run_log, utc_now().replace(microsecond=0)
    load((1, "Young", now - timedelta(hours=2), None), (2, "Stray", now + ahead, now + ahead))
    assert project.rows("PackageBatches", "PackageName", "Status")[0] == ("Young", "Running")


def test_an_end_in_the_future_is_no_end(new_database, new_project):
    msdb = Msdb(new_database("duckdb"))
    msdb.run("Wrong", "2026-07-01 01:00:00", 90_000_0000)
    msdb.log("Open", 1, "2026-07-01 02:00:00", 5)
    msdb.write()
    project = new_project({"jobs": msdb.source()})
    assert "time in the future" in project.load().err
    assert project.rows("ETLPhaseBatches", "Status", "DurationSec") == [
        ("Succeeded", None),
        ("Running", None),
    ]


def test_a_stray_row_goes_with_the_command_that_the_load_gives(run_log):
    project, load = run_log
    real = (1, "Load", "2026-07-01 01:00:00", "2026-07-01 01:05:00")
    load(real, (2, "Load", "2090-01-01 23:00:00", None))
    command = load(real).err.split("etl-audit ")[-1].split()
    project.ok(*command, "--yes")
    assert (
        "Passed over"
        not in load(real, (3, "Load", "2026-07-02 01:00:00", None)).err + project.ok("status").out
    )
    assert project.rows("PackageBatches", "Status") == [("Succeeded",), ("Running",)]


def test_a_log_that_goes_on_past_our_own_clock_is_believed(run_log):
    (project, load), now = run_log, utc_now().replace(microsecond=0)
    starts = [now + timedelta(days=day) for day in range(-2, 6)]
    assert load(*((number, "Load", start, start) for number, start in enumerate(starts))).err == ""
    assert len(project.rows("PackageBatches")) == len(starts)


def test_a_frequent_job_still_runs_twice_in_the_repeated_hour(new_database, new_project):
    msdb = Msdb(new_database("duckdb"))
    project = new_project({"jobs": msdb.source()})
    for _ in range(2):
        for minute in (10, 30, 50):
            msdb.run("Backup", f"2026-10-25 01:{minute}:00", 1)
        msdb.write()
        project.load()
    assert len(set(project.rows("ETLPhaseBatches", "StartTimeUtc"))) == 6


def test_a_load_between_two_like_rows_of_one_second_loses_neither(ssis_project):
    log = Log().add(0, "PackageStart", "Load", 1)
    for _ in range(3):
        log.task("Quick", 1, 1, 1)
    rows = log.add(2, "PackageEnd", "Load", 1).table
    project = ssis_project(rows[:3])
    project.load()
    project.log.append(rows[3:])
    project.load()
    assert project.rows("ETLTaskBatches", "Iterations") == [(3,)]


def test_a_new_server_with_trial_runs_carries_on_from_the_date_that_the_refusal_gives(
    ssis_project, new_database
):
    project = ssis_project(nightly(range(5)).table)
    project.load()
    moved = nightly([3, 4], "Trial", at=10 * HOUR).package("Load", 5 * DAY, 5 * DAY + 70)
    project.sources["ssis"] = LogTable(new_database("sqlite"), moved.table).source()
    assert "set since: 2026-06-06" in project.run("load").err
    project.sources["ssis"]["since"] = "2026-06-06"
    for _ in range(2):
        project.load()
        assert project.rows("PackageBatches", "DurationSec") == [(60,)] * 5 + [(70,)]


def test_the_forget_that_a_refusal_gives_takes_the_last_wrong_night_too(ssis_project, new_database):
    project = ssis_project(nightly(range(3), "Trial").table)
    project.load()
    project.sources["ssis"] = LogTable(new_database("sqlite"), nightly(range(4), at=HOUR).table).source()
    command = project.run("load").err.partition("run: etl-audit ")[2].splitlines()[0]
    project.ok(*command.split(), "--yes")
    project.load()
    assert project.rows("PackageBatches", "PackageName") == [("Load",)] * 4


def test_two_sources_may_pick_different_jobs_from_one_history(new_database, new_project):
    msdb = Msdb(new_database("duckdb"))
    for day in range(1, 6):
        for job in "AB":
            msdb.run(job, f"2026-07-0{day} 01:00:00", 5)
    msdb.write()
    project = new_project({job: msdb.source(jobs=[job]) for job in "AB"})
    project.load()
    assert set(project.rows("ETLPhaseBatches", "Source", "ETLPhase")) == {("A", "A"), ("B", "B")}


def test_two_new_names_for_one_log_load_once_also_from_different_dates(
    ssis_project, new_database, monkeypatch
):
    """Read side by side, they would meet only after the one had stored its earlier nights."""
    monkeypatch.setattr(numbered, "IDS_PER_CHUNK", 10)
    rows = nightly(range(40)).table
    project = ssis_project(rows)
    project.sources["alias"] = LogTable(new_database("sqlite"), rows).source(since="2026-07-07")
    refusal = project.run("load")
    assert (refusal.code, refusal.err.count("reads the same log as")) == (2, 1)
    (loaded,) = set(project.rows("Chunks", "Source"))
    assert len(project.rows("PackageBatches")) == {("ssis",): 40, ("alias",): 4}[loaded]


def test_an_earlier_since_needs_no_backfill(ssis_project):
    project = ssis_project(nightly(range(9)).table, since="2026-06-07")
    project.load()
    project.sources["ssis"]["since"] = "2026-06-03"
    project.load()
    assert project.rows("PackageBatches", "LoadDatekey") == [(20260600 + day,) for day in range(3, 10)]


@pytest.mark.sampled
def test_forget_shows_what_would_go_and_asks(ssis_project, engine, new_database):
    project = ssis_project(nightly(range(20)).table, warehouse=new_database(engine))
    project.load()
    command = ("forget", "ssis", "--from", "2026-06-12", "--to", "2026-06-13")
    for answer, code, runs in (("n", 1, 20), ("y", 0, 18)):
        process = project.start(*command, stdin=subprocess.PIPE)
        shown, _ = process.communicate(f"{answer}\n")
        assert "4 raw rows from 2026-06-11 18:00 to 2026-06-13 18:00, with 2 runs" in shown
        assert (process.returncode, len(project.rows("PackageBatches"))) == (code, runs)

    # The log has been purged past them, so they stay unknown.
    project.log.execute("DELETE FROM sysssislog WHERE id <= 26")
    project.load()
    project.ok("analyze")
    assert [key for key, kind in project.rows("Findings", "Datekey", "Kind") if key < 20260621] == []
    assert "holds no rows" in project.run(*command).err


def test_forget_cuts_no_batch_that_crosses_into_another_night(ssis_project):
    log = Log()
    for night in range(3):
        at = night * DAY + 16.5 * HOUR
        log.package("First", at, at + 2400).package("Last", at + 2400, at + 4200, result=int(night == 0))
    project = ssis_project(log.table, batches=[{"first": "First", "last": "Last"}])
    project.load()
    kept = [row for row in project.rows("PackageBatches", "LoadDatekey", "Status") if row[0] != 20260602]
    project.ok("forget", "ssis", "--from", "2026-06-02", "--to", "2026-06-02", "--yes")
    assert project.rows("PackageBatches", "LoadDatekey", "Status") == kept
    assert project.rows("ETLPhaseBatches", "Status") == [("Failed",), ("Succeeded",)]


def test_an_address_with_only_older_runs_serves_a_backfill_and_no_load(ssis_project, new_database):
    project = ssis_project(nightly(range(10, 15)).table)
    project.load()
    project.sources["ssis"] = LogTable(new_database("sqlite"), nightly(range(5)).table).source()
    for command in ("check", "load"):
        assert "has older runs, and none of those held" in project.run(command).err
    project.ok("backfill", "--from", "2026-06-01", "--to", "2026-06-05")
    assert len(project.rows("PackageBatches")) == 10


def test_a_backfill_finds_the_end_of_a_run_of_days(ssis_project):
    project = ssis_project(
        Log().package("Long", 0, 70 * HOUR).package("Other", 30 * HOUR, 31 * HOUR).in_time_order().table
    )
    project.ok("backfill", "--from", "2026-06-01", "--to", "2026-06-01")
    assert project.rows("PackageBatches", "PackageName", "DurationSec") == [("Long", 70 * HOUR)]
