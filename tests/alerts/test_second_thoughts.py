"""What is stored and told when the past changes: rows come late or are corrected, and settings and sources change."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from support.team import at

DISPROVED = "Later rows disprove this"


class RunTable:
    """A second log beside the team's, whose rows can come in any order and change in place."""

    def __init__(self, path):
        self.path = path
        self.settings = {
            "kind": "run_log",
            "url": f"sqlite:///{path}",
            "timezone": "UTC",
            "columns": {"status": "Status"},
        }
        self.execute(
            "CREATE TABLE DWLog (LogId INTEGER PRIMARY KEY, PackageName TEXT, PackageStartDate DATETIME,"
            " PackageEndDate DATETIME, DestinationRows INT, Status TEXT)"
        )

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute(statement, values)

    def ran(self, name, start, minutes, rows=5000):
        end = minutes and str(start + timedelta(minutes=minutes))
        self.execute("INSERT INTO DWLog VALUES (NULL, ?, ?, ?, ?, NULL)", name, str(start), end, rows)

    def correct(self, start, change):
        self.execute(f"UPDATE DWLog SET {change} WHERE PackageStartDate = ?", str(start))


@pytest.fixture
def table(team, tmp_path):
    """The team's own log goes on calmly."""
    for night in range(30):
        team.ran("Other", at(night, "22:00"), 5)
    table = RunTable(tmp_path / "audit.db")
    team.project.settings["sources"]["audit"] = table.settings
    return table


def test_a_run_that_is_marked_as_failed_days_later_is_told(team, table):
    for night in range(16):
        table.ran("Load", at(night, "01:00"), 30)
    team.alerts(at(15, "07:00"))
    table.correct(at(11, "01:00"), "Status = 'Failed'")
    assert team.alerts(at(15, "08:00")) == [("failure", "Load (audit) had a failure")]


def test_late_and_corrected_rows_take_back_what_they_disprove(team, table):
    for night in (*range(14), *range(15, 25)):
        table.ran("Load", at(night, "01:00"), 30, 0 if night == 18 else 5000)
    team.alerts(at(24, "07:00"))
    assert sorted(team.told("--all", keys=("kind",))) == [("Load", "missing"), ("Load", "volume")]
    table.ran("Load", at(14, "01:00"), 30)
    table.correct(at(18, "01:00"), "DestinationRows = 5000")
    assert team.alerts(at(24, "08:00")) == []
    assert [each["summary"].partition(":")[0] for each in team.findings("--all")] == [DISPROVED] * 2


def test_a_start_that_really_was_late_stays_on_record(team, table):
    for night in range(14):
        table.ran("Load", at(night, "01:00"), 30)
    assert team.alerts(at(14, "07:00")) == [("failure", "Load (audit) did not start")]
    for night in range(14, 20):
        table.ran("Load", at(night, "09:00" if night == 14 else "01:00"), 30)
    team.alerts(at(19, "07:00"))
    table.correct(at(14, "09:00"), "DestinationRows = 5001")
    team.alerts(at(19, "08:00"))
    (missing,) = team.findings("--all")
    assert missing["summary"].startswith("Load (audit) did not start")


@pytest.mark.parametrize(
    ("wrong", "right", "alarm", "recovery"),
    [
        ("DestinationRows = 0", "DestinationRows = 5000", "loaded no rows", "loads rows again"),
        ("Status = 'Failed'", "Status = 'Done'", "had a failure", "has succeeded again"),
    ],
)
def test_each_correction_of_a_row_is_told(team, table, wrong, right, alarm, recovery):
    for night in range(15):
        table.ran("Load", at(night, "01:00"), 30)
    table.correct(at(14, "01:00"), wrong)
    assert team.alerts(at(14, "07:00")) == [("failure", f"Load (audit) {alarm}")]
    first = team.findings()
    table.correct(at(14, "01:00"), right)
    assert team.alerts(at(14, "08:00")) == [("success", f"Load (audit) {recovery}")]
    assert DISPROVED in team.messages[0]["message"]
    table.correct(at(14, "01:00"), wrong)
    assert team.alerts(at(14, "09:00")) == [("failure", f"Load (audit) {alarm}")]
    assert team.findings() == first


def test_a_recovery_that_is_taken_back_is_told(team, table):
    for night in range(15):
        table.ran("Load", at(night, "01:00"), 30, 0 if night == 14 else 5000)
    team.alerts(at(14, "07:00"))
    table.ran("Load", at(14, "09:00"), 30)
    assert team.alerts(at(14, "10:00")) == [("success", "Load (audit) loads rows again")]
    table.correct(at(14, "09:00"), "DestinationRows = 0")
    assert team.alerts(at(14, "11:00")) == [("failure", "Load (audit) loaded no rows")]


@pytest.mark.parametrize("start", ["00:55", "01:20"])
def test_a_start_that_is_overwritten_makes_no_second_run(team, table, start):
    for night in range(15):
        table.ran("Load", at(night, "01:00"), None if night == 14 else 30)
    team.alerts(at(14, "01:05"))
    begun = at(14, start)
    table.correct(
        at(14, "01:00"), f"PackageStartDate = '{begun}', PackageEndDate = '{begun + timedelta(minutes=30)}'"
    )
    assert team.alerts(at(14, "07:00")) == []
    assert "lost" not in team.project.ok("status", "--strict").out
    table.ran("Load", at(15, "01:00"), 30)
    assert team.alerts(at(15, "07:00")) == []
    assert team.findings("--all") == []


def test_a_crash_is_told_though_the_next_night_takes_its_id(team, table):
    for night in range(15):
        table.ran("Load", at(night, "01:00"), None if night == 14 else 30)
    team.alerts(at(14, "01:05"))
    table.execute("DELETE FROM DWLog WHERE PackageEndDate IS NULL")
    table.ran("Load", at(15, "01:00"), 30)
    assert team.alerts(at(15, "07:00")) == [("failure", "Load (audit) had a failure")]


def test_a_backfill_hides_nothing_that_happened_since_the_last_analysis(team):
    for night in range(21):
        team.ran("Load", at(night, "01:00"), 30, error="Disk full" if night in (3, 16) else None)
    team.source["since"] = at(10).date()
    team.alerts(at(14, "07:00"))
    team.load(at(20, "07:00"))
    team.project.ok("backfill", "--from", at(0).date(), "--to", at(9).date())
    assert team.alerts() == [("failure", "Load (log) had a failure")]
    assert "2026-04-22" in team.messages[0]["message"]


def test_a_changed_setting_swallows_no_recovery(team):
    for night in range(15):
        team.ran("Load", at(night, "08:00" if night == 14 else "01:00"), 30)
    assert team.alerts(at(14, "07:00")) == [("failure", "Load (log) did not start")]
    team.project.settings["notice"] = "15m"
    assert team.alerts(at(14, "09:00")) == [("success", "Load (log) has started again")]


def test_a_changed_setting_tells_nothing_of_what_is_long_over(team):
    for night in range(25):
        error = "Disk full" if night in (14, 15) else None
        team.ran("Load", at(night, "01:00"), 90 if night == 10 else 30, error=error)
    for night in (14, 15, 16, 24):
        team.alerts(at(night, "07:00"))
    team.project.settings["notice"] = "2m"
    assert team.alerts(at(24, "08:00")) == []


def test_a_step_ends_on_its_last_slow_night(team):
    for night in range(30):
        team.ran("Merge", at(night, "01:00"), 60 if 15 <= night < 26 else 30)
    told = [team.alerts(at(night, "07:00")) for night in (10, 25, 26, 27, 28)]
    assert told[-1] == [("success", "Merge (log) is back to its usual time")]
    (step,) = team.findings("--all")
    assert "from 2026-04-21 to 2026-05-01" in step["summary"]


def test_a_step_keeps_its_id_when_its_work_is_renamed(team):
    for night in range(32):
        team.ran("Merge" if night < 30 else "Upsert", at(night, "01:00"), 60 if night >= 20 else 30)
    team.alerts(at(29, "07:00"))
    (step,) = team.findings()
    team.source["renamed"] = {"Merge": "Upsert"}
    assert team.alerts(at(31, "07:00")) == []
    assert [each["id"] for each in team.findings("--all")] == [step["id"]]


@pytest.mark.parametrize(("late", "kinds"), [("Middle", ["dropped"]), ("Last", ["deadline", "stuck"])])
def test_a_row_that_comes_late_clears_its_batch(team, table, late, kinds):
    starts = {"First": "01:00", "Middle": "01:21", "Last": "01:42"}
    for night in range(15):
        for name, start in starts.items():
            if (night, name) != (14, late):
                table.ran(name, at(night, start), 20)
    table.settings["batches"] = [{"phase": "DW", "first": "First", "last": "Last", "deadline": "04:00"}]
    assert len(team.alerts(at(14, "07:00"))) == 1
    table.ran(late, at(14, starts[late]), 20)
    assert [kind for kind, _ in team.alerts(at(14, "08:00"))] == ["success"]
    assert sorted(each["kind"] for each in team.findings("--all") if DISPROVED in each["summary"]) == kinds


def test_a_late_night_stays_acknowledged_when_its_phase_is_renamed(team):
    for night in range(6):
        team.ran("Load", at(night, "03:50" if night == 5 else "01:00"), 30)
    team.source["batches"] = [{"phase": "DW", "first": "Load", "last": "Load", "deadline": "04:00"}]
    team.alerts(at(5, "07:00"))
    team.project.ok("ack", team.findings()[0]["id"])
    team.source["batches"][0]["phase"] = "Warehouse"
    assert team.alerts(at(5, "08:00")) == []
    assert team.told("--all") == [("Warehouse", "deadline", "critical", "acknowledged")]


def test_a_success_with_no_rows_is_no_good_news(team):
    for night in range(17):
        error = "Disk full" if night == 14 else None
        team.ran("Load", at(night, "01:00"), 30, 0 if night == 15 else 5000, error)
    team.alerts(at(14, "07:00"))
    assert team.alerts(at(15, "07:00")) == [("failure", "Load (log) loaded no rows")]
    assert team.alerts(at(16, "07:00")) == [("success", "Load (log) has succeeded again")]


def test_what_got_worse_and_recovered_between_analyses_is_told_as_both(team):
    for night in range(17):
        team.ran("Load", at(night, "01:00"), 30, 0 if night in (14, 15) else 5000)
    team.alerts(at(14, "07:00"))
    team.alerts(at(16, "07:00"))
    assert [each["type"] for each in team.messages] == ["failure", "success"]
    assert team.alerts() == []


def test_a_second_slow_night_much_like_the_first_is_no_news(team):
    """Their costs lie on either side of three times ``notice``."""
    for night in range(17):
        team.ran("Load", at(night, "01:00"), {14: 59, 15: 61, 16: 130}.get(night, 30), noise=0)
    told = [len(team.alerts(at(night, "07:00"))) for night in (14, 15, 16)]
    assert told == [1, 0, 1]


def test_a_spell_keeps_its_id_when_its_first_night_is_corrected(team, table):
    for night in range(16):
        table.ran("Load", at(night, "01:00"), 30, 0 if night >= 14 else 5000)
    team.alerts(at(15, "07:00"))
    table.correct(at(14, "01:00"), "DestinationRows = 5000")
    assert team.alerts(at(15, "08:00")) == []
    table.ran("Load", at(16, "01:00"), 30, 0)
    assert team.alerts(at(16, "07:00")) == [("failure", "Load (audit) loaded no rows")]
    assert len(team.findings("--all")) == 1


def test_a_package_with_no_end_in_a_batch_that_succeeded_is_told_that_morning(team, table):
    def run(night):
        for name, start in {"First": "01:00", "Middle": "01:21", "Last": "01:42"}.items():
            table.ran(name, at(night, start), None if (night, name) == (9, "Middle") else 20)

    table.settings["batches"] = [{"phase": "DW", "first": "First", "last": "Last"}]
    for night in range(10):
        run(night)
    assert team.alerts(at(9, "07:00")) == [("failure", "DW (audit) had a failure")]
    assert team.marked() == {"DW"}
    run(10)
    assert team.alerts(at(10, "07:00")) == [("success", "DW (audit) has succeeded again")]
    assert DISPROVED not in team.messages[0]["message"]
