"""The demo's job, whose work is in three logs, is told once: in the findings and on the page."""

import datetime as dt

import pytest

from etl_audit.simulate.demo_estate import estate_sources
from etl_audit.simulate.write import write_tables
from support.browser import Reader, chromium
from support.nights import findings
from support.project import Project
from support.reports import tables_of

NOW = dt.datetime(2026, 7, 22, 15)
JOB = "DW nightly · US"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("demo"), {})
    for name, settings, tables in estate_sources(NOW):
        write_tables(tables, settings["url"].replace("///", f"///{project.folder}/"))
        project.sources[name] = settings
    project.load()
    project.found = findings(project, NOW)
    project.ok("report")
    return project


def test_the_planted_incidents_are_the_only_findings(project):
    assert [(each.Kind, each.Datekey, each.Item) for each in project.found] == [
        ("spike", 20260710, None),
        ("deadline", 20260716, None),
        ("failure", 20260716, None),
        ("spike", 20260720, "Sales"),
        ("volume", 20260720, "Sales"),
    ]


def test_a_jobs_timeline_has_each_run_inside_it_once(project):
    tables = tables_of((project.folder / "report.html").read_text(encoding="utf-8"))
    series = tables["series"]
    job = [each for each in tables["batches"] if series[each["series"]]["name"] == "DW nightly"][-3]
    (sales,) = [
        run
        for run in tables["runs"]
        if run["batch"] == job["number"] and series[run["series"]]["name"] == "LoadTable[Sales]"
    ]
    assert sales["critical"]
    assert sales["rows"] > 10_000_000  # from the audit table


@pytest.mark.browser
def test_the_page_tells_the_night_as_one_batch(project):
    with chromium() as browser:
        reader = Reader(browser)
        reader.open(project.folder / "report.html", "batch")
        assert reader.title == f"{JOB}, Monday 2026-07-20"
        assert "LoadTable[Sales]" in reader.panel("Findings that began here").inner_text()
        reader.follow("Top packages", "nav")
        names = reader.column("Ranking")
        assert "FactSales" in names
        assert len(set(names)) == len(names)
        reader.follow("Growth", "nav")
        assert "dw_audit" not in reader.panel("What grew most").inner_text()
        reader.follow("Batch cycles", "nav")
        assert "dw_audit" not in " ".join(reader.page.locator("h2").all_inner_texts())
        assert reader.text.count("LoadTable[Sales]") == 2  # for its time and for its rows
        assert reader.problems == []
