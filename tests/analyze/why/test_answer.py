"""The command's text and JSON, and the tables that ``analyze`` fills with the same figures."""

import json
from dataclasses import replace

import pyarrow.compute as pc
import pytest

from etl_audit.analyze.tree.explain import Explainer
from etl_audit.simulate import Estate, Failures, Incident, Logging, Mishap, simulate
from support.nights import add_log, datekey, loaded, night
from support.project import Project
from support.slow_nights import ask
from support.ssis import HOUR, Log

SPIKE, FAILED, RESUMED, CRASHED, RESTARTED = 20, 22, 24, 26, 28
ESTATE = Estate(
    nights=75,
    task_seconds=60,
    containers=True,
    logging=Logging(component_times=True),
    incidents=(
        Incident("spike", night(SPIKE), "Package002", "DFT-002-3", "rows", 30),
        Incident("step", night(45), "Package004", "DFT-004-1", "throughput", 5),
        Incident("step", night(59), "Package003", "SQL-Added", "new", 100),
    ),
    failures=Failures(
        pause_seconds=200,
        planted=(
            Mishap("failed", night(FAILED), "Package003", "DFT-003-1", "nothing"),
            Mishap("failed", night(RESUMED), "Package002", "SQL-002-2"),
            Mishap("crashed", night(CRASHED), "Package003", "DFT-003-3"),
            Mishap("failed", night(RESTARTED), "Package003", then="restart"),
        ),
    ),
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return loaded(lambda: Project(tmp_path_factory.mktemp("why"), {}), ESTATE)


def named(answer):
    return [(cause["package"], cause["task"], cause["cause"]) for cause in answer["causes"]]


def test_by_default_it_explains_the_latest_slow_batch_and_mentions_a_lasting_change(project):
    headline, *_, last = project.ok("why").out.splitlines()
    assert headline.startswith(f"Staging (UK) of {night(RESTARTED)} took 28 min in 2 attempts")
    cause = project.ok("why", "--date", night(SPIKE)).out.splitlines()[1]
    assert "DFT-002-3 in Package002" in cause
    assert "more rows explain it" in cause
    assert last.endswith("etl-audit why --month 2026-03")


def test_json_has_the_documented_keys(project):
    answer = json.loads(project.ok("why", "--phase", " staging", "--date", night(SPIKE), "--json").out)
    assert (answer["phase"], answer["system"], answer["date"]) == ("Staging", "UK", str(night(SPIKE)))
    assert answer["late_start_sec"] == 0
    assert answer["causes"][0]["rows"] == pytest.approx(30 * answer["causes"][0]["baseline_rows"], rel=0.1)


def test_a_normal_night_and_a_short_history_have_no_causes(project):
    assert project.ok("why", "--date", night(15)).out.endswith("a normal run.\n")
    young = ask(project, 3)
    assert (young["baseline_sec"], young["rest_sec"], young["causes"]) == (None, None, [])
    assert "Too little history" in project.ok("why", "--date", night(3)).out
    assert "no run that succeeded in 2025-12" in project.ok("why", "--month", "2026-01").out


def test_failed_resumed_and_restarted_batches(project):
    failed = ask(project, FAILED)
    assert ("failed after" in failed["summary"], failed["causes"]) == (True, [])
    assert "stopped at DFT-003-1 in Package003: An OLE DB error" in failed["notes"][0]
    assert named(ask(project, RESUMED)) == [("Package002", "SQL-002-2", "retry")]
    assert named(ask(project, CRASHED)) == [("Package003", "DFT-003-3", "retry")]
    restarted = ask(project, RESTARTED)
    assert (restarted["late_start_sec"], named(restarted)[0][::2]) == (0, ("Package003", "retry"))
    assert restarted["notes"][0].startswith("The attempt of 02:30 stopped at")


def test_a_month_is_held_against_the_one_before(project):
    february, march = (
        json.loads(project.ok("why", "--month", month, "--json").out) for month in ("2026-02", "2026-03")
    )
    assert named(february) == [("Package004", "DFT-004-1", "throughput")]
    assert sorted(named(march)) == [
        ("Package003", "SQL-Added", "new"),
        ("Package004", "DFT-004-1", "throughput"),
    ]
    for answer in (february, march):
        assert abs(answer["rest_sec"]) < 0.15 * (answer["duration_sec"] - answer["baseline_sec"])


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("--phase", "Stagin"), 2, "Did you mean Staging?"),
        (("--system", "Mars"), 2, "There are: UK."),
        (("--date", "2030-01-01"), 1, "run from 2026-01-01 to 2026-03-16"),
        (("--date", "0001-01-01"), 1, "run from 2026-01-01"),
        (("--date", "9999-12-31"), 1, "run from 2026-01-01"),
        (("--month", "2030-01"), 1, "from 2026-01 to 2026-03"),
        (("--month", "0001-01"), 1, "from 2026-01 to 2026-03"),
        (("--month", "2026-02", "--date", "2026-02-01"), 2, "Give one of them"),
    ],
)
def test_a_question_with_no_answer_gets_one_line(arguments, code, message, project):
    result = project.run("why", *arguments)
    assert (result.code, result.out, result.err.count("\n")) == (code, "", 1)
    assert message in result.err


def test_a_running_batch_is_explained_so_far(new_project):
    estate = Estate(nights=12, layout="master", lanes=2, task_seconds=60)
    log = simulate(estate).log
    last_start = pc.and_(pc.equal(log["source"], "DFT-003-1"), pc.equal(log["event"], "OnPreExecute"))
    project = loaded(new_project, estate, keep=pc.field("id") <= pc.max(log.filter(last_start)["id"]))
    answer = json.loads(project.ok("why", "--json").out)
    assert (answer["status"], answer["date"]) == ("Running", str(night(11)))
    assert "still running" in answer["causes"][0]["summary"]


@pytest.mark.sampled
def test_analyze_stores_what_why_says_and_only_what_is_new(engine, new_database, new_project, monkeypatch):
    estate = replace(ESTATE, nights=32, failures=Failures(), incidents=ESTATE.incidents[:1])
    log, last_night = simulate(estate).log, pc.field("id") > simulate(replace(estate, nights=31)).log.num_rows
    project = loaded(new_project, estate, keep=~last_night, warehouse=new_database(engine))
    answer = ask(project, SPIKE)
    project.ok("analyze")

    delays = project.rows("Delays")
    assert {row["LoadDatekey"] for row in delays} == {datekey(number) for number in (SPIKE, *range(24, 31))}
    cause, rest = sorted(
        (row for row in delays if row["LoadDatekey"] == datekey(SPIKE)), key=lambda row: row["CauseNumber"]
    )
    assert (cause["TaskName"], cause["ExtraSec"]) == ("DFT-002-3", answer["causes"][0]["extra_sec"])
    assert (cause["ComponentName"], rest["Cause"], rest["ExtraSec"]) == (
        "OLE DB Destination",
        "rest",
        answer["rest_sec"],
    )
    assert (cause["PhaseBatchKey"], answer["baseline_sec"]) in project.rows(
        "Baselines", "RunKey", "BaselineSec"
    )
    names = dict(project.rows("ETLTaskBatches", "TaskRunKey", "TaskName"))
    path = project.rows("CriticalPath", "LoadDatekey", "RunKey", "IsLeaf")
    on_path = {names.get(key): is_leaf for day, key, is_leaf in path if day == datekey(SPIKE)}
    assert (on_path["SEQ-002"], on_path["DFT-002-3"]) == (False, True)

    explained, explain = [], Explainer.explain
    monkeypatch.setattr(
        Explainer, "explain", lambda self, batch: explained.append(batch.datekey) or explain(self, batch)
    )
    add_log(project, estate, log.filter(last_night))
    project.load()
    project.ok("analyze")
    assert explained == [datekey(31)]
    assert (datekey(24),) not in project.rows("Delays", "LoadDatekey")
    assert named(json.loads(project.ok("why", "--json").out)) == named(answer)
    assert json.loads(project.ok("why", "--month", "2026-02", "--json").out)["baseline_month"] == "2026-01"
    assert "not started" in project.ok("status").out


def test_the_latest_batch_has_a_critical_path_however_many_others_were_slower(ssis_project):
    log = Log()
    for hour in range(10 * 24):
        log.package("Hourly", hour * HOUR, hour * HOUR + (60 if hour < 239 else 50))
    project = ssis_project(log.table)
    project.load()
    project.ok("analyze")
    _, latest = min(project.rows("ETLPhaseBatches", "DurationSec", "PhaseBatchKey"))
    assert (latest,) in project.rows("CriticalPath", "PhaseBatchKey")
