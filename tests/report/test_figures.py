"""The embedded figures are the warehouse's, and the page says what it left out."""

import json
from collections import defaultdict
from datetime import date
from math import ceil
from statistics import mean

import pytest

from etl_audit.report import limits
from etl_audit.report.write import render_of
from support.reports import LAST, NIGHTS, QUOTED, SPIKE, day_number, facts_of, tables_of

FACTS = {"batch": "ETLPhaseBatches", "package": "PackageBatches", "task": "ETLTaskBatches"}


def day_of(datekey):
    return day_number(date(datekey // 10000, datekey // 100 % 100, datekey % 100))


def series_named(tables, name):
    return next(each["number"] for each in tables["series"] if each["name"] == name)


@pytest.mark.parametrize("level", FACTS)
def test_days_and_months_are_the_averages_of_succeeded_runs(reported, level):
    tables = tables_of(reported.page)
    numbers = {int(each["key"], 16): each["number"] for each in tables["series"]}
    for name, first_day in ((f"{level}_days", lambda key: key), ("months", lambda key: key // 100 * 100 + 1)):
        runs = defaultdict(list)
        for run in reported.rows(FACTS[level]):
            runs[numbers[run["SeriesKey"]], day_of(first_day(run["LoadDatekey"]))].append(run)
        of_level = {series for series, _ in runs}
        shown = {(row["series"], row["day"]): row for row in tables[name] if row["series"] in of_level}
        assert shown.keys() == runs.keys()
        for point, own in runs.items():
            good = [run["DurationSec"] for run in own if run["Status"] == "Succeeded"]
            assert (shown[point]["runs"], shown[point]["failed"]) == (len(own), len(own) - len(good))
            if name == "months" and len(good) >= 3:
                tenth = ceil(len(good) / 10)
                good = sorted(good)[tenth:-tenth]
            assert shown[point]["average"] == (pytest.approx(mean(good), abs=0.001) if good else None)


def test_a_batch_has_the_causes_that_why_gives(reported):
    tables = tables_of(reported.page)
    why = json.loads(reported.ok("why", "--system", "UK", "--date", SPIKE, "--json").out)
    (batch,) = [
        each
        for each in tables["batches"]
        if each["slow"] and each["day"] == day_number(SPIKE) and each["allowed"]
    ]
    cause, rest = [each for each in tables["delays"] if each["batch"] == batch["number"]]
    assert (batch["sec"], batch["usual"]) == pytest.approx((why["duration_sec"], why["baseline_sec"]), abs=1)
    assert (cause["cause"], cause["series"]) == ("rows", series_named(tables, "DFT-Trades"))
    assert (cause["extra"], rest["extra"]) == pytest.approx(
        (why["causes"][0]["extra_sec"], why["rest_sec"]), abs=1
    )


def test_only_a_package_that_mostly_runs_others_counts_as_a_master(reported):
    assert [
        each["name"]
        for each in tables_of(reported.page)["series"]
        if each["runsOthers"] and each["level"] == "Package"
    ] == ["Master"]


def test_a_small_estate_is_whole(reported):
    assert facts_of(reported.page)["notes"] == []
    assert {run["batch"] for run in tables_of(reported.page)["runs"]} == set(range(2 * NIGHTS))


def test_past_the_limits_what_matters_stays_and_the_rest_is_named(reported, monkeypatch):
    small = {"DAY_ROWS": 300, "TASK_RUNS": 100, "COMPONENT_ROWS": 100, "BATCHES": 150}
    for name, limit in small.items():
        monkeypatch.setattr(limits, name, limit)
    page = render_of(reported.config)
    tables, notes = tables_of(page), " ".join(facts_of(page)["notes"])
    for said in (
        "Task runs before 2026-03-01 are averaged",
        "Batches before 2026-01-26",
        "Component times before",
    ):
        assert said in notes
    assert tables["months"] == tables_of(reported.page)["months"]

    def first_day(name):
        return min(row["day"] for row in tables["task_days"] if row["series"] == series_named(tables, name))

    assert first_day("SQL-Open") == day_number(date(2026, 3, 1))
    assert first_day("DFT-Ledger") == day_number(date(2026, 1, 1))  # it has a step

    assert {run["batch"] for run in tables["runs"]} == set(range(150))
    tasks = [run for run in tables["runs"] if tables["series"][run["series"]]["level"] == "Task"]
    drawn = [tables["batches"][number] for number in {run["batch"] for run in tasks}]
    assert not any(batch["lacksTasks"] for batch in drawn)
    assert f"The timelines of {150 - len(drawn)} earlier batches have packages, but no tasks" in notes
    assert len(tasks) <= 100
    assert [batch["day"] for batch in drawn].count(day_number(LAST)) == 2
    assert day_number(SPIKE) in [batch["day"] for batch in drawn]


def test_an_error_is_listed_once_at_its_task(reported):
    tables = tables_of(reported.page)
    (error,) = tables["errors"]
    task = tables["series"][error["series"]]
    assert (tables["series"][task["parent"]]["name"], task["name"]) == (QUOTED, "DFT-Ledger")
