"""Which nights are findings, and how much each matters, with no tuning."""

from datetime import timedelta

import numpy as np
import pytest

from etl_audit.warehouse.tables.loading import loads
from support.team import FIRST, Team, at

LAST = 44


def nightly(team, name, lengths, time="01:00", **values):
    for night, minutes in enumerate(lengths):
        team.ran(name, at(night, time), minutes, **values)


def test_wrong_volumes_and_dropped_work(team):
    last_night = {"Empty": 0, "Double": 2, "Few": 0.2, "Seldom": 0, "Weekdays": 0}
    for night in range(LAST + 1):
        moment = team.ran("First", at(night, "01:00"), 1)
        for name, factor in last_night.items():
            rows = 2_000_000 * (factor if night == LAST else 1)
            rows *= not ((name == "Seldom" and night % 5 == 1) or (name == "Weekdays" and night % 7 >= 5))
            moment = team.ran(name, moment, 1, rows)
        absences = {
            "Gone": night > LAST - 10,
            "Weekly": night % 7 != 3,
            "Now and then": night % 3 == LAST % 3,
        }
        for name in (name for name, is_absent in absences.items() if not is_absent):
            moment = team.ran(name, moment, 1, 500)
        team.ran("Last", moment, 1)
    team.source["batches"] = [{"phase": "Night", "first": "First", "last": "Last"}]
    assert team.alerts(at(LAST, "07:00")) == [("failure", "Night (log) loaded no rows")]
    assert team.told("--all", keys=("kind", "severity", "cause")) == [
        ("Double", "volume", "warning", "more"),
        ("Empty", "volume", "critical", "empty"),
        ("Few", "volume", "warning", "fewer"),
        ("Gone", "dropped", "warning", None),
        ("Weekdays", "volume", "critical", "empty"),
    ]


def test_severity_goes_by_what_it_cost(team):
    random = np.random.default_rng(3)
    nightly(team, "Costly", [30] * LAST + [60])
    nightly(team, "Cheap", [3] * LAST + [9], "00:30")
    nightly(team, "Relaxed", [30] * LAST + [60], "04:30")
    nightly(team, "DatabaseBackup - FULL", [60] * LAST + [150], "13:00")
    nightly(team, "Mended", [60] * (LAST - 7) + [25] * 8, "03:00")
    for night in sorted({*range(LAST + 1)} - {30, 35}):
        for minute in random.integers(6 * 60, 17 * 60, random.integers(1, 4)).tolist():
            team.ran(
                "By hand", at(night) + timedelta(minutes=minute), 5, error="Typo" if night == LAST else None
            )
    team.source["batches"] = [
        {"first": name, "last": name, "members": [name], **({"notice": "1h"} if name == "Relaxed" else {})}
        for name in ("Costly", "Relaxed", "Cheap", "Mended")
    ]
    assert team.alerts(at(LAST, "17:30")) == [("warning", "Costly (log) was slow")]
    assert team.told("--all", keys=("kind", "severity")) == [
        ("By hand", "failure", "info"),
        ("Cheap", "spike", "info"),
        ("Costly", "spike", "warning"),
        ("DatabaseBackup - FULL", "spike", "info"),
        ("Mended", "faster", "info"),
        ("Relaxed", "spike", "info"),
    ]
    assert team.marked() == {"Costly"}


def test_holidays_quarter_ends_and_the_clock_change(tmp_path, monkeypatch, webhook):
    team = Team(tmp_path, monkeypatch, webhook, "Europe/London")
    closed = {"12-25", "12-26", "01-01", "04-03"}
    heavy = {"12-27": 3, "01-02": 2, "04-04": 2, "09-30": 1.9, "12-31": 1.9, "03-31": 1.9}
    for night in range(-200, 0):
        day = f"{at(night):%m-%d}"
        if day not in closed:
            team.ran("Load", at(night, "03:00"), 60 * heavy.get(day, 1), 10**6 * heavy.get(day, 1))
    for quarter in range(-20 * 96, 0):
        start = FIRST + timedelta(minutes=15 * quarter)
        if f"{start:%m-%d %H}" != "03-29 01":
            team.ran("Poll", start, 0.3)
    team.alerts(at(-1, "23:50"))
    assert {each["kind"] for each in team.findings("--all")} == {"missing", "spike", "volume"}
    team.project.settings["holidays"] = ["gb-eng"]
    team.alerts()
    assert team.findings("--all") == []


def test_each_creep_keeps_its_row_its_id_and_figures_that_it_had(team):
    starts = {f"Grows{number}": 20 + 25 * number for number in range(7)}
    for night in range(262):
        moment = team.ran("First", at(night, "01:00"), 1)
        for name, start in starts.items():
            moment = team.ran(name, moment, 10 * (1 + np.clip((night - start) / 80, 0, 1)), noise=0.08)
        team.ran("Last", moment, 1)
        team.ran("New server", at(night, "09:00"), (150 + 0.7 * night) * (0.75 if night >= 190 else 1))
    team.source["batches"] = [{"phase": "Night", "first": "First", "last": "Last"}]
    seen = []
    for night in (255, 258, 261):
        team.alerts(at(night, "17:00"))
        seen.append({each["package"]: each for each in team.findings() if each["kind"] == "creep"})
    assert seen[0].keys() - {None} == {*starts, "New server"}
    assert len({frozenset((name, each["id"]) for name, each in found.items()) for found in seen}) == 1
    had = {
        seconds
        for name, seconds in team.project.rows("PackageBatches", "PackageName", "DurationSec")
        if name == "New server"
    }
    assert {seen[-1]["New server"]["baseline_sec"], seen[-1]["New server"]["observed_sec"]} <= had
    assert seen[-1]["New server"]["observed_sec"] == pytest.approx((150 + 0.7 * 261) * 0.75 * 60, rel=0.05)


def test_a_clear_step_is_found_in_a_short_history(team):
    for number in range(12):
        nightly(team, f"Job{number}", [65] * (6, 8, 15)[number % 3] + [89] * 30, f"{number}:30", noise=0.08)
    team.alerts(at(35, "17:00"))
    assert [each["kind"] for each in team.findings()] == ["step"] * 12


def test_status_is_never_green_for_what_is_late_hung_killed_or_stale(team):
    for name in ("Late", "Hung", "Absent", "Fine"):
        lengths = {"Late": [200, 200, 200, 400], "Hung": [20, 20, 20, 400], "Absent": [20] * 3}
        nightly(team, name, lengths.get(name, [20] * 4), noise=0)
    for night in range(-300, -2):
        team.ran(f"Import {at(night):%Y%m%d}", at(night, "20:00"), 1)
    team.source["batches"] = [
        {"first": name, "last": name, "members": [name], "deadline": "05:00"} for name in ("Late", "Absent")
    ]
    team.source["batches"].append({"first": "Hung", "last": "Hung", "members": ["Hung"]})
    team.load(at(3, "05:52"))
    assert team.marked() == {"Late", "Hung", "Absent"}
    assert "Import" not in team.project.ok("status").out

    team.set_clock(at(5, "10:00"))
    assert "log" in team.marked()
    team.set_clock(at(3, "05:55"))
    with team.project.config.open_warehouse() as warehouse, warehouse.session() as session:
        session.execute(loads.update().values(Outcome="Running"))
        session.commit()
    assert "log" in team.marked()
    team.project.ok("backfill", "--from", "2026-01-01", "--to", "2026-01-05")
    assert "log" in team.marked()


def test_what_stays_wrong_stays_open(team):
    for night in range(LAST + 1):
        is_late = night > LAST - 12
        team.ran("Nearly empty", at(night, "01:00"), 5, 12 if is_late else 2_000_000)
        team.ran("Does nothing", at(night, "02:00"), 0.02 if is_late else 45)
        team.ran("Relapses", at(night, "03:00"), 60 if 12 <= night < 30 or night >= 36 else 30)
        for time in ("05:00",) if night > LAST - 4 else ("05:00", "13:00"):
            team.ran("Twice a day", at(night, time), 5)
        if night % 7 == 0:
            start = at(night, f"0{night * 3 % 5 + 1}:20")
            team.ran("Weekly", start, 5, error="Login failed" if night == 42 else None)
        if night < LAST - 1:
            team.ran("Plant Maintenance mart", at(night, "07:00"), 5)
        team.ran("After a holiday", at(night, "08:00"), 5, 0 if night == LAST else 1_000_000)
        team.ran("A day behind", at(night, "09:00"), 5, 0 if night % 7 in (6, 0) or night == LAST else 10**6)
    team.project.settings["holidays"] = f"{at(43):%Y-%m-%d}"
    team.alerts(at(LAST, "17:00"))
    assert [each for each in team.told(keys=("kind", "severity")) if each[2] != "info"] == [
        ("After a holiday", "volume", "critical"),
        ("Does nothing", "volume", "warning"),
        ("Nearly empty", "volume", "warning"),
        ("Plant Maintenance mart", "missing", "critical"),
        ("Relapses", "step", "warning"),
        ("Twice a day", "missing", "critical"),
        ("Weekly", "failure", "critical"),
    ]


def test_a_heavy_tail_is_expected_and_more_than_that_is_not(team):
    random = np.random.default_rng(2)
    for number in range(6):
        tail = np.where(random.random(LAST) < 1 / 20, random.uniform(1.6, 3, LAST), 1)
        nightly(
            team, f"Job{number}", [*(30 * tail), (75, 150)[number] if number < 2 else 30], f"{3 * number}:00"
        )
    team.alerts(at(LAST, "17:00"))
    assert [each for each in team.told("--all", keys=("severity",)) if each[1] != "info"] == [
        ("Job1", "warning")
    ]


def test_a_table_that_is_often_empty_is_told_once_it_stays_empty(team):
    for night in range(40):
        for name, is_empty in {"Stays": night >= 35, "Comes back": night in (35, 36)}.items():
            rows = 0 if is_empty or night in (10, 14, 18, 27) else 10_000
            team.ran(name, at(night, "01:00"), 5, rows)
    assert team.alerts(at(34, "07:00")) == []
    assert team.alerts(at(36, "07:00")) == []
    assert team.alerts(at(38, "07:00")) == [("failure", "Stays (log) loaded no rows")]


def test_two_empty_loads_in_a_short_history_are_no_habit(team):
    for night in range(20):
        team.ran("Load", at(night, "01:00"), 5, 0 if night in (9, 13, 19) else 10_000)
    assert team.alerts(at(18, "07:00")) == []
    assert team.alerts(at(19, "07:00")) == [("failure", "Load (log) loaded no rows")]


def test_a_peak_on_the_same_date_of_each_month_is_learned(team):
    for night in range(101):  # up to 15 July
        usual = 3 if at(night).day == 15 else 1
        for name, factor in {"Payroll": usual, "Worse": 9 if night == 100 else usual}.items():
            team.ran(name, at(night, "01:00"), 30 * factor, 10_000 * factor)
    team.load(at(100, "12:00"))
    assert team.marked() == {"Worse"}
    team.alerts()
    assert [each[:2] for each in team.told()] == [("Worse", "spike"), ("Worse", "volume")]


def test_work_in_a_young_log_is_not_taken_for_a_trial_beside_an_older_log(
    team, tmp_path, monkeypatch, webhook
):
    nightly(team, "Load", [30] * 22)
    (tmp_path / "young").mkdir()
    young = Team(tmp_path / "young", monkeypatch, webhook)
    young.ran("Copy", at(21, "14:07"), 30, error="Disk full")
    young.load(at(21, "16:00"))
    team.project.sources["young"] = young.source
    assert team.alerts(at(21, "16:00")) == [("failure", "Copy (young) had a failure")]


def test_status_is_not_green_once_analyze_has_stopped_running(team):
    nightly(team, "Load", [30] * 5)
    team.alerts(at(2, "07:00"))
    team.load(at(3, "07:00"))
    assert team.marked() == set()
    team.load(at(4, "07:00"))
    assert team.marked() == {"log"}
    assert "last 2 load dates have not been analyzed" in team.project.ok("status").out
    team.alerts()
    assert team.marked() == set()
