"""One team's bad nights in a browser, as the clock moves on: the first screen, errors, long names, and tables."""

import datetime as dt

import pytest

from etl_audit.simulate.write import write_tables
from support.reports import growing_table
from support.team import at

pytestmark = pytest.mark.browser

NIGHTS = 12
LONG = "Load_Finance_General_Ledger_Consolidation_And_Eliminations_EMEA"
NORTH, SOUTH = f"{LONG}_North", f"{LONG}_South"
FORMULAS = ("=Open()", "+Plus", "-Minus", "@Close")
DEADLOCK = "The transaction was chosen as the deadlock victim."
LONG_ERROR = "The load went wrong. " * 40 + "The cause: the disk is full."


def run_night(team, night, north_minutes=60, error=None):
    moment = team.ran(FORMULAS[0], at(night, "01:00"), 1)
    ends = [
        team.ran(NORTH, moment, north_minutes, 250_000_000, error, noise=0),
        team.ran(SOUTH, moment, 30, 9_000, error, noise=0),
    ]
    moment = max(ends)
    for name in () if error else FORMULAS[1:]:
        moment = team.ran(name, moment, 1)


@pytest.fixture
def team(team):
    batch = {
        "phase": "Nightly",
        "system": "DW",
        "first": FORMULAS[0],
        "last": FORMULAS[-1],
        "deadline": "04:00",
    }
    team.source["batches"] = [batch]
    for night in range(NIGHTS):
        run_night(team, night)
    return team


def look(reader, team, now=None, place="night"):
    """Loads and analyzes first, where a time is given. The browser's clock stands at the time of writing."""
    if now:
        team.alerts(now)
        team.now = now
    team.project.ok("report")
    reader.open(team.project.folder / "report.html", place)
    reader.page.evaluate(
        "moment => { Date.now = () => moment }", team.now.replace(tzinfo=dt.UTC).timestamp() * 1000
    )
    reader.open(team.project.folder / "report.html", place)


def is_green(reader, team):
    """It never is where status is not."""
    green = reader.page.locator(".notice.good").count() > 0
    assert not green or team.project.run("status", "--strict").code == 0
    return green


def marks(reader, title):
    """The heights of each kind of mark in a panel's chart."""
    return reader.panel(title).locator(".chart").evaluate("chart => chart.data.map(each => each.y)")


def test_a_night_that_runs_on_is_late_and_is_acknowledged(reader, team):
    look(reader, team, at(NIGHTS - 1, "20:00"))
    assert is_green(reader, team)
    assert reader.column("Batches", "State") == ["Succeeded"]
    assert reader.column("Batches", "Next") == ["Due at 01:00"]

    run_night(team, NIGHTS, north_minutes=300)
    look(reader, team, at(NIGHTS, "05:01"))
    assert len(team.findings()) > 1
    (incident,) = reader.column("Needs attention", "Incident")
    assert incident.startswith("Nightly · DW is still running")
    assert reader.page.locator(".recent a").last.get_attribute("style") == "height: 100%;"
    reader.follow("Batch")
    assert (reader.figures["Running for"], reader.figures["Deadline"][:5]) == ("4 h 01 min", "04:00")
    row = reader.page.locator(".row", has_text=NORTH)
    assert "4 h 00 min so far" in row.inner_text()
    assert (
        row.locator(".run.running").bounding_box()["width"]
        > 0.9 * row.locator(".track").bounding_box()["width"]
    )
    reader.follow(NORTH)
    assert marks(reader, "Package duration")[-1] == [pytest.approx(240, abs=1)]  # in minutes

    look(reader, team, at(NIGHTS, "08:00"))
    assert {each["kind"] for each in team.findings()} == {"deadline", "spike"}
    assert reader.column("Needs attention", "Severity") == ["Critical"]
    assert reader.column("Needs attention", "Cost") == ["2 h 04 min late"]
    for finding in team.findings():
        team.project.ok("ack", finding["id"], "--note", "Index is ordered")
    look(reader, team)
    assert not reader.panel("Needs attention").count()
    assert not is_green(reader, team)
    assert "Index is ordered" not in reader.text
    reader.unfold()
    assert "Index is ordered" in reader.panel("Acknowledged").inner_text()

    team.set_clock(at(NIGHTS + 3))
    look(reader, team)
    assert not is_green(reader, team)
    assert reader.column("Needs attention", "Cost") == ["Runs not seen"]


def add_snapshots(team):
    url = f"duckdb:///{team.project.folder}/tables.duckdb"
    write_tables(growing_table(f"dw.{LONG}", at(1, "07:00"), NIGHTS).tables(), url)
    team.project.sources["dw"] = {"kind": "tables", "url": url}


def test_a_failed_night_with_long_names_loses_nothing(reader, team):
    run_night(team, NIGHTS, north_minutes=240, error=DEADLOCK)
    team.ran(NORTH, team.ran(FORMULAS[0], at(-1, "01:00"), 1, noise=0), 149, noise=0)  # and nothing more
    team.ran("Stray", at(NIGHTS, "11:00"), 5, error=LONG_ERROR)
    add_snapshots(team)
    look(reader, team, at(NIGHTS, "12:00"))
    errors = dict(zip(*(reader.column("Errors", name) for name in ("Where", "Message")), strict=True))
    assert {name.partition(" ")[0]: text for name, text in errors.items()} == {
        NORTH: DEADLOCK,
        SOUTH: DEADLOCK,
        "Stray": LONG_ERROR,
    }
    incidents = reader.column("Needs attention", "Incident")
    assert [text.count("Nightly · DW") for text in incidents].count(1) == 1
    ticket = reader.saved("Needs attention")[0]
    assert (ticket["Incident"], ticket["Cost"]) == (
        "Nightly · DW failed, and missed its deadline",
        "Deadline missed",
    )
    assert set(ticket["Findings"].split()) == {
        each["id"] for each in team.findings() if "Nightly (DW)" in each["summary"]
    }
    assert reader.column("Batches", "Deadline") == ["Missed"]
    assert "dw.Stock fell from 80,000 to 300 rows" in incidents[-1]

    reader.follow("Batch cycles", "nav")
    *_, missed, failed = marks(reader, "Nightly · DW")  # in hours
    assert (missed[-1], *failed) == pytest.approx((4, 2.5, 4), abs=0.1)
    reader.unfold()
    reader.follow(f"{at(-1):%a %Y-%m-%d}")
    assert reader.figures["Stopped logging after"] == "2 h 30 min"
    reader.follow("Top packages", "nav")
    assert all(name in reader.page.inner_text(".legend") for name in (NORTH, SOUTH))
    assert {f"'{name}" for name in FORMULAS} <= {row["Package"] for row in reader.saved("Ranking")}

    reader.type("#search", "x_id")
    assert reader.column("Indexes", "Index") == ["IX_Idle"]
    reader.follow(f"dw.{LONG}")
    use = {row["Index"]: (row["Reads"], row["Remark"]) for row in reader.saved("Index use")}
    assert use == {"IX_Idle": ("0", "Written, never read"), "IX_Used": ("550", "")}
    assert reader.column("Table growth", "Rows") == ["6,100,000"]

    reader.page.set_viewport_size({"width": 390, "height": 800})
    for view in reader.visit_every_view():
        assert reader.cut_off() == [], view
        assert all(chart.bounding_box()["width"] > 300 for chart in reader.page.locator(".chart").all())
        if view in ("One batch", "Top packages", "Last night"):
            assert cut_off_on_paper(reader) == [], view


def cut_off_on_paper(reader):
    """A4 within its margins."""
    reader.page.set_viewport_size({"width": 703, "height": 1000})
    reader.swap_screen_and_print()
    reader.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not reader.page.is_visible("nav")
    found = reader.cut_off()
    reader.swap_screen_and_print()
    reader.page.set_viewport_size({"width": 390, "height": 800})
    return found
