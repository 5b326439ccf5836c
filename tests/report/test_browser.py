"""The file in a browser. Every test also fails on a console message or a request."""

# ruff: noqa: RUF001

import re
from datetime import datetime

import pytest

from etl_audit.analyze import words
from etl_audit.report import limits
from etl_audit.warehouse.tables import star
from support.browser import READY, Reader, chromium
from support.phases import Estate, entry
from support.reports import FORMULA, LAST, MARKUP, QUOTED, SPIKE, TAGS
from support.ssis import Log

pytestmark = pytest.mark.browser

VIEWS = ("Batch cycles", "Top packages", "Task cycles", "One batch", "Growth", "Last night")
UK, OTHER = "Staging · UK", f"{MARKUP} · {QUOTED}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def reader(browser):
    reader = Reader(browser)
    yield reader
    reader.page.close()
    assert reader.problems == []


def visit_every_view(reader):
    texts = []
    for view in VIEWS:
        reader.follow(view, "nav")
        assert reader.page.inner_text("[aria-current=page]") == view
        assert reader.page.locator(".chart:not(.js-plotly-plot), main img, .chart a").count() == 0
        for summary in reader.page.locator("summary").all():
            summary.press("Enter")
        assert not re.search(r"\b(NaN|undefined|null|false|Infinity)\b|\[object", reader.text), reader.text
        texts.append(reader.text)
    return texts


def test_it_opens_on_what_needs_attention(reader, reported):
    reader.open(reported.file)
    assert reader.title == "Last night"
    assert str(LAST) in reader.text
    attention = reader.panel("Needs attention").inner_text()
    assert "DFT-Ledger" in attention
    assert "has taken" not in attention  # its step costs less than ten minutes
    assert "Failed" in reader.panel(OTHER).inner_text()
    assert "to spare" in reader.panel(UK).inner_text()
    assert reader.column("Errors", 2) == [f"{QUOTED} › DFT-Ledger"]
    assert all("Silent" in state for state in reader.column("Sources", 2))
    visit_every_view(reader)


def test_after_load_alone_every_view_says_what_analyze_adds(reader, reported):
    reader.open(reported.before)
    assert all("etl-audit analyze adds them" in text for text in visit_every_view(reader))


def test_the_mouse_goes_from_a_night_to_its_task(reader, reported):
    reader.open(reported.file, "batches?system=UK")
    reader.click_mark(reader.page.locator(".scatterlayer .trace").last.locator(".point").first)
    assert reader.title == f"{UK}, Wednesday {SPIKE}"
    assert reader.column("Delay by cause")[0] == "More rows"
    reader.click_mark(reader.panel("Delay by cause").locator(".bars .point").first)
    assert reader.title == "DFT-Trades"
    assert "OLE DB Source" in reader.column("Components of DFT-Trades")
    reader.do(reader.page.go_back)
    reader.click_mark(reader.panel("Timeline").locator(".bars").nth(1).locator(".point").first)
    assert reader.title == FORMULA


def test_the_keyboard_goes_the_same_way_and_links_keep_their_place(reader, reported):
    reader.open(reported.file, f"batches?system=UK&period=dates&from=2026-03-10&to={SPIKE}")
    reader.page.locator("summary").press("Enter")
    reader.follow(f"Wed {SPIKE}")
    critical = dict(zip(reader.column("Timeline"), reader.column("Timeline", 3), strict=True))
    assert critical == {"Master": "Yes", "Trades": "Yes", MARKUP: "Yes", FORMULA: "No"}
    reader.choose("show", "Tasks of Trades")
    assert reader.column("Timeline") == ["Trades › DFT-Trades", "Trades › SQL-Clear"]
    reader.choose("show", "All packages")
    reader.follow("Trades")
    reader.follow("DFT-Trades")
    assert reader.page.evaluate("document.activeElement.id") == "view"
    before = reader.text
    assert f"2026-03-10 to {SPIKE}" in before
    reader.page.reload()
    reader.page.wait_for_selector(READY)
    assert (reader.title, reader.text) == ("DFT-Trades", before)


def test_an_evening_start_is_shown_under_its_own_date(reader, ssis_project):
    log = Log(datetime(2026, 6, 1, 21))
    for number in range(10):  # enough for a table in place of cards
        log.package(f"Load {number}", 0, 60)
    project = ssis_project(log.table)
    project.load()
    project.ok("report", "--out", str(project.folder / "report.html"))
    reader.open(project.folder / "report.html")
    assert reader.column("Batches", 3) == ["Mon 2026-06-01 21:00"] * 10


def test_filters(reader, reported):
    reader.open(reported.file, "top")
    assert reader.column("Ranking")[0] == "Master"
    reader.choose("packages-that-run-others", "Left out")
    assert reader.column("Ranking") == ["Trades", QUOTED, MARKUP, FORMULA, "Open"]
    reader.choose("packages-that-run-others", "Included")
    reader.choose("top", "5")
    assert reader.column("Ranking") == ["Master", "Trades", QUOTED, MARKUP, FORMULA]
    reader.panel("Ranking").get_by_role("button").click()
    assert reader.column("Ranking")[-1] == "Open"

    reader.choose("phase", MARKUP)
    assert reader.column("Ranking") == [QUOTED, "Open"]
    reader.choose("period", "Last 30 days")
    runs = reported.rows("PackageBatches", "PackageName", "LoadDatekey", "Status", "DurationSec")
    own = [
        sec
        for name, date, status, sec in runs
        if (name, status) == (QUOTED, "Succeeded") and date >= 20260312
    ]
    assert reader.column("Ranking", 3)[0] == words.duration(sum(own) / len(own))
    reader.choose("period", "Dates…")
    reader.do(lambda: reader.page.fill("#choose-from", "2026-04-01"))
    assert reader.column("Ranking", 7) == ["10", "10"]

    reader.choose("system", "UK")
    assert all("Nothing ran in this phase" in text for text in visit_every_view(reader))


def test_growth(reader, reported):
    reader.open(reported.file, "growth")
    assert reader.column("What grew most")[0] == f"{QUOTED} ({OTHER})"
    reader.choose("steps", "Tasks")
    step = f"{QUOTED} › DFT-Ledger ({OTHER})"
    reader.follow(step)
    assert reader.page.locator("h2").first.inner_text() == step
    assert reader.panel(step).locator(".js-plotly-plot").count() == 4


def test_names_stay_text_in_charts(reader, reported):
    reader.open(reported.file, "tasks")
    reader.choose("package", f"{MARKUP} ({UK})")
    assert reader.title == MARKUP
    assert TAGS in reader.page.locator(".legendtext").all_text_contents()
    reader.panel("Tasks of").locator(".scatterlayer .point").nth(3).hover(force=True)
    assert f"{MARKUP} › {TAGS}" in reader.page.text_content(".hovertext")
    reader.follow("One batch", "nav")
    reader.choose("batch", UK)
    reader.choose("show", f"Tasks of {MARKUP}")
    assert reader.panel("Timeline").locator(".ytick").all_text_contents() == [MARKUP, f"↳ {TAGS}"]


def test_a_link_from_another_file_still_opens(reader, reported):
    reader.open(reported.file, "batch?batch=gone&period=dates&from=2026-99-99&to=x")
    assert "is not in this file" in reader.text
    reader.open(reported.file, "constructor?package=%")
    assert reader.title == "Last night"


def test_what_was_summed_up_is_said_where_it_shows(reader, reported, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DAY_ROWS", 10)
    monkeypatch.setattr(limits, "TIMELINE_RUNS", 1)
    reported.ok("report", "--out", tmp_path / "small.html")
    reader.open(tmp_path / "small.html")
    _, top, _, batch, *_ = visit_every_view(reader)
    assert "Up to 2026-02-28 this file holds only monthly averages" in top
    assert "timeline was left out" in batch
    assert "averaged by month" in reader.page.inner_text("footer")


def test_many_batches_a_chain_and_a_run_with_no_end(reader, tmp_path):
    phases = [entry("P0", "UK"), *(entry(f"P{n}", "UK", after=f"P{n - 1}") for n in range(1, 7))]
    estate = Estate(tmp_path, log=phases)
    for number in range(7):
        estate.run("log", f"P{number}", number, number + 0.5)
    estate.run("log", "P0", 24).load()
    estate.project.ok("report")
    reader.open(tmp_path / "report.html")
    assert len(reader.column("Batches")) == 7
    batches, _, _, batch, growth, _ = visit_every_view(reader)
    assert "All batches" in batches
    assert "No end yet" in batch
    assert "UK: P0 to P6" in growth


def test_runs_outside_any_batch_and_task_phases(reader, tmp_path):
    estate = Estate(tmp_path, log=[entry("Load", "UK")])
    estate.run("log", "Stray", 0, 1).load()
    with estate.project.config.open_warehouse() as warehouse, warehouse.session() as session:
        session.execute(star.packages.update().values(TaskPhase="Extract Fact"))
        session.commit()
    estate.project.ok("report")
    reader.open(tmp_path / "report.html")
    assert "No run of it has been loaded" in reader.text
    _, top, tasks, _, growth, _ = visit_every_view(reader)
    assert "Stray" in top
    assert "No task runs of this package" in tasks
    assert "Extract Fact" in growth


def test_charts_fit_the_printed_page(reader, reported):
    reader.open(reported.file, "batches")
    reader.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    reader.page.emulate_media(media="print")
    assert not reader.page.is_visible("nav")
    assert reader.page.locator(".main-svg").first.bounding_box()["width"] < 700


def test_an_alerts_link_opens_its_finding(reader, reported):
    (spike,) = (row for row in reported.rows("Findings") if row["Kind"] == "spike")
    reader.open(reported.file, f"finding?id={spike['FindingId']}")
    assert reader.title == f"{UK}, Wednesday {SPIKE}"
    assert spike["FindingId"] in reader.panel("Findings that began here").inner_text()
    told = f"{spike['Severity']} · {spike['State']} · {spike['FindingId']}: {spike['Summary']}"
    assert told in reader.page.locator("main > .notice").all_inner_texts()
    reader.follow("Last night", "nav")
    assert told not in reader.text
    reader.open(reported.file, "finding?id=nosuch")
    assert "Finding nosuch is not in this report" in reader.text
