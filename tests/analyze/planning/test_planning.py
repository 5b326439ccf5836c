"""tune, forecast and compare, through their commands. Advice is checked by taking it in the simulator."""

import datetime as dt
import json
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
import pytest

from etl_audit.analyze.planning import store
from etl_audit.simulate import (
    Estate,
    Failures,
    Incident,
    Mishap,
    Package,
    Rhythm,
    Task,
    simulate,
    write_packages,
)
from etl_audit.simulate import estate as ordinary
from support.nights import add_log, findings, loaded, night
from support.project import Project


def package(name, seconds, lane):
    return Package(name, (Task("Load", seconds, seconds * 1000),), lane)


# Lane 0 takes 3,600 s. Lane 1 takes 3,300, in the longest package. Lane 2 takes 1,800, and 10 s more each night.
LANES = Estate(
    nights=100,
    timezone="UTC",
    deadline="04:00",
    layout="master",
    packages=(
        *(package("Sales", 3000, 0), package("Stock", 600, 0)),
        *(package("Ledger", 3290, 1), package("Tax", 10, 1)),
        *(package("Clicks", 1200, 2), package("Mail", 600, 2)),
    ),
    rhythm=Rhythm(noise=0.02, month_end=1.3),
    incidents=(Incident("creep", night(0), "Clicks", "Load", "rows", 1 + 4000 / 1200, 400),),
)


def ask(project, *arguments):
    return json.loads(project.ok(*arguments, "--json").out)


def durations(estate):
    return np.array(simulate(estate).batches["DurationSec"].to_pylist())


@pytest.fixture(scope="module")
def lanes(tmp_path_factory):
    return loaded(lambda: Project(tmp_path_factory.mktemp("lanes"), {}), LANES)


def test_work_gains_only_until_another_lane_takes_over(lanes):
    said = ask(lanes, "tune")
    gains = {each["package"]: (each["max_saving_sec"], each["critical_share"]) for each in said["candidates"]}
    assert said["usual_sec"] == pytest.approx(3600, rel=0.02)
    assert gains == dict.fromkeys(("Sales", "Stock"), (pytest.approx(300, abs=60), 1))
    assert said["dependencies"] == {"package_files": [], "timing": ["Master"]}
    # The two candidates share a lane, so it takes one of each lane to gain more.
    assert {each["package"] for each in said["together"]["work"]} == {"Sales", "Ledger", "Clicks"}
    assert said["together"]["saving_sec"] == pytest.approx(1500, rel=0.05)


def test_what_if_and_a_plan_come_true(lanes):
    def real(shares):
        steps = (
            Incident("step", night(0), name, None, "throughput", share) for name, share in shares.items()
        )
        return (durations(LANES) - durations(replace(LANES, incidents=(*LANES.incidents, *steps))))[
            -28:
        ].mean()

    said = ask(lanes, "tune", "--what-if", "sales=50%", "--what-if", "Load in Ledger = 90%")
    assert said["saving_sec"] == pytest.approx(real({"Sales": 0.5, "Ledger": 0.9}), rel=0.05)
    plan = ask(lanes, "tune", "--save", "10m")
    shares = {each["package"]: each["share"] for each in plan["plan"]}
    assert (shares.keys(), plan["reaches_target"]) == ({"Sales", "Ledger"}, True)
    assert 600 <= plan["saving_sec"] == pytest.approx(real(shares), rel=0.05)
    assert "Tuning cannot save 2 h 00 min" in lanes.ok("tune", "--save", "2h").out


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("tune --what-if Sale=50%", "Did you mean Sales"),
        ("tune --what-if Sales=half", "like FactSales=50%"),
        ("tune --save 60", "like 60m"),
        ("tune --save 1h --what-if Sales=50%", "Give one of them"),
        ("forecast --phase Nothing", "No batch has the phase Nothing"),
        ("compare --around 2026-13-01", "neither a date"),
    ],
)
def test_a_bad_question_gets_one_error(lanes, arguments, error):
    result = lanes.run(*arguments.split())
    assert result.code and error in result.err


def test_a_short_lane_that_will_overtake_is_seen(lanes):
    said, real = ask(lanes, "forecast", "--months", 9), durations(replace(LANES, nights=400))
    assert [each["month"] for each in said["months"]][::8] == ["2026-05", "2027-01"]
    first, last = said["months"][0], said["months"][-1]
    assert (first["typical_sec"], first["on_time_share"]) == (pytest.approx(3600, rel=0.02), 1)
    assert first["month_end_sec"] > 1.15 * first["typical_sec"]
    assert last["typical_sec"] == pytest.approx(np.median(real[365:396]), rel=0.03)
    assert last["on_time_share"] < 0.5
    assert [(each["package"], each["overtakes"]) for each in said["drivers"]] == [("Clicks", True)]
    assert "will overtake" in lanes.ok("forecast", "--months", 9).out


def test_analyze_stores_the_same_answers_once_and_they_survive_a_move(lanes, monkeypatch):
    (trend,) = findings(lanes, 99, "deadline")
    tune, forecast = ask(lanes, "tune"), ask(lanes, "forecast", "--months", 12)
    assert f"from about {forecast['late_from']}" in trend.Summary
    assert "Load in Clicks" in trend.Summary
    stored = sorted(lanes.rows("Tuning", "AdviceNumber", "PackageName", "SavingSec"))
    assert [row[1:] for row in stored] == [
        (each["package"], each["max_saving_sec"]) for each in tune["candidates"]
    ]
    months = sorted(lanes.rows("Forecasts", "MonthDatekey", "TypicalSec"))
    assert [seconds for _, seconds in months] == [each["typical_sec"] for each in forecast["months"]]

    lanes.ok("move", "--to", f"duckdb:///{lanes.folder}/moved.duckdb")
    moved = Project(lanes.folder, lanes.sources, warehouse="duckdb:///moved.duckdb")
    monkeypatch.setattr(store, "Model", None)
    assert findings(moved, 99, "deadline") == [trend]
    assert sorted(moved.rows("Forecasts", "MonthDatekey", "TypicalSec")) == months


def test_compare_tells_a_change_from_more_rows_and_from_one_odd_night(new_project):
    incidents = (
        Incident("step", night(28), "Stock", "Load", "throughput", 0.8),
        Incident("step", night(28), "Mail", "Load", "rows", 1.5),
        Incident("spike", night(34), "Ledger", "Load", "throughput", 3),
        Incident("step", night(28), "Tax", "Extra", "new", 120),
    )
    rhythm = Rhythm(rows_noise=0.1, weekdays=(1.3, 1, 1, 1, 1, 0.5, 0.5))
    project = loaded(new_project, replace(LANES, nights=35, rhythm=rhythm, incidents=incidents))
    said = ask(project, "compare", "--around", night(28))
    changes = {each["package"]: each for each in said["changes"]}
    assert changes.keys() == {"Stock", "Tax"}
    assert changes["Stock"]["change_share"] == pytest.approx(-0.2, abs=0.05)
    assert changes["Tax"]["before_sec"] == 0
    assert [each["package"] for each in said["by_rows"]] == ["Mail"]

    early = ask(project, "compare", "--around", night(34))
    assert (early["changes"], early["is_sure"], early["unconfirmed"][0]["package"]) == ([], False, "Ledger")
    assert "too early to be sure" in project.ok("compare", "--around", night(34)).out
    assert "nothing to compare" in project.ok("compare", "--around", night(50)).out
    assert "too short to be sure" in project.ok("forecast").out


@pytest.mark.parametrize("has_items", [True, False])
def test_advice_for_a_queue_comes_true(tmp_path, has_items):
    options = ordinary.Options.small(nights=16, tables=24, workers=2, developers=False, renames_package=True)
    options = replace(options, last_date=dt.date(2026, 10, 30))  # the clocks go back during one night
    estate, url = ordinary.OrdinaryEstate(options), f"duckdb:///{tmp_path}/logs.duckdb"
    estate.write(url)
    project = Project(tmp_path, estate.sources(url))
    if not has_items:
        del project.sources["catalog"]["item"], project.sources["audit"]
    project.load()

    def mean(**changes):
        return np.mean(
            [each.duration_sec for each in ordinary.OrdinaryEstate(replace(options, **changes)).nights]
        )

    assert {each["kind"]: each["saving_sec"] for each in ask(project, "tune")["remedies"]} == {
        "idle_wait": pytest.approx(360, abs=120),  # for the feed
        "one_more_worker": pytest.approx(mean() - mean(workers=3), abs=120),
        "longest_first": pytest.approx(mean() - mean(longest_first=True), abs=120),
    }
    assert "before its 06:00 deadline" in ask(project, "forecast")["summary"]
    deployed = ask(project, "compare", "--around", 3)
    assert (deployed["date"], deployed["changes"]) == (str(estate.calendar.renamed), [])


def test_package_files_say_what_timing_cannot(new_project, tmp_path):
    """By timing, Stock could be a next stage that waits for the short lane."""
    loop = Task("Loop", tasks=(Task("Read", 50), Task("Write", 150)), iterations=3)
    packages = package("Sales", 3000, 0), Package("Stock", (loop,)), package("Mail", 2000, 1)
    estate = replace(LANES, nights=10, packages=packages, incidents=())
    project = loaded(new_project, estate)
    assert ask(project, "tune")["candidates"][0]["max_saving_sec"] == pytest.approx(1000, rel=0.1)
    write_packages(estate, tmp_path / "packages")
    project.sources["UK"]["package_files"] = str(tmp_path / "packages")
    project.load()
    said = ask(project, "tune", "--what-if", "Read=0%")
    assert said["candidates"][0]["max_saving_sec"] == pytest.approx(1600, rel=0.1)
    assert said["saving_sec"] == pytest.approx(150, rel=0.1)
    assert "Master" in said["dependencies"]["package_files"]


def test_a_weekly_neighbour_and_an_idle_wait(new_project):
    sundays = [night(n) for n in range(28) if night(n).weekday() == 6]
    slowed = (Incident("spike", day, "Sales", "Load", "throughput", 1.5) for day in sundays)
    wait = Incident("step", night(0), "Stock", None, "waiting", 420)
    chain = Estate(
        nights=28, timezone="UTC", deadline="06:00", packages=LANES.packages[:2], incidents=(*slowed, wait)
    )
    project = loaded(new_project, chain)
    rebuild = replace(chain, phase="Rebuild", system="DBA", deadline=None, start=dt.time(2), incidents=())
    rebuild = replace(rebuild, packages=(package("Indexes", 5000, 0),))
    log = simulate(rebuild).log
    add_log(project, rebuild, log.filter(pc.equal(pc.day_of_week(log["starttime"]), 6)))
    project.load()
    said = ask(project, "tune")
    assert [(each["kind"], each["name"].split()[0], each["saving_sec"]) for each in said["remedies"]] == [
        ("move_neighbour", "Rebuild", pytest.approx(1500, rel=0.15)),
        ("idle_wait", "Stock", pytest.approx(420, abs=5)),
    ]
    assert "one thing at a time" in said["summary"]
    assert "fits its window. " in ask(project, "forecast")["summary"]


@pytest.mark.parametrize("failures", [3, 2])
def test_failures_only_or_one_night_get_a_plain_statement(new_project, failures):
    planted = tuple(Mishap("failed", night(n), then="nothing") for n in range(failures))
    project = loaded(new_project, Estate(nights=3, start=dt.time(3), failures=Failures(planted=planted)))
    expected = {
        "tune": "first guess",
        "forecast": "too short to show growth",
        "compare": "nothing to compare",
    }
    for command, words in expected.items():
        arguments = (command, "--around", night(1)) if command == "compare" else (command,)
        assert ("nothing to plan from" if failures == 3 else words) in ask(project, *arguments)["summary"]
        assert project.ok(*arguments).out


def test_every_kind_of_warehouse_gives_the_same_plans(engine, new_database, new_project):
    """With no deadline, so that the batch has to be chosen."""
    estate = replace(LANES, nights=8, deadline=None, rhythm=Rhythm(0, 0, 0), incidents=())
    project = loaded(new_project, estate, warehouse=new_database(engine))
    project.ok("analyze")
    assert dict(project.rows("Tuning", "PackageName", "SavingSec")) == dict.fromkeys(
        ("Sales", "Stock"), pytest.approx(300, abs=5)
    )
    assert [seconds for (seconds,) in project.rows("Forecasts", "TypicalSec")] == [
        pytest.approx(3600, abs=10)
    ] * 12
    assert ask(project, "compare", "--around", night(6))["change_share"] == pytest.approx(0, abs=0.005)
    assert "Its log has no versions" in project.run("compare", "--around", "7").err
