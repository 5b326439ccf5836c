"""Batches on which a plain replay or a straight line gives a confident, wrong answer. Each is a run table."""

import datetime as dt
import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from support.nights import night
from support.project import Project

LAST = 199


class Night:
    """Times are minutes from midnight. ``ago`` is 0 on the last night."""

    def __init__(self, number):
        self.date, self.ago, self.rows = night(number), LAST - number, []
        self.random = np.random.default_rng(number)

    def run(self, name, start, minutes, item=None, status="Succeeded"):
        return self.until(name, start, start + minutes * self.random.lognormal(0, 0.04), item, status)

    def until(self, name, start, end, item=None, status="Succeeded"):
        midnight = dt.datetime.combine(self.date, dt.time())
        times = (str(midnight + dt.timedelta(seconds=round(each * 60))) for each in (start, end))
        self.rows.append((name, item, *times, status))
        return end


def feed(tonight, start):
    """The file comes at 03:00. Nothing in the name of Bank says that it waits, and Extract will outlast it."""
    extracted = tonight.run("Extract", start, 90 - 0.3 * tonight.ago)
    arrived = tonight.until("Bank", extracted, max(extracted, tonight.random.normal(180, 1)))
    return tonight.run("Load", arrived, 40)


def more_tables(tonight, start):
    for number in range(24 - tonight.ago // 14):
        start = tonight.run("Copy", start, 4, item=f"T{number}")
    return start


def compound(tonight, start):
    return tonight.run("Merge", start, 60 * 1.1 ** (-tonight.ago / 30.4))


def fresh_fix(tonight, start):
    return tonight.run("Small", tonight.run("Big", start, 20 if tonight.ago < 4 else 90), 30)


def flaky(tonight, start):
    has_failed = tonight.ago < 28 and tonight.ago % 2
    end = tonight.run("Merge", start, 60, status="Failed" if has_failed else "Succeeded")
    return None if has_failed else end


def month_close(tonight, start):
    end = tonight.run("Ledger", start, 60)
    return tonight.run("Close", end, 180) if (tonight.date + dt.timedelta(1)).day == 1 else end


def graph(tonight, start):
    """Three workers take the first package whose forerunner has ended. The longest cannot go first."""
    minutes = (10, 10, 10, 4, 5, 6, 7, 4, 5, 6, 7, 4, 5, 6, 30, 3, 3, 3, 3, 3, 3)
    needs, ends, free = {3: 0, 4: 1, 5: 2, 9: 6, 14: 10}, {}, [start] * 3
    while len(ends) < len(minutes):
        now = free.pop(free.index(min(free)))
        left = (n for n in range(len(minutes)) if n not in ends)
        ready = next(n for n in left if n not in needs or ends.get(needs[n], np.inf) <= now)
        ends[ready] = tonight.run(f"P{ready}", now, minutes[ready] * tonight.random.lognormal(0, 0.1))
        free.append(ends[ready])
    return max(free)


NIGHTS = {feed: 100, more_tables: 200, compound: 200, fresh_fix: 30, flaky: 70, month_close: 70, graph: 20}


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    project, rows, batches = Project(tmp_path_factory.mktemp("traps"), {}), [], []
    for play, count in NIGHTS.items():
        name = play.__name__
        for tonight in map(Night, range(LAST + 1 - count, LAST + 1)):
            if end := play(tonight, tonight.until("First", 60, 60.1)):
                tonight.until("Last", end, end + 0.1)
            rows += [(f"{name}.{package}", *rest) for package, *rest in tonight.rows]
        edges = {"first": f"{name}.First", "last": f"{name}.Last", "members": [f"{name}.*"]}
        batches.append({"phase": name, "deadline": "04:00", **edges})
    with closing(sqlite3.connect(project.folder / "log.db")) as log, log:
        log.execute("CREATE TABLE runs (PackageName, Item, StartTime, EndTime, Status)")
        log.executemany("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", rows)
    columns = {"start": "StartTime", "end": "EndTime", "status": "Status", "item": "Item"}
    source = {"kind": "run_log", "url": "sqlite:///log.db", "table": "runs", "timezone": "UTC"}
    project.sources["log"] = source | {"columns": columns, "batches": batches}
    project.load()
    return project


def ask(project, play, *arguments):
    return json.loads(project.ok(*arguments, "--phase", play.__name__, "--json").out)


def test_work_before_a_wait_for_a_file_gains_nothing(traps):
    said = ask(traps, feed, "tune", "--what-if", "feed.Extract=50%")
    assert said["saving_sec"] == pytest.approx(0, abs=1)
    assert said["candidates"][0]["package"] == "feed.Load"
    assert [(each["kind"], each["name"]) for each in said["remedies"]] == [("idle_wait", "feed.Bank")]
    assert "a minute saved" not in said["summary"]
    months = ask(traps, feed, "forecast")["months"]
    assert [months[n]["typical_sec"] / 60 for n in (0, -1)] == pytest.approx([160, 184], rel=0.04)


@pytest.mark.parametrize(("play", "minutes"), [(more_tables, 146), (compound, 106)])
def test_growth_that_is_no_straight_line_through_a_task(traps, play, minutes):
    assert ask(traps, play, "forecast")["months"][-1]["typical_sec"] / 60 == pytest.approx(minutes, rel=0.06)


def test_a_fix_counts_after_four_nights(traps):
    said = ask(traps, fresh_fix, "tune")
    assert said["candidates"][0]["package"] == "fresh_fix.Small"
    assert (said["usual_sec"], said["nights"]) == (pytest.approx(3000, rel=0.05), 4)


def test_tiny_holiday_loads_are_no_fix(traps, monkeypatch):
    monkeypatch.setitem(traps.settings, "holidays", [night(LAST - ago) for ago in (0, 3)])
    said = ask(traps, fresh_fix, "tune")
    assert said["candidates"][0]["package"] == "fresh_fix.Big"
    assert said["usual_sec"] == pytest.approx(7200, rel=0.05)


def test_failures_since_a_release_are_not_averaged_away(traps):
    said = ask(traps, flaky, "forecast")
    assert said["months"][0]["on_time_share"] == pytest.approx(0.5, abs=0.08)
    assert "fits its window when it succeeds" in said["summary"]
    compared = ask(traps, flaky, "compare", "--around", night(LAST - 27))
    assert "14 nights with a failure since, against 0 of 28" in compared["summary"]


def test_late_month_ends_are_in_the_answer(traps):
    assert "typically late on month ends" in ask(traps, month_close, "forecast")["summary"]
    refused = traps.run("tune", "--phase", "month_close", "--what-if", "month_close.Close=50%")
    assert "ran on 1 of the last 28 nights" in refused.err


def test_packages_that_wait_for_each_other_are_no_free_queue(traps):
    assert "longest_first" not in [each["kind"] for each in ask(traps, graph, "tune")["remedies"]]
