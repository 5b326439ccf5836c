"""Informatica's traps. The shared behaviour is in test_contract.py."""

from datetime import datetime

import pytest

from etl_audit.simulate.kinds.informatica import SESSION_COLUMNS, WORKFLOW_COLUMNS
from etl_audit.simulate.write import write_tables
from support.repository import DAY, START, at, table

SOURCES = [
    "sqlite",
    *(pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "sqlserver")),
]


def session(run, name, start, end, code=1, rows=0, rejected=0, workflow="wf", **more):
    return {
        "WORKFLOW_RUN_ID": run,
        "WORKFLOW_NAME": workflow,
        "SESSION_NAME": name,
        "ACTUAL_START": at(start),
        "SESSION_TIMESTAMP": at(end),
        "RUN_STATUS_CODE": code,
        "SUCCESSFUL_ROWS": rows,
        "FAILED_ROWS": rejected,
        **more,
    }


def workflow(run, start, end, code=1, **more):
    times = {"START_TIME": at(start), "END_TIME": at(end)}
    return {"WORKFLOW_RUN_ID": run, "WORKFLOW_NAME": "wf", **times, "RUN_STATUS_CODE": code, **more}


@pytest.fixture
def site(new_project, new_database):
    def make(source="duckdb", **settings):
        url = new_database(source)
        project = new_project({"infa": {"kind": "informatica", "url": url, "timezone": "UTC", **settings}})

        def load(sessions, workflows=(), command="load"):
            tables = [table("infa.REP_SESS_LOG", SESSION_COLUMNS, sessions)]
            tables += [table("infa.REP_WFLOW_RUN", WORKFLOW_COLUMNS, workflows)] if workflows else []
            write_tables(tables, url)
            return project.run(command)

        return project, load

    return make


@pytest.mark.parametrize("source", SOURCES)
def test_the_fewest_columns_give_workflows_sessions_and_rates(site, source):
    project, load = site(source)
    result = load(
        [
            session(1, "s_a", 0, 100, rows=5_000_000_000, rejected=7),
            session(1, "s_instant", 100, 100, rows=3),
            session(1, "s_disabled", 100, 100, code=2),
            *(session(code, "s_a", code * 1000, code * 1000 + 10, code) for code in (3, 4, 5, 15, 16)),
            session(17, "s_a", 17_000, 17_000, code=6),
        ]
    )
    assert "RUN_STATUS_CODE 16 is no known outcome" in result.err
    assert project.rows("PackageBatches", "Status", "SourceStatus", "DurationSec", "RowsWritten") == [
        ("Succeeded", "Succeeded", 100, 5_000_000_003),
        ("Failed", "Failed", 10, 0),
        ("Cancelled", "Stopped", 10, 0),
        ("Cancelled", "Aborted", 10, 0),
        ("Failed", "Terminated", 10, 0),
        ("Running", "16", 10, 0),
        ("Running", "Running", None, 0),
    ]
    assert project.rows("ETLTaskBatches", "TaskName", "Status")[1] == ("s_disabled", "Skipped")
    assert project.rows("ETLTaskBatches", "TaskName", "DurationSec", "RowsFailed", "RowsPerSec")[:4] == [
        ("s_a", 100, 7, 50_000_000),
        ("s_disabled", 0, 0, None),
        ("s_instant", 0, 0, None),
        ("s_a", 10, 0, 0),
    ]


def test_the_workflow_view_gives_times_and_outcomes_but_hides_no_failed_session(site):
    project, load = site()
    fine, broken = (
        {"FIRST_ERROR_MSG": "No errors encountered."},
        {"FIRST_ERROR_MSG": "Bad login; password=hunter2"},
    )
    load(
        [
            session(1, "s", 10, 20, **fine),
            session(2, "s", 110, 120, code=3, **broken),
            session(3, "s", 210, 220, **fine),
            session(4, "s", 310, 320, **fine),
        ],
        [
            workflow(1, 0, 30),
            workflow(2, 100, 130),
            workflow(3, 200, 230, code=3, RUN_ERR_MSG="Command task failed"),
            workflow(4, 300, None, code=6),
        ],
    )
    runs = project.rows("PackageBatches", "Status", "DurationSec", "ErrorMessage")
    assert [run[:2] for run in runs] == [("Succeeded", 30), ("Failed", 30), ("Failed", 30), ("Running", None)]
    assert (runs[0][2], runs[2][2]) == (None, "Command task failed")
    assert runs[1][2].startswith("Bad login") and "hunter2" not in runs[1][2]


def test_a_recovered_run_replaces_its_failure_and_a_restore_does_not_bring_that_back(site):
    project, load = site()
    failed = [session(1, "s_a", 0, 10, code=3), session(1, "s_b", 5, 20)]
    load(failed)
    assert load([session(1, "s_a", 7200, 7300), failed[1]]).code == 0
    assert project.rows("Gaps") == []
    recovered = project.star()
    assert project.rows("PackageBatches", "Status", "StartTime", "EndTime") == [
        ("Succeeded", at(5), at(7300))
    ]
    assert project.rows("ETLTaskBatches", "TaskName", "Iterations") == [("s_b", 1), ("s_a", 1)]
    load(failed)
    assert project.star() == recovered


def test_an_id_that_comes_again_the_next_night_is_another_run(site):
    project, load = site()
    load([session(1, "s", 0, 10, code=3)])
    load([session(1, "s", DAY, DAY + 10)])
    assert project.rows("PackageBatches", "Status") == [("Failed",), ("Succeeded",)]


def test_a_running_run_far_below_the_watermark_is_believed_for_a_week_and_can_still_end(site):
    project, load = site()
    later = [session(90_000 + day, "s", day * DAY, day * DAY + 1, workflow="other") for day in (3, 8)]
    for rows, status in (
        ([session(1, "s", 0, 0, code=6), later[0]], "Running"),
        ([session(1, "s", 0, 0, code=6), *later], "Abandoned"),
        ([session(1, "s", 0, 8 * DAY), session(1, "s_next", 8 * DAY, 8 * DAY + 5), *later], "Succeeded"),
    ):
        load(rows)
        assert (
            project.rows("PackageBatches", "Status")[0]
            == project.rows("ETLTaskBatches", "Status")[0]
            == (status,)
        )
    assert project.rows("PackageBatches", "DurationSec") == [(8 * DAY + 5,), (1,), (1,)]


def test_sessions_through_the_repeated_hour_keep_their_durations(site):
    project, load = site(timezone="Europe/London")
    midnight = (datetime(2026, 10, 25) - START).total_seconds()
    minutes = ((30, 100), (100, 70), (70, 130))  # 00:30-01:40, 01:40-01:10, 01:10-02:10
    load([session(1, f"s{a}", midnight + a * 60, midnight + b * 60) for a, b in minutes])
    assert project.rows("ETLTaskBatches", "DurationSec") == [(70 * 60,), (30 * 60,), (60 * 60,)]
    assert project.rows("PackageBatches", "DurationSec") == [(160 * 60,)]


def test_a_missing_column_names_itself_and_check_misses_the_workflow_view(site):
    _, load = site()
    row = session(1, "s", 0, 1)
    assert "REP_WFLOW_RUN cannot be read" in load([row], command="check").out
    del row["RUN_STATUS_CODE"]
    result = load([row])
    assert result.code == 1
    assert "REP_SESS_LOG has no column run_status_code" in result.err


def test_a_negative_count_is_unknown_and_check_names_what_the_workflow_view_lacks(site):
    project, load = site()
    sessions = [session(1, "a", 0, 10, rows=-1, rejected=-1), session(1, "b", 10, 20, rows=5)]
    load(sessions)
    assert project.rows("PackageBatches", "RowsWritten", "RowsFailed") == [(5, 0)]
    nameless = workflow(1, 0, 20)
    del nameless["WORKFLOW_NAME"]
    assert "REP_WFLOW_RUN has no WORKFLOW_NAME" in load(sessions, [nameless], command="check").out


@pytest.mark.parametrize("source", SOURCES)
def test_what_fails_before_it_starts_is_a_failure(site, source):
    project, load = site(source)
    sessions = [session(1, "s_a", 0, 10), session(1, "s_b", None, None, code=3)]
    workflows = [workflow(1, 0, 20), workflow(2, 100, 105, code=3, RUN_ERR_MSG="No parameter file")]
    assert load(sessions, workflows).err == ""
    assert project.rows("PackageBatches", "Status", "DurationSec", "ErrorMessage") == [
        ("Failed", 20, None),
        ("Failed", 5, "No parameter file"),
    ]
    assert project.rows("ETLTaskBatches", "TaskName", "Status") == [("s_a", "Succeeded"), ("s_b", "Failed")]


def in_folders(*runs):
    """Each is "folder workflow minute", and a status code unless it succeeded."""
    for number, (folder, name, minute, *code) in enumerate(map(str.split, runs), 1):
        start = int(minute) * 60
        yield session(number, "s", start, start + 50, int(*code or "1"), workflow=name, SUBJECT_AREA=folder)


def test_workflows_of_one_name_in_two_folders_share_no_history(site):
    project, load = site()
    runs = list(in_folders("Dev wf 0", "Prod wf 10 3", "Dev wf 20"))
    load(runs[:1])
    load(runs)
    assert project.rows("ETLPhaseBatches", "ETLPhase", "Status") == [
        ("wf (Dev/)", "Succeeded"),
        ("wf", "Failed"),
        ("wf (Dev/)", "Succeeded"),
    ]
    project.sources["infa"]["folders"] = ["!Dev"]
    load(runs)
    assert project.rows("ETLPhaseBatches", "ETLPhase", "Status") == [("wf", "Failed")]


def test_a_batch_spans_folders_and_a_trial_copy_neither_joins_nor_heals_it(site):
    batches = [{"phase": "DW", "first": "Start", "last": "End", "deadline": "06:00"}]
    project, load = site(batches=batches)
    good = ("Extract Start 0", "Facts Load 1", "Extract_Dev Start 2", "Facts Sum 3", "Post End 4")
    trial = ("Facts_Dev Load 5", "Facts_Dev End 6")
    bad = ("Extract Start 1440", "Facts Load 1441 3", "Facts_Dev Load 1442", "Facts_Dev End 1443")
    runs = list(in_folders(*good, *trial, *bad))
    load(runs[:2])
    load(runs)
    assert project.rows("ETLPhaseBatches", "ETLPhase", "Status", "DurationSec", "WorkingSec") == [
        ("DW", "Succeeded", 290, 200),
        ("DW (Extract_Dev/)", "Succeeded", 290, 150),
        ("DW", "Failed", 110, 100),
    ]
    assert "Extract/ has the phase DW and its deadline" in load(runs, command="check").out
    whole, load_whole = site(batches=batches)
    load_whole(runs)
    assert whole.star() == project.star()


def test_a_session_that_failed_late_has_its_last_error_and_rejected_rows_are_a_finding(site):
    project, load = site()
    errors = {"FIRST_ERROR_MSG": "No errors encountered.", "LAST_ERROR": "FR_3000 Error opening file."}
    sessions = [
        session(n, "s_a", n * DAY, n * DAY + 100, rows=rows, rejected=1000 - rows)
        for n, rows in enumerate([1000, 998] * 6 + [600])
    ]
    load([*sessions, session(20, "s_b", 0, 50, code=3, workflow="other", **errors)])
    assert ("FR_3000 Error opening file.",) in project.rows("ETLTaskBatches", "ErrorMessage")
    assert "s_a in wf (infa) lost 40% of its rows" in project.ok("analyze").out
