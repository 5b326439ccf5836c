"""What the page shows against what the warehouse and the commands say, where one night is in three logs.

ETL_AUDIT_TEST_REPORT_OF names further folders to check, such as the demo's. Each needs a current report.html.
"""

import datetime as dt
import json
import os
from pathlib import Path

import pytest
import sqlalchemy as sa
import yaml

from etl_audit import clock
from etl_audit.analyze import words
from etl_audit.report import limits
from etl_audit.simulate.demo_estate import estate_sources
from etl_audit.simulate.estate import NIGHTLY_JOB, Incident, Options, OrdinaryEstate
from etl_audit.simulate.write import write_tables
from support.nights import findings
from support.project import Project

NOW = dt.datetime(2026, 7, 22, 15)
JOB = "DW nightly · US"
FOLDERS = list(filter(None, os.environ.get("ETL_AUDIT_TEST_REPORT_OF", "").split(os.pathsep)))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's share of the ordinary estate."""
    project = Project(tmp_path_factory.mktemp("demo"), {})
    for name, settings, tables in estate_sources(NOW):
        write_tables(tables, settings["url"].replace("///", f"///{project.folder}/"))
        project.sources[name] = settings
    project.load()
    project.found = findings(project, NOW)
    project.ok("report")
    return project


@pytest.fixture(scope="module")
def ordinary(tmp_path_factory):
    """With backups and a five-minute job, read while its staging step runs."""
    slow = Incident("stall", NOW.date(), "LoadTable", "Customer", size=240)
    options = Options.small(
        nights=9, last_date=NOW.date(), other_jobs=True, calendar=False, incidents=(slow,)
    )
    estate, folder = OrdinaryEstate(options), tmp_path_factory.mktemp("ordinary")
    now = NOW.replace(hour=2, minute=32, tzinfo=dt.UTC)

    class Stopped(dt.datetime):
        @classmethod
        def now(cls, tz=None):
            return now.astimezone(tz)

    project = Project(folder, estate.sources(f"duckdb:///{folder}/logs.duckdb"))
    # Status marks both the job, which will be late, and a configured batch inside it.
    by_kind = {source["kind"]: source for source in project.sources.values()}
    by_kind["agent"]["batches"] = [{"job": NIGHTLY_JOB, "deadline": "05:00"}]
    by_kind["ssisdb"]["batches"] = [
        {"phase": "Staging", "system": "DW", "first": "StageMaster", "last": "StageMaster"}
    ]
    estate.write(f"duckdb:///{folder}/logs.duckdb", now.replace(tzinfo=None))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "datetime", Stopped)
        patch.setattr(limits, "FREQUENT_BATCHES", 100)
        project.load()
        project.ok("analyze")
        project.ok("report")
    return project


@pytest.fixture(params=["demo", "ordinary", *FOLDERS])
def project(request):
    if request.param not in FOLDERS:
        return request.getfixturevalue(request.param)
    settings = yaml.safe_load(Path(request.param, "etl-audit.yml").read_text(encoding="utf-8"))
    return Project(Path(request.param), **settings)


def ask(project, sql):
    with project.session() as session:
        return [tuple(row) for row in session.execute(sa.text(sql))]


def test_the_planted_incidents_are_the_only_findings(demo):
    assert [(each.Kind, each.Datekey, each.Item) for each in demo.found] == [
        ("spike", 20260710, None),
        ("deadline", 20260716, None),
        ("failure", 20260716, None),
        ("spike", 20260720, "Sales"),
        ("volume", 20260720, "Sales"),
    ]


@pytest.mark.browser
def test_old_new_and_slow_nights_show_what_ran_and_their_command_explains_them(reader, project):
    nights = ask(
        project,
        "SELECT PhaseBatchKey, ETLPhase, LoadDate, NightSec - NightBaselineSec FROM aud.BatchCycles "
        "WHERE AllowedSec IS NOT NULL AND NightSec IS NOT NULL AND Attempt = 1 ORDER BY FirstSeenUtc",
    )
    for key, phase, date, _ in {nights[0], nights[-1], max(nights, key=lambda night: night[-1] or 0)}:
        reader.open(project.folder / "report.html", f"batch?batch={key:x}")
        ran = ask(
            project,
            "SELECT CONCAT(latest.PackageName, '[' || Item || ']'), DurationSec, COALESCE(RowsWritten, RowsRead) "
            f"FROM aud.WorkTree JOIN aud.DimSSISPackage latest USING (PackageKey) "
            f"WHERE TopBatchKey = {key} ORDER BY 1, 2",
        )
        shown = sorted(
            (row["Name"], float(row["Duration (seconds)"]), int(row["Rows"]) if row["Rows"] else None)
            for row in reader.saved("What ran")
        )
        assert shown == [(name, pytest.approx(sec, abs=0.51), rows) for name, sec, rows in ran]

        why = json.loads(project.ok(*reader.command("why"), "--json").out)
        assert (why["phase"], why["date"]) == (phase, str(date))
        assert reader.figures["Duration"] == words.duration(why["duration_sec"])
        if why["causes"] and why["duration_sec"] > 1.5 * why["baseline_sec"]:
            told = reader.column("Delay by cause", "What happened")
            assert told[:-1] == [f"{cause['summary']}." for cause in why["causes"]]


@pytest.mark.browser
def test_work_in_three_logs_is_told_once(reader, demo):
    reader.open(demo.folder / "report.html", "batch")
    assert reader.title == f"{JOB}, Monday 2026-07-20"
    assert "LoadTable[Sales]" in reader.panel("Findings that began here").inner_text()
    assert reader.column("What ran", "Finding")[0] == "Volume"
    reader.follow("LoadTable[Sales]")
    reader.unfold()
    day = next(row for row in reader.saved("Rows against their usual") if "07-20" in row["Load date"])
    volume = demo.found[-1].Summary  # of the rows in the audit table
    assert f"wrote {int(day['Rows']):,} rows" in volume
    assert f"The usual is {int(day['Usual rows']):,}." in volume
    for view, title in (("Top packages", "Ranking"), ("Growth", "What grew most")):
        reader.follow(view, "nav")
        names = [row["Package"] for row in reader.saved(title)]
        assert "FactSales" in names
        assert len(set(names)) == len(names)
        assert not {"Load", "LoadWarehouse", "Stage"} & set(names)
    reader.follow("Batch cycles", "nav")
    assert "dw_audit" not in " ".join(reader.page.locator("h2").all_inner_texts())
    assert reader.text.count("LoadTable[Sales]") == 2  # for its time and for its rows


@pytest.mark.browser
def test_a_restarted_night_is_one_timeline_with_its_error(reader, demo):
    reader.open(demo.folder / "report.html", "batch")
    reader.type("#choose-load-date", "2026-07-16")
    assert reader.figures["Attempts"] == "2"
    assert reader.column("Delay by cause", "Cause")[0] == "Failed attempt"
    assert any(text in demo.found[2].Summary for text in reader.column("Errors", "Message"))
    row = reader.page.locator(".package > .row", has_text="FactSales")
    assert (row.locator(".run").count(), row.locator(".run.failed").count()) == (2, 1)


@pytest.mark.browser
def test_frequent_jobs_lie_beneath_a_night_that_still_runs(reader, ordinary):
    reader.open(ordinary.folder / "report.html")
    nightly, staging = reader.column("Batches", "Batch")
    assert (nightly.startswith(NIGHTLY_JOB), staging) == (True, "Staging · DW")
    (incident,) = reader.column("Needs attention", "Incident")
    assert incident.startswith(f"{nightly} is still running")
    assert "Log backup" not in reader.text
    reader.unfold()
    assert "Staging · DW" in reader.panel("Needs attention").inner_text()
    reader.follow(nightly)
    assert reader.figures["Running for"] == "3 h 02 min"
    assert "so far" in reader.page.locator(".own .row", has_text="LoadTable[Customer]").inner_text()
    assert "LoadTable" not in reader.page.inner_text(".neighbours")
    done = [row for row in reader.saved("What ran") if "[" in row["Name"] and row["Status"] == "Succeeded"]
    assert len(done) == 11
    assert all(row["Rows"] and row["Usual rows"] for row in done)  # from the audit table

    # The first night's neighbours are too old to be opened themselves.
    reader.page.focus("#choose-load-date")
    reader.do(lambda: reader.page.keyboard.press("End"))
    ((overlapping,),) = ask(
        ordinary,
        "SELECT COUNT(*) FROM aud.BatchCycles backup, "
        f"(FROM aud.BatchCycles WHERE ETLPhase = '{NIGHTLY_JOB}' ORDER BY FirstSeenUtc LIMIT 1) job "
        "WHERE backup.ETLPhase = 'Log backup' "
        "AND backup.StartTimeUtc < job.EndTimeUtc AND backup.EndTimeUtc > job.StartTimeUtc",
    )
    assert (
        reader.page.locator(".neighbours .row", has_text="Log backup").locator(".run").count()
        == overlapping
        > 5
    )


@pytest.mark.browser
def test_the_command_for_one_run_of_a_frequent_job_explains_that_run(reader, ordinary):
    reader.open(ordinary.folder / "report.html", "batch?phase=Log backup")
    for _ in range(2):
        reader.page.focus("#choose-load-date")
        reader.do(lambda: reader.page.keyboard.press("ArrowDown"))
        why = json.loads(ordinary.ok(*reader.command("why"), "--json").out)
        key = int(reader.page.input_value("#choose-load-date"), 16)
        assert [(why["duration_sec"],)] == ask(
            ordinary, f"SELECT DurationSec FROM aud.BatchCycles WHERE PhaseBatchKey = {key}"
        )
    assert "No such batch has the key" in ordinary.run("why", "--batch", "ffffffffffffffff").err
