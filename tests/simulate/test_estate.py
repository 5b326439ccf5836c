"""The ordinary estate: its truth is what was planted, and its three logs load to that truth."""

import datetime as dt
from collections import Counter
from dataclasses import replace

import pytest

from etl_audit.simulate.estate import NIGHTLY_JOB, Incident, Options, OrdinaryEstate

LAST = Options.last_date
MINUTE, HOUR = dt.timedelta(minutes=1), dt.timedelta(hours=1)
CALM = Options.small(heavy_tails=False)
FACT = OrdinaryEstate(CALM).design.lanes[0][-1].name
TABLE = max(OrdinaryEstate(CALM).design.tables, key=lambda table: table.main.seconds).item


def last_night(*incidents, **options):
    return OrdinaryEstate(replace(CALM, incidents=incidents, **options)).night(LAST)


@pytest.mark.parametrize(
    ("incident", "truth"),
    [
        (Incident("late_feed", LAST, size=90), ("Wait for feed", None, None, "unknown", None)),
        (Incident("rows", LAST, "LoadTable", TABLE), ("LoadTable", "SQL Copy rows", TABLE, "rows", None)),
        (Incident("throughput", LAST, FACT), (FACT, "SQL Merge", None, "throughput", None)),
        (Incident("contention", LAST, FACT), (FACT, "SQL Merge", None, "contention", "Index rebuild")),
        (Incident("failure", LAST, FACT), (FACT, "SQL Merge", None, "retry", None)),
        (
            Incident("step", LAST - dt.timedelta(6), FACT, by_rows=True),
            (FACT, "SQL Merge", None, "rows", None),
        ),
    ],
)
def test_the_cause_is_what_was_planted(incident, truth):
    night = last_night(incident)
    (cause,) = night.causes
    assert night.is_slow
    assert (cause.package, cause.task, cause.item, cause.cause, cause.neighbour) == truth
    assert (
        night.undisturbed_sec
        == last_night().duration_sec
        == pytest.approx(night.duration_sec - cause.seconds)
    )


def test_an_old_step_a_creep_and_a_lane_with_time_to_spare_make_no_slow_night():
    for kind in ("step", "creep"):
        night = last_night(Incident(kind, LAST - dt.timedelta(20), FACT))
        assert night.duration_sec > last_night().duration_sec + 600
        assert not night.is_slow
    spare = OrdinaryEstate(CALM).design.lanes[2][0].name
    assert last_night(Incident("stall", LAST, spare, size=10)).causes == []


def test_a_failed_night_is_restarted_from_the_failed_step():
    night = last_night(Incident("failure", LAST, FACT, size=4))
    failed, restart = night.attempts
    assert (failed.steps, restart.steps) == (("Wait for feed", "Stage", "Load"), ("Load", "Process cube"))
    assert restart.start - failed.end == 4 * HOUR
    assert not night.met_deadline
    # Nobody knows when the restart will come, so the earliest end moves with the clock.
    assert night.earliest_end(failed.end + 2 * HOUR) - night.earliest_end(failed.end + HOUR) == HOUR


def test_the_earliest_end_knows_only_the_past():
    night, calm = last_night(Incident("late_feed", LAST, size=260)), last_night()
    assert night.earliest_end(night.start) == calm.earliest_end(calm.start)
    assert abs(calm.earliest_end(calm.start) - calm.first_success) < 20 * MINUTE
    assert (
        night.earliest_end(night.start + 2 * HOUR)
        < night.deadline
        < night.earliest_end(night.start + 4 * HOUR)
    )
    assert night.earliest_end(night.first_success + MINUTE) == night.first_success


def test_a_year_has_every_kind_of_day_and_incident():
    estate = OrdinaryEstate(Options(tables=4, packages=3))
    assert len({incident.kind for incident in estate.incidents}) == 7
    assert {night.day for night in estate.nights} == {"ordinary", "holiday", "after holiday", "quarter end"}
    assert len(estate.nights) == 400 - 3


def test_the_full_deck_has_the_incidents_that_slow_nothing():
    incidents = OrdinaryEstate(Options(all_incidents=True)).incidents
    assert {"dropped", "missing", "outage"} < {incident.kind for incident in incidents}
    fewest, *_, few = sorted(each.size for each in incidents if each.kind == "rows" and each.size < 1)
    assert 0 == fewest < few <= 0.2
    assert {each.mended is None for each in incidents if each.kind == "step"} == {True, False}


def test_loads_are_empty_or_small_work_is_dropped_and_a_night_is_missing():
    first, second, third, fourth = (LAST - dt.timedelta(ago) for ago in (3, 2, 1, 0))
    other = OrdinaryEstate(CALM).design.lanes[1][0].name
    incidents = (
        Incident("rows", first, FACT, size=0),
        Incident("rows", second, FACT, size=0.1),
        Incident("dropped", second, "LoadTable", TABLE),
        Incident("dropped", second, other, mended=fourth),
        Incident("missing", third),
    )
    estate = OrdinaryEstate(replace(CALM, nights=4, incidents=incidents, developers=False, reruns=False))
    runs = [run for run in estate.runs.to_pylist() if run["level"] == "package"]
    rows = {(run["item"] or run["name"], run["date"]): run["row_total"] for run in runs}
    assert [night.date for night in estate.nights] == [first, second, fourth]
    assert rows[FACT, first] == 0
    assert rows[FACT, second] / rows[FACT, fourth] == pytest.approx(0.1, rel=0.3)
    assert [date for name, date in rows if name == TABLE] == [first]
    assert [date for name, date in rows if name == other] == [first, fourth]
    assert not any(night.is_slow or night.causes for night in estate.nights)


def test_a_step_costs_its_nights_until_it_is_mended():
    step = Incident("step", LAST - dt.timedelta(20), FACT, mended=LAST)
    estate = OrdinaryEstate(replace(CALM, incidents=(step,)))
    assert estate.night(LAST - dt.timedelta(1)).cost_sec([step]) > 600
    assert estate.night(LAST).duration_sec == last_night().duration_sec


def test_in_an_outage_every_run_of_the_five_minute_job_fails_with_a_new_error():
    outage = Incident("outage", LAST, size=3, at=dt.time(9))
    estate = OrdinaryEstate(replace(CALM, nights=1, other_jobs=True, incidents=(outage,)))
    jobs = [run for run in estate.runs.to_pylist() if run["level"] == "job"]
    failed = [(job["name"], job["start_utc"].hour) for job in jobs if "Login failed" in (job["error"] or "")]
    assert Counter(failed) == {("Poll orders", hour): 12 for hour in (9, 10, 11)}
    assert estate.night(LAST).incidents == ()


def test_a_log_of_the_past_is_the_start_of_the_later_one():
    options = Options.small(nights=4, other_jobs=True)
    middle = OrdinaryEstate(options).night(LAST).start + 15 * MINUTE
    for early, late in zip(
        OrdinaryEstate(options).tables(middle), OrdinaryEstate(options).tables(), strict=True
    ):
        if early.name in ("dbo.sysjobhistory", "catalog.executable_statistics", "catalog.event_messages"):
            assert 0 < early.rows.num_rows < late.rows.num_rows
            assert early.rows == late.rows[: early.rows.num_rows]


def test_the_facts_equal_the_truth_through_a_year_s_changes(new_database, new_project):
    """The clocks go forward, a package is renamed, the job is created again, and the server is replaced."""
    last = dt.date(2026, 3, 31)
    incidents = (
        Incident("failure", last - dt.timedelta(6), "LoadTable", "Sales"),
        Incident("contention", last - dt.timedelta(2), FACT),
        Incident("failure", last - dt.timedelta(1), FACT),
    )
    estate = OrdinaryEstate(Options(nights=7, last_date=last, tables=6, packages=6, incidents=incidents))
    url = new_database("duckdb")
    project = new_project(estate.sources(url))
    visits = estate.visits(until=estate.night(last).start + 70 * MINUTE)
    assert len(visits) == 3
    for moment in visits:
        estate.write(url, moment)
        project.load()
    runs = project.rows("PackageBatches", "Source", "PackageName", "Status")
    assert {("catalog", "LoadWarehouse", "Running"), ("audit", "LoadWarehouse", "Running")} <= set(runs)
    assert (NIGHTLY_JOB, "Running") in project.rows("ETLPhaseBatches", "ETLPhase", "Status")

    estate.write(url)
    project.load()
    assert "Dev" in estate.runs["folder"].to_pylist()
    assert_facts_are_true(project, estate)


@pytest.mark.parametrize("engine", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_the_logs_load_from_other_engines(engine, new_database, new_project):
    estate, url = OrdinaryEstate(Options.small(nights=2)), new_database(engine)
    estate.write(url)
    project = new_project(estate.sources(url))
    project.load()
    assert_facts_are_true(project, estate)


def assert_facts_are_true(project, estate):
    batches = project.rows("ETLPhaseBatches", "ETLPhase", "StartTimeUtc", "EndTimeUtc", "Status")
    assert sorted(batch[1:] for batch in batches if batch[0] == NIGHTLY_JOB) == [
        (attempt.start.replace(microsecond=0), attempt.end.replace(microsecond=0), status(attempt.error))
        for night in estate.nights
        for attempt in night.attempts
    ]

    runs = [run for run in estate.runs.to_pylist() if run["folder"] != "Dev"]
    runs.sort(key=lambda run: (run["name"], run["item"] or "", run["start_utc"]))
    facts = project.rows("PackageBatches")
    facts.sort(key=lambda row: (row["PackageName"], row["Item"] or "", row["StartTimeUtc"]))
    for source, level in {"agent": "step", "catalog": "package", "audit": "package"}.items():
        found = [row for row in facts if row["Source"] == source]
        true = [run for run in runs if run["level"] == level]
        assert [(row["PackageName"], row["Item"], row["Status"], row["RowsWritten"]) for row in found] == [
            (run["name"], run["item"], status(run["error"]), run["row_total"] if source == "audit" else None)
            for run in true
        ]
        seconds = [(run["end_utc"] - run["start_utc"]).total_seconds() for run in true]
        assert [row["DurationSec"] for row in found] == pytest.approx(seconds, abs=2)

    # A worker's turns are one row of the facts.
    tasks = [run for run in runs if run["level"] == "task" and run["name"] != "SQL Run LoadTable"]
    found = project.rows("ETLTaskBatches", "PackageName", "TaskName", "Status")
    assert Counter((run["package"], run["name"], status(run["error"])) for run in tasks) <= Counter(found)


def status(error):
    return "Failed" if error else "Succeeded"
