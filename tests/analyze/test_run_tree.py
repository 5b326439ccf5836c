"""What ran inside what, on the shapes of an ordinary estate: findings, ``why``, ``status`` and the views."""

import random
from datetime import timedelta

import pytest
import sqlalchemy as sa

from support.site import Site, at, minutes
from support.ssis import DAY, ROWS_WRITTEN, Log, LogTable
from support.tables import write_rows

NIGHTS = 20
LAST = NIGHTS - 1
NOON = at(LAST, "12:00")
NIGHTLY = {"batches": [{"job": "Nightly", "deadline": "06:00"}]}
SECOND = timedelta(seconds=1)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def stage_tables(site, night, start, slow=False):
    """Ten runs of one package, in another order each night. Returns their end."""
    tables = {"Sales": 45, "Customer": 45 if slow else 1, **{f"Small{n}": 0.5 for n in range(8)}}
    for table in random.Random(night).sample(sorted(tables), len(tables)):
        start = site.execute("LoadTable", start + 2 * SECOND, tables[table], item=table)
    return start


def test_many_runs_with_no_item_are_judged_by_the_nights_total(site):
    for night in range(NIGHTS):
        stage_tables(site, night, at(night, "01:00"), slow=night == 16)
    site.execute("LoadTable", at(12, "12:00"), 45)
    site.execute("LoadTable", at(LAST, "00:59"), 0.5, status=4)
    assert [kind for kind, *_ in site.load().told(NOON)] == ["spike", "failure"]
    assert site.status(NOON)["LoadTable"].needs_attention
    assert (site.findings[0].Datekey, site.findings[0].ObservedSec) == (
        20260617,
        pytest.approx(94 * 60, abs=5),
    )


@pytest.mark.parametrize("item", ["Customer", None])
def test_a_masters_children_are_executions_of_their_own(site, item):
    for night in range(NIGHTS):
        start = at(night, "01:00")
        end = stage_tables(site, night, start + SECOND, slow=night == LAST)
        site.execute("Master", start, (end - start).seconds / 60 + 0.05, task="Run all")
        for hour in range(24):  # on a timetable of its own, in the same folder
            site.execute("Poll", at(night - 1, f"{hour}:20") + timedelta(hours=12), 0.2)
    site.load(catalog={"item": "Table"} if item else {})
    assert site.told(NOON) == [("spike", "LoadTable", item, "Copy", "unknown")]
    assert site.findings[0].BatchExtraSec == pytest.approx(44 * 60, abs=5)
    assert (site.why()["phase"], site.causes()) == ("Master", [("LoadTable", item, "Copy", "unknown", 44)])
    assert site.status(NOON).keys() == {"Master", "Poll"}


def three_logs(site, night, wait=5, load=30, rows=1000):
    start = at(night, "01:00")
    site.job("Nightly", start, wait, load + 0.1, 10)
    site.execute("Master", start + minutes(wait) + SECOND, load + 0.06, task="Run child")
    site.execute("Child", start + minutes(wait) + 2 * SECOND, load, rows=rows)


@pytest.mark.sampled
def test_one_slow_run_in_three_logs(engine, new_database, tmp_path):
    site = Site(tmp_path, new_database(engine))
    site.msdb.define("Nightly", 2, command("Master"))
    for night in range(NIGHTS):
        three_logs(site, night, load=100 if night in (15, LAST) else 30, rows=4000 if night == LAST else 1000)
    site.load(agent=NIGHTLY)
    assert site.told(NOON) == [("spike", "Child", None, "Copy", cause) for cause in ("throughput", "rows")]
    assert "wrote 4,000 rows against the usual 1,000" in site.findings[1].Summary
    assert site.findings[1].Summary.endswith("Also logged in audit.")
    assert site.why()["phase"] == "Nightly"
    assert site.causes() == site.causes("--phase", "Child") == [("Child", None, "Copy", "rows", 70)]
    assert [cause[3] for cause in site.causes("--month", "2026-06")] == []
    assert site.status(NOON).keys() == {"Nightly"}

    with site.project.session() as session:
        query = "SELECT PackageName, ParentName, TopPhase, RowsWritten FROM aud.WorkTree WHERE LoadDatekey = 20260620"
        assert sorted(map(tuple, session.execute(sa.text(query)))) == [
            ("Child", "Master", "Nightly", 4000),
            ("Master", "Step 2", "Nightly", None),
            *((f"Step {step}", None, "Nightly", None) for step in (1, 2, 3)),
        ]


def test_a_neighbour_is_work_that_does_not_usually_run_then(site):
    for night in range(27):
        moved, is_slow = night == 26, night in (15, 20, 26)
        site.job("Nightly", at(night, "01:00"), 120 if is_slow else 60)
        site.job("Reports", at(night, "02:05"), 55)  # a slow night runs into these
        if night % 7 == 6:
            site.job("Weekly", at(night, "01:00"), 120)
        if night % 7 == 4 or moved:
            site.job("Index rebuild", at(night, "00:50" if moved else "10:00"), 200)
    site.load(agent=NIGHTLY)
    assert [cause for *_, cause in site.told(at(26, "09:00"))] == ["unknown", "unknown", "contention"]
    assert "Index rebuild ran at the same time" in site.findings[-1].Summary
    assert [cause["neighbour"] for cause in site.why()["causes"]] == ["Index rebuild"]


def test_a_night_is_all_attempts_up_to_the_first_success(site):
    for night in range(NIGHTS):
        if night == 15:
            site.job("Nightly", at(night, "02:00"), 60, 20, error="Disk is full.")
            site.job("Nightly", at(night, "07:40"), 60, 60, first_step=2)
        else:
            site.job("Nightly", at(night, "02:00"), 60, 60, 60)
    site.job("Nightly", at(LAST, "11:00"), 60, 200, 60)
    site.load(agent=NIGHTLY)
    assert [kind for kind, *_ in site.told(at(LAST, "17:00"))] == ["deadline", "failure"]

    assert site.causes("--date", "2026-06-16") == [("Step 2", None, None, "retry", 280)]
    restarted = site.why("--date", "2026-06-16")
    assert (restarted["duration_sec"], restarted["late_start_sec"]) == (460 * 60, 0)
    assert restarted["notes"][:2] == [
        "The attempt of 02:00 stopped at Step 2: Disk is full.",
        "It missed its deadline by 3 h 40 min.",
    ]
    assert site.why("--date", "2026-06-20")["summary"].endswith("a normal run.")
    morning = site.status(at(LAST, "17:00"))["Nightly"]
    assert (morning.margin_sec, morning.needs_attention) == (3600, False)
    with site.project.session() as session:
        late = session.execute(sa.text("SELECT LoadDatekey FROM aud.BatchCycles WHERE DeadlineMarginSec < 0"))
        assert late.scalars().all() == [20260616]


def waits_for_a_feed(site, nights):
    waits = random.Random(1)
    for night in range(nights):
        site.job("Nightly", at(night, "03:00"), waits.uniform(0, 12), 100, 60)
        site.job("Log backup", at(night, "08:00"), 0.3)


def test_a_late_feed_matters_more_than_a_slow_backup(site):
    waits_for_a_feed(site, LAST)
    site.job("Nightly", at(LAST, "03:00"), 150, 100, 60)
    site.job("Log backup", at(LAST, "08:00"), 2)
    site.load(agent=NIGHTLY).told(NOON)
    assert ("spike", "Nightly", "Step 1") in [
        (each.Kind, each.ETLPhase, each.PackageName) for each in site.findings
    ]
    assert [cause[0] for cause in site.causes()] == ["Step 1"]


@pytest.mark.parametrize(
    ("done", "now", "end", "step"), [((), "05:30", "08:10", 1), ((90,), "05:30", "07:10", 2)]
)
def test_the_expected_end_counts_the_steps_that_have_not_begun(site, done, now, end, step):
    waits_for_a_feed(site, LAST)
    site.job("Nightly", at(LAST, "03:00"), *done, is_running=True)
    morning = site.load(agent=NIGHTLY).status(at(LAST, now))["Nightly"]
    assert abs(morning.expected_end - at(LAST, end)) < minutes(3)
    assert f"it is in Step {step}" in morning.summary
    assert ("deadline", None, None, None, None) in site.told(at(LAST, now))
    assert site.causes()[0][0] == f"Step {step}"


def test_a_failed_job_says_when_a_restart_would_end(site):
    waits_for_a_feed(site, LAST)
    site.job("Nightly", at(LAST, "03:00"), 5, 100, 20, error="Disk is full.")
    morning = site.load(agent=NIGHTLY).status(at(LAST, "05:30"))["Nightly"]
    assert morning.state == "failed"
    assert morning.margin_sec == pytest.approx(-1800, abs=180)


def test_a_failure_names_what_stopped_the_batch_and_one_outside_any_is_told(site):
    for night in range(NIGHTS):
        start = site.execute("Begin", at(night, "00:59"), 1)
        if night == LAST:
            start = site.execute("A", site.execute("A", start, 1, status=4), 5)
            site.execute("B", start, 6, status=4)
        else:
            site.execute("C", site.execute("B", site.execute("A", start, 5), 10), 5)
        site.execute("Unrelated", at(night, "09:00"), 5, status=4 if night == 10 else 7)
    site.load(catalog={"batches": [{"phase": "Chain", "first": "Begin", "last": "C"}]})
    assert site.told(NOON) == [("failure", name, None, "Copy", None) for name in ("Unrelated", "B")]
    assert "outside any batch" in site.findings[0].Summary
    assert site.status(NOON)["Chain"].summary.startswith("Failed at 01:12; it stopped at Copy in B")
    assert site.why()["notes"][0] == "It stopped at Copy in B."


def command(package):
    return rf'/ISSERVER "\"\SSISDB\ETL\Sales\{package}.dtsx\""'


def test_a_job_that_succeeds_does_not_hide_what_became_of_its_package(site):
    jobs = {"Swallows": "01:00", "Leaves": "03:00", "Quits": "07:00", "Goes on": "09:00"}
    for night in range(10):
        is_bad = night == 9
        for job, time in jobs.items():
            start = at(night, time)
            if job == "Goes on" and is_bad:  # restarted past the step that failed
                site.job(job, start, 1, error="Disk is full.")
                site.job(job, start + minutes(20), 5, first_step=2)
            elif job == "Goes on":
                site.job(job, start, 10, 5)
            elif job == "Quits" and is_bad:
                site.job(job, start, 1)
            else:
                site.job(job, start, 1, 0.05 if job == "Leaves" else 10)
                length, status = {"Swallows": (9.95, 4), "Leaves": (120, 7)}[job] if is_bad else (9.95, 7)
                site.execute(f"{job} load", start + minutes(1) + SECOND, length, status=status)
    for job in jobs:
        site.msdb.define(job, 2, command(f"{job} load"))
    deadlines = [{"job": job, "deadline": f"{int(time[:2]) + 1:02}:00"} for job, time in jobs.items()]
    site.load(agent={"batches": deadlines}).told(at(9, "12:00"))
    assert sorted((each.ETLPhase, each.Kind) for each in site.findings) == [
        ("Goes on", "failure"),
        ("Leaves", "deadline"),
        ("Leaves load", "spike"),
        ("Quits load", "missing"),
        ("Swallows", "failure"),
    ]
    mornings = site.status(at(9, "12:00"))
    assert {phase: each.margin_sec for phase, each in mornings.items() if each.needs_attention} == {
        "Swallows": None,
        "Leaves": -3661,
        "Quits load": None,
        "Goes on": None,
    }
    assert site.why("--phase", "Swallows")["notes"] == [
        "Copy in Swallows load failed, and has not succeeded since."
    ]
    with site.project.session() as session:
        query = "SELECT ETLPhase, FailedRuns, DeadlineMarginSec FROM aud.BatchCycles WHERE IsLatest = 1"
        shown = {phase: rest for phase, *rest in session.execute(sa.text(query))}
    assert (shown["Swallows"][0], shown["Leaves"][1]) == (1, -3661)


def test_loose_records_polling_masters_and_strangers(site):
    audits = {"Late row": (None, 150, -90), "Alias": ("Other name", 1, 1), "No end": (None, 1, 1)}
    for night in range(12):
        factor = 3 if night == 10 else 1
        for place, (package, audit) in enumerate(audits.items()):
            audit = (None, 1, None) if (package, night) == ("No end", 8) else audit
            site.execute(package, at(night, f"{2 * place}:00"), 30 * factor, rows=1000 * factor, audit=audit)
        site.execute("Master", at(night, "8:00"), 30 * factor + 4, task="Poll")
        site.execute("Child", at(night, "8:00") + SECOND, 30 * factor)
        site.execute(
            "Thin master", at(night, "10:00"), 30 * factor + 0.05, task="Run", rows=10, audit=(None, 2, 2)
        )
        site.execute("Only child", at(night, "10:00") + SECOND, 30 * factor)
    site.execute("Child", at(11, "8:10"), 1, status=4, folder_name="Dev")
    site.execute("Trial", at(11, "8:10"), 1, status=4)
    site.load().told(at(11, "12:00"))
    assert sorted((each.ETLPhase, each.Cause or each.Kind) for each in site.findings) == [
        ("Alias", "rows"),
        ("Child", "unknown"),
        ("Child (Dev/Sales)", "failure"),
        ("Late row", "rows"),
        ("No end", "rows"),
        ("Only child", "unknown"),
        ("Trial", "failure"),
    ]


def test_an_audit_row_that_only_shares_a_packages_times_is_other_work(site):
    rows = []
    for night in range(10):
        for hour, name in enumerate(("Fails late", "Fails early", "Export", "Alias"), 1):
            start = at(night, f"{hour}:00")
            site.execute(f"Load {hour}", start, 30)
            fails = night == 9 and "Fails" in name
            end = start + minutes(2 if fails and "early" in name else 30)
            rows.append((name, str(start + SECOND), str(end), "Failed" if fails else "Succeeded"))
        site.execute("Export", at(night - 1, "20:00"), 5)
    columns = {
        "PackageName": "varchar(50)",
        "Began": "datetime2",
        "Ended": "datetime2",
        "Outcome": "varchar(20)",
    }
    write_rows(site.audit_url, "DWLog", columns, rows)
    mapped = {"start": "Began", "end": "Ended", "status": "Outcome"}
    site.project.sources["audit"] = {
        "kind": "run_log",
        "url": site.audit_url,
        "timezone": "UTC",
        "columns": mapped,
    }
    now = at(9, "12:00")
    site.load().told(now)
    assert sorted((each.ETLPhase, each.Kind) for each in site.findings) == [
        ("Fails early", "failure"),
        ("Fails late", "failure"),
    ]
    assert {phase for phase, each in site.status(now).items() if each.needs_attention} == {
        "Fails early",
        "Fails late",
    }
    with site.project.session() as session:
        copies = session.execute(sa.text("SELECT PackageName FROM aud.TopPackages WHERE IsCopy = 1"))
        assert sorted(copies.scalars()) == ["Alias", "Fails early", "Fails late"]


@pytest.mark.parametrize("calls", [10, 500])
def test_a_loops_child_is_slow_by_its_rows(site, calls):
    log = Log()
    for night in range(12):
        start = moment = night * DAY
        master, factor = f"Master {night}", 3 if night == 11 else 1
        for call in range(calls):
            child, end = f"{night} {call}", moment + 600 / calls * factor
            log.package("Child", moment, end, execution=child).task("Copy", moment, end, child)
            log.add(
                end - 0.01,
                "OnInformation",
                "Copy",
                child,
                ROWS_WRITTEN,
                f'"Target" wrote {100 * factor} rows.',
            )
            log.task("Call", moment, end, master)
            moment = end + 0.01
        log.task("Loop", start, moment, master).task("Merge", moment, moment + 600, master)
        log.package("Master", start - 1, moment + 601, execution=master)
    table = LogTable(site.audit_url, log.in_time_order().table)
    site.project.sources["ssis"] = table.source()
    site.load()
    assert site.told(at(11, "12:00")) == [("spike", "Child", None, "Copy", "rows")]
    assert site.findings[0].BatchExtraSec == pytest.approx(1200, rel=0.02)
    assert site.causes() == [("Child", None, "Copy", "rows", 20)]


def test_a_start_just_after_day_starts_is_late_and_not_missing(site):
    for night in range(NIGHTS):
        site.job("Evening", at(night, "18:05" if night in (12, LAST) else "17:55"), 30)
    now = at(LAST, "23:00")
    assert site.load().told(now) == []
    morning = site.status(now)["Evening"]
    assert (morning.needs_attention, morning.summary) == (
        False,
        "Usually starts at 17:55. Its last run, of 2026-06-20, finished.",
    )
    assert [site.why("--date", day)["late_start_sec"] for day in ("2026-06-13", "2026-06-14")] == [600, 0]
