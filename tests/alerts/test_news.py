"""What is told, how often and to whom, as load follows load."""

from datetime import timedelta

from support.team import at

DEADLOCK = "Transaction (Process ID {}) was deadlocked on lock resources with another process."


def every(team, name, minutes, first, last, error=lambda start: None):
    for number in range((last - first) // timedelta(minutes=minutes)):
        start = first + timedelta(minutes=minutes * number)
        team.ran(name, start, 0.5, error=error(start))


def test_a_failure_is_told_when_it_becomes_known_and_its_recovery_once(team):
    """The later job has begun the next load date, and a stray clock has begun a far later one."""
    for night in range(12):
        team.ran("Evening", at(night, "17:00"), 120, error="Disk full" if night == 10 else None, noise=0)
        team.ran("Later", at(night, "18:15"), 5)
    assert team.alerts(at(10, "18:30")) == []
    assert team.alerts(at(10, "19:10")) == [("failure", "Evening (log) had a failure")]
    assert 'failed on 2026-04-16 at 19:00. It failed with "Disk full".' in team.messages[0]["message"]
    assert team.project.run("status", "--strict").code == 3
    assert team.alerts() == []
    assert team.printed == "Nothing has changed.\nFindings: 1 critical open.\n"
    assert team.alerts(at(11, "19:10")) == [("success", "Evening (log) has succeeded again")]
    assert team.alerts() == []
    assert team.project.run("status", "--strict").code == 0


def test_a_frequent_job_is_told_of_by_its_outages(team):
    def error(start):
        if start in (at(3, "01:00"), at(3, "03:00")):
            return DEADLOCK.format(start.hour + 60)
        if at(3, "09:00") <= start < at(3, "12:00") or at(3, "14:00") <= start:
            return "Disk full" if at(3, "11:00") <= start < at(3, "12:00") else "Login failed for user 'etl'."

    every(team, "Poll", 15, at(0), at(4), error)
    outage, recovery = ("failure", "Poll (log) had a failure"), ("success", "Poll (log) has succeeded again")
    assert team.alerts(at(3, "01:05")) == []
    assert team.marked() == set()
    assert team.alerts(at(3, "10:05")) == [outage]
    assert "failed 5 times in a row" in team.messages[0]["message"]
    assert "Login failed" in team.messages[0]["message"]
    assert team.marked() == {"Poll"}
    assert team.alerts(at(3, "11:05")) == [outage]
    assert "Disk full" in team.messages[0]["message"]
    assert team.alerts(at(3, "12:05")) == [recovery]
    assert team.alerts(at(3, "15:05")) == [outage]
    (blips,) = (each for each in team.findings("--all") if each["severity"] == "info")
    assert "had 2 failures" in blips["summary"]


def test_a_night_that_gets_worse_is_told_again_and_only_to_whom_it_concerns(team, webhook):
    for night in range(12):
        team.ran("Load", at(night, "01:00"), 330 if night == 10 else 60, noise=0)
        team.ran("Cube", at(night, "01:00"), 90 if night == 10 else 30, noise=0)
    team.source["batches"] = [
        {"first": "Load", "last": "Load", "deadline": {"mon-fri": "04:00", "Sat-Sun": "9am"}},
        {"first": "Cube", "last": "Cube"},
    ]
    team.project.settings["report_url"] = "https://bi.example.org/report.html"
    team.project.settings["alerts"] = [{"url": webhook.url, "severity": "Critical", "phases": "L*"}]
    assert team.alerts(at(10, "03:00")) == [("failure", "Load (log) seems stuck")]
    assert team.alerts(at(10, "04:10")) == [("failure", "Load (log) is late for its deadline")]
    (late,) = (each for each in team.findings() if each["kind"] == "deadline")
    assert f"https://bi.example.org/report.html#finding?id={late['id']}" in team.messages[0]["message"]
    assert team.alerts(at(11, "07:00")) == [("success", "Load (log) is no longer stuck")]
    assert late["id"] in team.messages[0]["message"]
    deadlines = {
        row["LoadDatekey"]: row["DeadlineUtc"]
        for row in team.project.rows("ETLPhaseBatches")
        if row["DeadlineUtc"]
    }
    assert [deadlines[key].hour for key in (20260410, 20260411, 20260412, 20260413)] == [4, 9, 9, 4]


def test_a_step_is_told_whatever_else_changed_and_is_resolved_when_mended(team):
    for night in range(45):
        team.ran("Merge", at(night, "01:00"), 60 if 15 <= night < 26 else 30)
    assert team.alerts(at(15, "07:00")) == [("warning", "Merge (log) was slow")]
    assert team.alerts(at(17, "07:00")) == []
    team.source["abandon_after"] = "20h"
    assert team.alerts(at(21, "07:00")) == [("warning", "Merge (log) has become slower")]
    (step,) = team.findings()
    assert team.alerts(at(29, "07:00")) == [("success", "Merge (log) is back to its usual time")]
    assert team.alerts(at(34, "07:00")) == []
    assert team.told("--all", keys=("kind", "state")) == [
        ("Merge", "faster", "open"),
        ("Merge", "step", "resolved"),
    ]
    assert step["id"] in {each["id"] for each in team.findings("--all")}


def test_an_acknowledged_finding_is_quiet_until_its_date_wherever_it_is_moved(team, tmp_path):
    for night in range(45):
        error = "Disk full" if night == 33 else None
        team.ran("Merge", at(night, "01:00"), 60 if night >= 20 else 30, error=error)
    team.alerts(at(30, "07:00"))
    (step,) = team.findings()
    team.project.ok("ack", step["id"].upper(), "--until", "2026-05-15", "--note", "Index is ordered")
    assert team.findings() == []
    assert team.project.run("status", "--strict").code == 0
    assert "No finding has the id" in team.project.run("ack", "nosuch").err

    team.project.ok("move", "--to", f"duckdb:///{tmp_path}/moved.duckdb")
    team.project.settings["warehouse"] = f"duckdb:///{tmp_path}/moved.duckdb"
    team.source["abandon_after"] = "20h"
    assert team.alerts(at(33, "07:00")) == [("failure", "Merge (log) had a failure")]
    assert "Quiet until 2026-05-15. Note: Index is ordered" in team.project.ok("findings", "--all").out
    assert ("warning", "Merge (log) has become slower") in team.alerts(at(40, "07:00"))
    assert [each["id"] for each in team.findings()] == [step["id"]]


def test_a_job_that_keeps_relapsing_is_one_outage(team):
    def error(start):
        return "Login failed" if at(2, "09:00") <= start < at(2, "14:00") and start.minute != 45 else None

    every(team, "Poll", 15, at(0), at(3), error)
    told = [team.alerts(at(2, time)) for time in ("10:20", "11:50", "13:05", "15:00")]
    assert [[kind for kind, _ in each] for each in told] == [["failure"], [], [], ["success"]]


def test_a_known_failure_is_quiet_night_after_night_until_its_error_changes(team):
    for night in range(8):
        error = None if night < 5 else DEADLOCK.format(night) if night < 7 else "Disk full"
        team.ran("Load", at(night, "01:00"), 10, error=error)
    assert len(team.alerts(at(5, "07:00"))) == 1
    team.project.ok("ack", team.findings()[0]["id"], "--until", "2026-05-01")
    assert team.alerts(at(6, "07:00")) == []
    assert team.marked() == {"Load"}
    assert team.alerts(at(7, "07:00")) == [("failure", "Load (log) had a failure")]


def test_an_evening_rerun_does_not_stand_in_for_the_next_night(team):
    for night in range(14):
        team.ran("Load", at(night, "01:00"), 400 if night == 11 else 60)
    team.ran("Load", at(8, "19:00"), 60)
    team.ran("Load", at(10, "19:00"), 60)
    team.source["batches"] = [{"first": "Load", "last": "Load", "deadline": "06:00"}]
    assert team.alerts(at(11, "09:00")) == [("failure", "Load (log) is late for its deadline")]
    assert team.told() == [("Load", "deadline", "critical", "open"), ("Load", "spike", "warning", "open")]
    assert team.marked() == {"Load"}
    assert "missed its deadline by 1 h" in team.project.ok("why").out


def test_a_second_hang_on_one_date_is_news(team):
    every(team, "Poll", 30, at(0), at(8, "09:00"))
    for start, until in (("09:00", "12:00"), ("12:00", "15:00")):
        team.ran("Poll", at(8, start), 55, noise=0)
        every(team, "Poll", 30, at(8, start) + timedelta(hours=1), at(8, until))
    told = [team.alerts(at(8, time)) for time in ("09:40", "10:40", "12:40")]
    assert [[kind for kind, title in each if "stuck" in title] for each in told] == [
        ["failure"],
        ["success"],
        ["failure"],
    ]


def test_a_late_night_excuses_no_other_and_a_rerun_mends_an_empty_one(team):
    for night in range(29):
        team.ran("Started by hand", at(night, "14:00" if night == 28 else "02:00"), 5)
    for night in range(31):
        team.ran("Refilled", at(night, "04:00"), 5, 0 if night >= 29 else 700_000)
        team.ran(
            "Often empty", at(night, "05:00"), 5, 0 if night % 5 in (1, 3) or night % 11 == 4 else 700_000
        )
    for night in (29, 30):
        team.ran("Refilled", at(night, "10:00"), 5, 700_000)
    empty = ("failure", "Refilled (log) loaded no rows")
    assert team.alerts(at(29, "07:00")) == [empty, ("failure", "Started by hand (log) did not start")]
    assert "Also critical: Refilled (log) wrote no rows" in team.project.ok("why").out
    assert team.alerts(at(29, "13:00")) == [("success", "Refilled (log) loads rows again")]
    assert team.alerts(at(30, "13:00")) == [empty]


def test_work_that_ran_during_another_batch_is_not_dropped(team):
    team.source["batches"] = [{"phase": name, "first": f"{name}1", "last": f"{name}3"} for name in "AB"]
    for night in range(14):
        for name, start in {"A": "02:45" if night == 13 else "01:00", "B": "03:00"}.items():
            begin = at(night, start)
            for number in (1, 2, 3):
                begin = team.ran(f"{name}{number}", begin, 20)
    team.alerts(at(13, "07:00"))
    assert [each for each in team.findings("--all") if each["kind"] == "dropped"] == []
