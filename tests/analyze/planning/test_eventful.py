"""One lane with an eventful history: steps, a creep that ends, a wait that grows, and a failure."""

import datetime as dt
import json
from dataclasses import replace

import duckdb
import numpy as np
import pytest

from etl_audit.analyze.planning import store
from etl_audit.simulate import Estate, Failures, Incident, Mishap, Package, Rhythm, Task, simulate
from support.nights import datekey, findings, loaded, night
from support.project import Project

EVENTFUL = Estate(
    nights=150,
    timezone="UTC",
    packages=tuple(Package(name, (Task("Load", 1000, 10**6),)) for name in ("Sales", "Stock", "Mail", "Tax")),
    rhythm=Rhythm(noise=0.02),
    incidents=(
        Incident("creep", night(20), "Tax", "Load", "throughput", 1.6, 50),
        Incident("step", night(108), "Stock", "Load", "throughput", 1.6),
        Incident("step", night(120), "Sales", "Load", "throughput", 1.6),
        Incident("creep", night(0), "Mail", None, "waiting", 2000, 400),
    ),
    failures=Failures(planted=(Mishap("failed", night(123), then="nothing"),)),
)


def ask(project, *arguments):
    return json.loads(project.ok(*arguments, "--json").out)


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    project = loaded(lambda: Project(tmp_path_factory.mktemp("eventful"), {}), EVENTFUL)
    # Version 2 is rolled back after five nights. Stock and Tax count their own, and each reaches 9.
    with duckdb.connect(project.folder / "audit.duckdb") as warehouse:
        warehouse.execute(f"""
            UPDATE aud.PackageBatches SET Version = CASE
                WHEN PackageName = 'Sales' AND LoadDatekey BETWEEN {datekey(120)} AND {datekey(124)} THEN '2'
                WHEN PackageName = 'Mail' THEN '2'
                WHEN PackageName = 'Stock' AND LoadDatekey >= {datekey(108)} THEN '9'
                WHEN PackageName = 'Tax' AND LoadDatekey >= {datekey(20)} THEN '9'
                ELSE '1' END""")
    return project


def test_a_growing_wait_goes_on_and_so_does_a_habit_of_slowdowns(eventful):
    said = ask(eventful, "forecast")
    assert said["other_growth_sec_per_month"] == pytest.approx(152, rel=0.1)
    # Three of 600 s were seen in five months, and two are expected in the next five.
    assert said["setback_sec_per_month"] == pytest.approx(240, rel=0.15)
    undisturbed = np.median(simulate(replace(EVENTFUL, nights=334)).batches["DurationSec"][-30:])
    assert said["months"][-1]["typical_sec"] == pytest.approx(undisturbed + 1200, rel=0.03)


def test_a_change_of_another_date_is_not_laid_at_this_ones_door(eventful):
    said = ask(eventful, "compare", "--around", night(120))
    assert [each["package"] for each in said["changes"]] == ["Sales"]
    assert "leaves out 1 night with a failure" in said["summary"]
    later = ask(eventful, "compare", "--around", night(130))
    assert (later["changes"], later["failed_nights_after"]) == ([], 0)
    assert [each["package"] for each in later["other_dates"]] == ["Sales"]


def test_a_version_counts_from_its_deployment_until_it_is_replaced(eventful):
    said = ask(eventful, "compare", "--around", 2)
    assert (said["date"], said["nights_after"], said["failed_nights_after"]) == (str(night(120)), 4, 1)
    assert f"on {night(108)}, {night(20)}. Give one" in eventful.run("compare", "--around", 9).err
    assert "already ran version 1" in eventful.run("compare", "--around", 1).err


def test_a_plan_that_cannot_be_made_costs_no_finding(eventful, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "Future", lambda _: 1 / 0)
        assert "could not be made anew" in eventful.ok("analyze").err
    assert "failure" in {kind for (kind,) in eventful.rows("Findings", "Kind")}
    findings(eventful, 149)
    assert eventful.rows("Plans", "LastDatekey") == [(datekey(149),)]


def test_work_of_month_ends_only_and_a_start_that_was_moved(new_project):
    month_ends = (Incident("spike", night(n), "Tax", f"Close {n}", "new", 3000) for n in (30, 58))
    moved = Incident("step", night(62), cause="late_start", size=3600)
    estate = Estate(
        nights=72,
        timezone="UTC",
        start=dt.time(2),
        deadline="04:00",
        packages=EVENTFUL.packages,
        rhythm=EVENTFUL.rhythm,
        incidents=(*month_ends, moved),
    )
    said = ask(loaded(new_project, estate), "forecast")
    april = said["months"][0]
    assert (april["typical_sec"], april["month_end_sec"]) == pytest.approx((4000, 7000), rel=0.03)
    assert (april["typical_end"], april["on_time_share"]) == ("04:07", 0)
    assert "on a typical night already" in said["summary"]
    assert "missed its deadline on its last 10 nights" in said["summary"]
