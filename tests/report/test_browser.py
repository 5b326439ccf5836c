"""The controls, links and views of the file, in a browser."""

# ruff: noqa: RUF001

import json
from datetime import datetime

import pytest

from etl_audit.analyze import words
from etl_audit.report import limits
from etl_audit.warehouse.tables import star
from support.phases import Estate, entry
from support.reports import FORMULA, LAST, MARKUP, QUOTED, SPIKE, TAGS
from support.ssis import Log

pytestmark = pytest.mark.browser

UK, OTHER = "Staging · UK", f"{MARKUP} · {QUOTED}"


def texts_of_every_view(reader):
    return {view: reader.page.inner_text("main") for view in reader.visit_every_view()}


def asked(project, reader, command):
    return json.loads(project.ok(*reader.command(command), "--json").out)


def test_it_opens_on_what_needs_attention(reader, reported):
    reader.open(reported.file, "")
    assert reader.title == "Last night"
    assert str(LAST) in reader.text
    attention = reader.panel("Needs attention").inner_text()
    assert "has not started" in attention
    assert "has taken" not in attention  # its step costs less than ten minutes
    assert reader.column("Errors", "Where") == [f"{QUOTED} › DFT-Ledger ({OTHER})"]
    reader.unfold()
    assert reader.column("Sources", "State") == ["Silent", "Silent", "Loaded"]


def test_the_mouse_goes_from_a_night_to_its_task(reader, reported):
    reader.open(reported.file, "batches?system=UK")
    reader.click_mark(reader.panel(UK).locator(".scatterlayer .trace").last.locator(".point").first)
    assert reader.title == f"{UK}, Wednesday {SPIKE}"
    assert reader.column("Delay by cause", "Cause")[0] == "More rows"
    reader.do(reader.page.locator(".task .run.critical[title*=DFT-Trades]").click)
    assert reader.title == "DFT-Trades"
    assert "OLE DB Source" in reader.column("Components of DFT-Trades", "Component")
    reader.do(reader.page.go_back)
    reader.do(reader.page.locator(".package > .row .run.done").click)
    assert reader.title == FORMULA


def test_the_keyboard_goes_the_same_way_and_links_keep_their_place(reader, reported):
    reader.open(reported.file, f"batches?system=UK&period=dates&from=2026-03-10&to={SPIKE}")
    reader.unfold()
    reader.follow(f"Wed {SPIKE}")
    critical = {row["Name"]: row["Critical path"] for row in reader.saved("What ran")}
    assert critical == {"Master": "Yes", "Trades": "Yes", MARKUP: "Yes", f"'{FORMULA}": "No"}
    assert TAGS not in reader.panel("Timeline").inner_text()
    reader.page.get_by_role("button", name=f"Inside {MARKUP}").press("Enter")
    assert TAGS in reader.panel("Timeline").inner_text()
    reader.follow("DFT-Trades")
    assert reader.focus == "view"
    before = reader.text
    assert f"2026-03-10 to {SPIKE}" in before
    reader.page.reload()
    reader.wait()
    assert (reader.title, reader.text) == ("DFT-Trades", before)


def test_dates_and_names_can_be_typed_and_back_undoes_each_in_one_step(reader, reported):
    reader.open(reported.file, "top?period=dates&from=2026-01-01&to=2026-04-10")
    reader.type("#choose-from", "03222026")
    assert (reader.focus, reader.page.input_value("#choose-from")) == ("choose-from", "2026-03-22")
    assert set(reader.column("Ranking", "Runs")) == {"20"}
    reader.do(reader.page.go_back)
    assert reader.page.input_value("#choose-from") == "2026-01-01"

    reader.open(reported.file, "tasks")
    reader.type("#choose-package", "Op")  # O'Brien has the first letter too
    assert (reader.title, reader.focus) == ("Open", "choose-package")
    reader.do(reader.page.go_back)
    assert reader.title == "Trades"


def test_search_finds_any_part_of_a_name_or_an_error(reader, reported):
    reader.open(reported.file, "night?system=UK")
    reader.page.keyboard.press("/")
    reader.type(":focus", "t-ledg")
    assert (reader.focus, reader.page.input_value("#search")) == ("search", "t-ledg")
    assert reader.column("Tasks", "Name") == [f"{QUOTED} › DFT-Ledger"]
    (message,) = {text for (text,) in reported.rows("ETLTaskBatches", "ErrorMessage") if text}
    assert reader.column("Errors", "Message") == [message]
    reader.page.keyboard.press("Enter")
    reader.page.wait_for_selector("h1:text('DFT-Ledger')")
    reader.do(reader.page.go_back)
    reader.type("#search", "zz")
    assert "No name, error or finding has" in reader.text


def test_top_packages_leave_out_the_master_and_follow_the_filters(reader, reported):
    reader.open(reported.file, "top")
    assert reader.column("Ranking", "Package") == ["Trades", QUOTED, MARKUP, FORMULA, "Open"]
    reader.choose("packages-that-run-others", "Included")
    reader.choose("top", "5")
    assert reader.column("Ranking", "Package") == ["Master", "Trades", QUOTED, MARKUP, FORMULA]
    assert len(reader.saved("Ranking")) == 6
    reader.panel("Ranking").get_by_role("button", name="Show 1 more").click()
    assert reader.column("Ranking", "Package")[-1] == "Open"

    reader.choose("phase", MARKUP)
    reader.choose("period", "Last 30 days")
    runs = reported.rows("PackageBatches", "PackageName", "LoadDatekey", "Status", "DurationSec")
    own = [
        sec
        for name, date, status, sec in runs
        if (name, status) == (QUOTED, "Succeeded") and date >= 20260312
    ]
    assert reader.column("Ranking", "Package") == [QUOTED, "Open"]
    assert reader.column("Ranking", "Average")[0] == words.duration(sum(own) / len(own))
    assert float(reader.saved("Ranking")[0]["Average (seconds)"]) == pytest.approx(
        sum(own) / len(own), abs=0.01
    )

    reader.choose("system", "UK")
    texts = texts_of_every_view(reader)
    assert [view for view in texts if "Nothing ran in this phase" not in texts[view]] == ["Plan", "Tables"]
    assert "Nothing needs attention" not in texts["Last night"]


def test_a_filter_closes_nothing_and_a_dead_link_opens_nothing_else(reader, reported):
    for place in ("batch?system=UK", "tasks?system=UK"):
        reader.open(reported.file, place)
        if place.startswith("batch"):
            reader.type("#choose-load-date", "2026-01-2")
        else:
            reader.follow("SQL-Clear")
        title = reader.title
        reader.choose("system", QUOTED)
        assert reader.title == title
        assert "stays open, but lies outside the filters" in reader.text
    for place, noun in (
        ("batch?batch=f&period=dates&from=2026-99-99&to=x", "batch"),
        ("tasks?package=f", "package"),
    ):
        reader.open(reported.file, place)
        assert reader.title == f"No such {noun}"
    reader.open(reported.file, "constructor?package=%")
    assert reader.title == "Last night"


def test_growth_is_between_the_months_shown_and_one_heavy_night_is_none(reader, reported):
    reader.open(reported.file, "growth")
    reader.choose("first-month", "2026-02")
    rows = {row["Package"].partition(" (")[0]: row for row in reader.saved("What grew most")}
    assert {name for name, row in rows.items() if row["Verdict"] == "Slower"} == {QUOTED}
    assert "Master" not in rows
    why = json.loads(reported.ok("why", "--month", "2026-03", "--json").out)
    before, after, growth = (
        float(rows[QUOTED][f"{name} (seconds)"]) for name in ("2026-02", "2026-03", "Growth")
    )
    assert growth == pytest.approx(after - before, abs=0.01)
    assert growth == pytest.approx(why["causes"][0]["extra_sec"], rel=0.02)
    reader.choose("steps", "Tasks")
    step = f"{QUOTED} › DFT-Ledger ({OTHER})"
    reader.follow(step)
    assert reader.page.locator("h2").first.inner_text() == step
    assert reader.panel(step).locator(".js-plotly-plot").count() == 4


def test_the_plan_and_the_comparison_are_those_of_their_commands(reader, reported):
    reader.open(reported.file, "plan")
    reader.unfold()
    shown = [float(row["Bad night (seconds)"]) for row in reader.saved("Forecast")]
    months = asked(reported, reader, "forecast")["months"]
    assert shown == pytest.approx([month["bad_night_sec"] for month in months], abs=1)
    first, best = reader.saved("What to tune")[0], asked(reported, reader, "tune")["candidates"][0]
    assert first["Work"] == f"{best['package']} › {best['task']}"
    assert float(first["Saves at most (seconds)"]) == pytest.approx(best["max_saving_sec"], abs=1)

    reader.follow("Before and after", "nav")
    answer = asked(reported, reader, "compare")
    assert (answer["date"], answer["system"]) == ("2026-03-01", QUOTED)
    assert answer["summary"] in reader.text
    assert reader.column("What changed by more", "Work") == [f"{QUOTED} › DFT-Ledger"]
    reader.type("#choose-date", "02012026")
    assert reader.command("compare")[-1] == "2026-02-01"
    assert "holds no comparison for this date" in reader.text


def test_names_stay_text_in_charts(reader, reported):
    reader.open(reported.file, "tasks")
    reader.choose("package", f"{MARKUP} ({UK})")
    assert reader.title == MARKUP
    assert TAGS in reader.panel("Tasks of").locator(".legend").inner_text()
    reader.panel("Tasks of").locator(".scatterlayer .point").nth(3).hover(force=True)
    assert MARKUP in reader.page.text_content(".hovertext")


def test_an_alerts_link_opens_its_finding(reader, reported):
    (spike,) = (row for row in reported.rows("Findings") if row["Kind"] == "spike")
    reader.open(reported.file, f"finding?id={spike['FindingId']}")
    assert reader.title == f"{UK}, Wednesday {SPIKE}"
    assert spike["FindingId"] in reader.panel("Findings that began here").inner_text()
    told = f"{spike['Severity']} · {spike['State']} · {spike['FindingId']}: {spike['Summary']}"
    assert told in reader.page.locator("main > .notice").all_inner_texts()
    reader.follow("Last night", "nav")
    assert told not in reader.text
    (step,) = (row for row in reported.rows("Findings") if row["Kind"] == "step")
    reader.type("#search", step["FindingId"])
    reader.follow("Batch")
    assert reader.title == f"{OTHER}, Sunday 2026-03-01"  # where it began
    reader.open(reported.file, "finding?id=nosuch")
    assert "Finding nosuch is not in this report" in reader.text


def test_after_load_alone_every_view_says_what_analyze_adds(reader, reported):
    reader.open(reported.before)
    assert all("etl-audit analyze adds them" in text for text in texts_of_every_view(reader).values())


def test_what_was_summed_up_is_said_where_it_shows(reader, reported, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DAY_ROWS", 10)
    monkeypatch.setattr(limits, "TASK_RUNS", 1)
    monkeypatch.setattr(limits, "DELAYS", 1)
    reported.ok("report", "--out", tmp_path / "small.html")
    reader.open(tmp_path / "small.html", "top")
    assert "Up to 2026-02-28 this file holds only monthly averages" in reader.text
    assert "averaged by month" in reader.page.inner_text("footer")
    reader.open(tmp_path / "small.html", "batch?system=UK")
    assert "tasks were left out" in reader.text
    assert "Trades" in reader.column("What ran", "Name")
    assert "Estimated from the timeline" in reader.text
    estimate, why = reader.saved("Delay by cause")[0], asked(reported, reader, "why")["causes"][0]
    assert estimate["What happened"].startswith(f"{why['package']} took")
    assert f"{why['rows']:,} rows" in estimate["What happened"]
    assert float(estimate["Extra (seconds)"]) == pytest.approx(why["extra_sec"], rel=0.01)


def test_an_evening_start_is_shown_under_its_own_date(reader, ssis_project):
    project = ssis_project(Log(datetime(2026, 6, 1, 21)).package("Load", 0, 60).table)
    project.load()
    project.ok("report")
    reader.open(project.folder / "report.html")
    assert reader.column("Batches", "Latest run") == ["Mon 2026-06-01 21:00"]


def test_many_batches_in_a_chain(reader, tmp_path):
    phases = [entry("P0", "UK"), *(entry(f"P{n}", "UK", after=f"P{n - 1}") for n in range(1, 5))]
    estate = Estate(tmp_path, log=phases)
    for number in range(5):
        estate.run("log", f"P{number}", number, number + 0.5)
    estate.load()
    estate.project.ok("report")
    reader.open(tmp_path / "report.html", "batches")
    assert len(reader.column("All batches", "Batch")) == 5
    reader.follow("Growth", "nav")
    assert "UK: P0 to P4" in reader.text


def test_runs_outside_any_batch_and_task_phases(reader, tmp_path):
    estate = Estate(tmp_path, log=[entry("Load", "UK")])
    estate.run("log", "Stray", 0, 1).load()
    with estate.project.config.open_warehouse() as warehouse, warehouse.session() as session:
        session.execute(star.packages.update().values(TaskPhase="Extract Fact"))
        session.commit()
    estate.project.ok("report")
    reader.open(tmp_path / "report.html")
    texts = texts_of_every_view(reader)
    assert "No run of it has been loaded" in texts["Last night"]
    assert "Stray" in texts["Top packages"]
    assert "No task runs of this package" in texts["Task cycles"]
    assert "Extract Fact" in texts["Growth"]
