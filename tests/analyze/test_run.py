"""From a log to ``aud.Baselines`` and ``aud.Findings``."""

import datetime as dt
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from etl_audit.analyze import refresh
from etl_audit.analyze.findings import evidence
from etl_audit.analyze.findings.finding import SLOWDOWNS
from etl_audit.analyze.runs import Level, read_runs
from etl_audit.analyze.stats import groups
from etl_audit.analyze.stats.history import fresh_baselines
from etl_audit.simulate import Estate, Failures, Incident, Logging, Mishap, Rhythm, simulate
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import answers, loading, star
from support.nights import add_log, datekey, findings, loaded, night

SMALL = Estate(packages=3, nights=40, task_seconds=120, timezone="UTC")


def told(found):
    return [(each.Kind, each.Datekey, each.PackageName, each.TaskName, each.Cause) for each in found]


def logged_before(number, hour=0, minute=0):
    return pc.field("endtime") < pa.scalar(dt.datetime.combine(night(number), dt.time(hour, minute)))


@pytest.mark.parametrize("layout", ["chain", "master"])
def test_each_incident_is_one_row_at_the_level_that_explains_it(new_project, layout):
    incidents = (
        Incident("spike", night(20), "Package002", "DFT-002-3", "rows", 12),  # in a container
        Incident("spike", night(25), "Package001", None, "throughput", 4),
        Incident("spike", night(35), None, None, "throughput", 3),
        Incident("step", night(45), "Package004", "DFT-004-1", "throughput", 6),
        Incident("spike", night(55), "Package001", "SQL-001-2", "throughput", 20),
    )
    estate = replace(SMALL, packages=8, nights=65, layout=layout, containers=True, incidents=incidents)
    found = findings(loaded(new_project, estate), 64, *SLOWDOWNS)
    assert told(found) == [
        ("spike", datekey(20), "Package002", "DFT-002-3", "rows"),
        ("spike", datekey(25), "Package001", None, "throughput"),
        ("spike", datekey(35), None, None, "throughput"),
        ("step", datekey(45), "Package004", "DFT-004-1", "throughput"),
        ("spike", datekey(55), "Package001", "SQL-001-2", "unknown"),
    ]
    assert found[0].BatchExtraSec == pytest.approx(found[0].ObservedSec - found[0].BaselineSec, rel=0.1)
    assert "Each row took longer" in found[3].Summary
    assert "No row counts are logged" in found[4].Summary


@pytest.mark.parametrize("layout", ["chain", "master"])
def test_time_outside_the_usual_tasks_is_not_blamed_on_their_speed(new_project, layout):
    incidents = (
        Incident("spike", night(15), "Package002", None, "waiting", 1500),
        Incident("spike", night(20), "Package003", None, "validation", 1500),
        Incident("step", night(28), "Package001", "SQL-Audit", "new", 900),
    )
    estate = replace(SMALL, layout=layout, logging=Logging(validation=True), incidents=incidents)
    assert told(findings(loaded(new_project, estate), 39)) == [
        ("spike", datekey(15), "Package002", None, "waiting"),
        ("spike", datekey(20), "Package003", None, "validation"),
        ("step", datekey(28), "Package001", "SQL-Audit", "new"),
    ]


def test_two_systems_slow_together_is_contention_unless_rows_explain_it(new_project):
    slow = Incident("spike", night(20), "Package001", "DFT-001-1", "contention", 10)
    uk = replace(SMALL, incidents=(slow, replace(slow, date=night(28))))
    other = replace(SMALL, system="US", seed=2, incidents=(replace(slow, cause="rows"),))
    found = findings(loaded(new_project, uk, other), 39, *SLOWDOWNS)
    assert [(each.SourceSystem, each.Cause) for each in found] == [
        ("UK", "contention"),
        ("US", "rows"),
        ("UK", "throughput"),
    ]


def test_a_step_names_the_version_that_came_with_it(new_project):
    step = Incident("step", night(25), "Package001", "DFT-001-1", "throughput", 3)
    project = loaded(new_project, replace(SMALL, incidents=(step,)))
    with project.config.open_warehouse() as warehouse, warehouse.session() as session:
        runs = star.package_runs
        session.execute(runs.update().values(Version="7"))
        session.execute(runs.update().where(runs.c.LoadDatekey >= datekey(25)).values(Version="8"))
        session.commit()
    (found,) = findings(project, 39)
    assert "Version 8 replaced 7" in found.Summary


@pytest.mark.sampled
def test_stored_baselines_are_those_that_why_reads_and_a_night_writes_only_its_own(
    new_project, new_database, engine, monkeypatch
):
    mishap = Mishap("failed", night(9), "Package001", "DFT-001-1")
    spike = Incident("spike", night(11), "Package001", "DFT-001-1", "rows", 9)
    estate = replace(SMALL, packages=2, nights=14, failures=Failures(planted=(mishap,)), incidents=(spike,))
    project = loaded(new_project, estate, keep=logged_before(13), warehouse=new_database(engine))
    findings(project, 12)
    add_log(project, estate, simulate(estate).log.filter(~logged_before(13)))
    project.load()

    dates, write = set(), Session.write

    def watched(session, table, rows):
        if table is answers.baselines:
            dates.update(rows["LoadDatekey"].to_pylist())
        write(session, table, rows)

    monkeypatch.setattr(Session, "write", watched)
    found = findings(project, 13)
    assert dates == {datekey(13)}
    assert [each.Kind for each in found] == ["failure", "spike", "volume"]
    assert sorted(project.rows("Findings", "FindingKey")) == sorted((each.FindingKey,) for each in found)

    stored = project.rows(
        "Baselines", "RunLevel", "RunKey", "BaselineSec", "BaselineRows", "BaselineRowsRead"
    )
    with project.session() as session:
        read = [
            (level.value, run.key, *usual[run.key])
            for level in Level
            for number in range(6, 14)
            for runs in [read_runs(session, level, level.c.LoadDatekey == datekey(number))]
            for usual in [fresh_baselines(session)(level, runs)]
            for run in runs
            if run.key in usual
        ]
    _, restart = (
        key
        for key, day in project.rows("ETLPhaseBatches", "PhaseBatchKey", "LoadDatekey")
        if day == datekey(9)
    )
    assert stored
    assert sorted(stored) == sorted(row for row in read if row[:2] != ("Batch", restart))


def test_a_night_on_a_long_history_gives_what_an_analysis_of_all_does(new_project, monkeypatch):
    incidents = (
        Incident("step", night(20), "Package001", "DFT-001-1", "throughput", 3),
        Incident("spike", night(129), "Package002", "DFT-002-1", "rows", 9),
    )
    mishaps = tuple(Mishap("failed", night(number), "Package001", "DFT-001-1") for number in (9, 128))
    estate = replace(SMALL, packages=2, nights=130, failures=Failures(planted=mishaps), incidents=incidents)
    whole, nightly = loaded(new_project, estate), loaded(new_project, estate, keep=logged_before(128))
    expected = told(findings(whole, 129))
    assert [kind for kind, *_ in expected] == ["failure", "step", "failure", "spike", "volume"]

    findings(nightly, 127)
    add_log(nightly, estate, simulate(estate).log.filter(~logged_before(128)))
    nightly.load()
    monkeypatch.setattr(groups, "RUNS_AT_ONCE", 400)
    assert told(findings(nightly, 129)) == expected
    columns = ("RunLevel", "RunKey", "BaselineSec", "BaselineRows", "BaselineRowsRead")
    assert sorted(nightly.rows("Baselines", *columns)) == sorted(whole.rows("Baselines", *columns))

    # With nothing new it reads no task, and the step stays open.
    monkeypatch.delattr(evidence, "stored_history")
    monkeypatch.delattr(refresh, "read_history")
    assert [each.State for each in findings(nightly, 129, "step")] == ["open"]


def test_keys_stay_as_nights_arrive(new_project):
    incidents = (
        Incident("creep", night(40), "Package001", "DFT-001-1", "rows", 4, 120),
        Incident("step", night(55), "Package002", "DFT-002-1", "rows", 2),
    )
    estate = replace(SMALL, nights=160, rhythm=Rhythm(noise=0.1), incidents=incidents)
    project, log, seen = loaded(new_project, estate, keep=logged_before(80)), simulate(estate).log, []
    for number in (80, 100, 130):
        seen.append(findings(project, number - 1, *SLOWDOWNS))
        add_log(
            project,
            estate,
            log.filter(~logged_before(number) & logged_before({80: 100}.get(number, number + 30))),
        )
        project.load()
    seen.append(findings(project, 159, *SLOWDOWNS))
    assert len({frozenset((each.TaskName, each.FindingKey) for each in found) for found in seen}) == 1
    assert [each.Kind for each in seen[-1]] == ["creep", "step"]


def test_failures_name_the_task_once_per_night(new_project):
    mishaps = (
        Mishap("failed", night(3), "Package002", "DFT-002-3", "restart"),
        Mishap("failed", night(3), "Package002", "DFT-002-3", "restart"),
        Mishap("crashed", night(5), "Package001", "SQL-001-2", "nothing"),
    )
    estate = replace(SMALL, nights=9, layout="master", containers=True, failures=Failures(planted=mishaps))
    twice, crash = findings(loaded(new_project, estate), 8)
    assert told([twice, crash]) == [
        ("failure", datekey(3), "Package002", "DFT-002-3", None),
        ("failure", datekey(5), "Package001", "SQL-001-2", None),
    ]
    assert "in 2 attempts" in twice.Summary
    assert "Query timeout expired" in twice.Summary
    assert "without logging an end" in crash.Summary


def test_missing_nights_in_the_past_and_now(new_project):
    project = loaded(new_project, SMALL, keep=logged_before(30) | ~logged_before(32))
    morning = dt.datetime.combine(night(40), dt.time(2, 45))
    assert [(each.Kind, each.Datekey, each.LastDatekey) for each in findings(project, morning)] == [
        ("missing", datekey(30), datekey(31))
    ]
    first, later = findings(project, 40)[-1], findings(project, 43)[-1]
    assert (first.Datekey, first.FindingKey) == (datekey(40), later.FindingKey)
    assert "at its usual 02:30" in first.Summary


def test_nothing_is_missing_after_the_last_successful_read(new_project):
    project = loaded(new_project, SMALL)
    with project.config.open_warehouse() as warehouse, warehouse.session() as session:
        session.execute(loading.loads.update().values(StartedUtc=dt.datetime.combine(night(39), dt.time(7))))
        session.commit()
    assert findings(project, 50) == []


def test_a_hung_run_is_about_to_miss_its_deadline_then_stuck_then_late(new_project):
    project = loaded(new_project, replace(SMALL, deadline="03:30"), keep=logged_before(39, 2, 33))

    def at(hour, minute):
        return {
            each.Kind: each
            for each in findings(project, dt.datetime.combine(night(39), dt.time(hour, minute)))
        }

    assert at(2, 34) == {}
    warned, late = at(3, 25), at(3, 40)
    assert "is about to miss its 03:30 deadline" in warned["deadline"].Summary
    assert "missed its 03:30 deadline" in late["deadline"].Summary
    assert warned["deadline"].FindingKey == late["deadline"].FindingKey
    assert (late["stuck"].PackageName, late["stuck"].ObservedSec) == (
        "Package001",
        pytest.approx(70 * 60, abs=2),
    )


def test_the_date_on_which_a_creep_will_miss_the_deadline(new_project):
    creep = Incident("creep", night(30), "Package001", "DFT-001-1", "rows", 40, 300)
    estate = replace(SMALL, nights=300, deadline="03:30", rhythm=Rhythm(noise=0.02), incidents=(creep,))
    ends = simulate(estate).batches["EndTime"].to_pylist()
    late = [end.date() for end in ends if end.time() > dt.time(3, 30)]
    assert late[0] > night(130)
    (found,) = findings(loaded(new_project, estate, keep=logged_before(110)), 109, "deadline")
    foretold = dt.date.fromisoformat(found.Summary.split("from about ")[1][:10])
    assert abs(foretold - late[0]).days < 21


def test_a_step_is_no_trend_towards_the_deadline(new_project):
    step = Incident("step", night(50), "Package001", None, "rows", 3)
    estate = replace(SMALL, nights=70, deadline="03:30", incidents=(step,))
    assert [each.Kind for each in findings(loaded(new_project, estate), 69, "step", "deadline")] == ["step"]


@pytest.mark.parametrize(
    "estate",
    [
        pytest.param(replace(SMALL, task_seconds=0, deadline="06:00"), id="zero durations"),
        pytest.param(replace(SMALL, rhythm=Rhythm(0, 0, 0), deadline="06:00"), id="constant durations"),
        pytest.param(
            replace(SMALL, nights=1, deadline="06:00", logging=Logging(rows_written=False)), id="one night"
        ),
    ],
)
def test_flat_or_short_histories_have_no_findings(new_project, estate):
    assert findings(loaded(new_project, estate), estate.nights - 1) == []


def test_the_command_says_when_history_is_too_short(new_project):
    spike = Incident("spike", night(2), size=10)
    project = loaded(new_project, replace(SMALL, nights=3, incidents=(spike,)))
    result = project.ok("analyze")
    assert result.out.strip() == "Findings: none."
    assert "Too little history to say what is usual for Staging (UK)" in result.err


def test_the_command_before_any_load(new_project):
    project = new_project()
    add_log(project, SMALL, simulate(SMALL).log)
    assert "No batches are loaded yet" in project.ok("analyze").err
