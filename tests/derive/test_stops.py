"""Where a batch from `first` to `last` ends when not all goes well, and what a skipped run does to it."""

from datetime import datetime, timedelta

import pytest

from support.tables import write_rows

COLUMNS = {"PackageName": "varchar(50)", "Began": "datetime2", "Ended": "datetime2", "Outcome": "varchar(20)"}
ALL_DAY = ", ".join(f"Poll {hour * 60}-{hour * 60 + 1}" for hour in range(1, 7))
# A night's runs as "package start-end outcome" in minutes from 01:00, then the batch's status and end, and the runs
# outside it. The outcome is success by default.
NIGHTS = {
    "other work after the stop": (
        "First 0-1, A 1-3 failed, A 4-6, B 6-12 failed, Other 480-485",
        ("Failed", 12, ["Other"]),
    ),
    "other work that fails too": ("First 0-1, B 1-12 failed, Other 30-35 failed", ("Failed", 12, ["Other"])),
    "a frequent job": (
        "First 0-1, Poll 2-3, B 1-12 failed, Poll 13-14, Poll 17-18, Poll 21-22, Other 24-25",
        ("Failed", 12, ["Poll"] * 3 + ["Other"]),
    ),
    "a lane that goes on": (
        "First 0-1, B 1-12 failed, C 1-20, D 20-40, Other 60-61",
        ("Failed", 40, ["Other"]),
    ),
    "a retry that fails": (
        "First 0-1, B 1-12 failed, Other 60-61, B 300-310 failed",
        ("Failed", 310, ["Other"]),
    ),
    "resumed from an earlier step": (
        "First 0-1, A 1-3, B 3-12 failed, Other 60-61, A 300-303, B 303-310, C 330-340, Last 340-341",
        ("Succeeded", 341, ["Other"]),
    ),
    "a failure that stops nothing": ("First 0-1, B 1-12 failed, C 60-70, Last 90-91", ("Succeeded", 91, [])),
    "a skipped member": ("First 0-1, A 1-1 Skipped, Last 2-3", ("Succeeded", 3, [])),
    "skipped ends": ("First 0- off, A 1-5, Last 5- disabled, Other 9-10", ("Succeeded", 5, ["Other"])),
    "all skipped": ("First 0-0 skipped, A 1-1 skipped, Last 2-2 skipped", ("Skipped", 2, [])),
    "skipped after a failure": (
        "First 0-1, B 1-12 failed, B 13-13 skipped, Last 14-14 skipped",
        ("Failed", 12, []),
    ),
    "a good night to go by": (
        f"First 0-1, Poll 2-3, B 1-12, C 1-20, Last 20-21, Report 22-30, {ALL_DAY}",
        ("Succeeded", 21, ["Report"] + ["Poll"] * 6),
    ),
    "what the night before did without": (
        "First 0-1, B 1-12 failed, C 1-20, Trial 2-4 failed, Poll 3-5 failed, Other 5-200, Report 22-30",
        ("Failed", 20, ["Trial", "Poll", "Other", "Report"]),
    ),
    "another good night": ("First 0-1, B 1-12, New 5-6, Last 12-13", ("Succeeded", 13, [])),
    "a new package stops it": ("First 0-1, B 1-12, Newer 12-15 failed", ("Failed", 15, [])),
}
START = datetime(2026, 3, 1, 1)


def rows_of(number, runs):
    for package, minutes, *outcome in map(str.split, runs.split(",")):
        times = [at and str(START + timedelta(days=number, minutes=int(at))) for at in minutes.split("-")]
        yield package, times[0], times[1] or None, outcome[0] if outcome else "ok"


ROWS = [row for number, (runs, _) in enumerate(NIGHTS.values()) for row in rows_of(number, runs)]


@pytest.fixture
def make(new_database, new_project):
    url = new_database("sqlite")
    source = {
        "kind": "run_log",
        "url": url,
        "timezone": "UTC",
        "columns": {"start": "Began", "end": "Ended", "status": "Outcome"},
        "statuses": {"skipped": "off"},
        "batches": [{"first": "First", "last": "Last"}],
    }

    def make(*cuts):
        project = new_project({"dw": source})
        for cut in (*cuts, len(ROWS)):
            write_rows(url, "DWLog", COLUMNS, ROWS[:cut])
            assert "unknown" not in project.load().err
        return project

    return make


def test_each_night_and_any_slicing(make):
    project = make()
    runs, found = project.rows("PackageBatches"), {}
    for name, batch in zip(NIGHTS, project.rows("ETLPhaseBatches"), strict=True):
        of_night = [run for run in runs if run["LoadDatekey"] == batch["LoadDatekey"]]
        outside = [run["PackageName"] for run in of_night if run["PhaseBatchKey"] is None]
        found[name] = (batch["Status"], batch["DurationSec"] / 60, outside)
        if "skipped" in name and "failure" not in name:
            assert batch["FailedRuns"] == 0
    assert found == {name: expected for name, (_, expected) in NIGHTS.items()}
    assert {run["BatchId"] for run in runs if run["Status"] == "Skipped"} == {None}

    in_a_pause = ROWS.index(next(rows_of(5, "A 300-303")))
    after_a_stop = ROWS.index(next(rows_of(12, "Report 22-30")))
    assert make(4, in_a_pause + 1, after_a_stop, len(ROWS) - 1).star() == project.star()
