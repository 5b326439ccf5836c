"""Dev folders, restarts and work outside any batch: findings, alerts, ``why``, ``status`` and the views agree."""

import json
from datetime import timedelta

import pytest
import sqlalchemy as sa

from etl_audit.warehouse.tables.loading import loads
from support import team as teams
from support.site import Site, at, minutes

SECOND = timedelta(seconds=1)
CHAIN = [{"phase": "Night", "first": "First", "last": "Last", "deadline": "06:00"}]


def ask(project, sql):
    with project.session() as session:
        return [tuple(row) for row in session.execute(sa.text(sql))]


def test_dev_work_needs_no_look_and_heals_nothing(tmp_path):
    site, now = Site(tmp_path), at(11, "17:00")
    for night in range(12):
        site.execute("Sales", at(night, "01:00"), 30, rows=10**6)
        site.execute("Orders", at(night, "02:00"), 30, rows=10**6, status=4 if night == 11 else 7)
        site.execute("Leads", at(night, "03:00"), 5, folder_name="BizDev", status=4 if night == 11 else 7)
        site.execute("Daily trial", at(night, "10:00"), 5, folder_name="Dev", status=4 if night == 11 else 7)
        if night < 11:  # it rests on the last
            site.execute("Stock", at(night, "00:20"), 10, rows=10**6)
    site.execute("Stock", at(11, "09:34"), 1, rows=0, folder_name="Dev", status=4)
    site.project.settings["holidays"] = f"{now:%Y-%m-%d}"
    site.execute("Orders", at(11, "04:00"), 1, rows=0, folder_name="Dev")
    site.execute("Sales", at(10, "23:00"), 1, rows=0, folder_name="Dev")
    site.execute("Scratch", at(11, "05:00"), 2, folder_name="Dev", status=4)
    for folders in ({}, {"folders": ["!Dev"]}):
        site.load(catalog=folders).told(now)
        found = json.loads(site.project.ok("findings", "--json").out)["findings"]
        serious = sorted((each["package"], each["kind"]) for each in found if each["severity"] != "info")
        assert serious == [("Leads", "failure"), ("Orders", "failure")]
        assert {name for name, each in site.status(now).items() if each.needs_attention} == {
            "Leads",
            "Orders",
        }
        assert site.why()["phase"] in ("Leads", "Orders")
        assert ask(site.project, "SELECT COUNT(*) FROM aud.WorkTree WHERE LinkedBy = 'elsewhere'") == [(3,)]


def test_unrelated_work_stays_out_of_a_batch_that_fails_night_after_night(team):
    stops = {9: "B", 10: "B", 11: "C"}
    for night in range(12):
        moment = teams.at(night, "01:00")
        for name in ("First", "B", "C", "Last"):
            moment = team.ran(name, moment, 5, error="Broke" if stops.get(night) == name else None, noise=0)
            if stops.get(night) == name:
                break
        for hour in range(24):
            team.ran(
                "Poll", teams.at(night, f"{hour}:12"), 2, error="Busy" if hour == 1 and night > 9 else None
            )
    team.source["batches"] = CHAIN
    for night in (10, 11):
        team.load(teams.at(night, "12:00"))
    failed = "SELECT EndTime, FailedRuns FROM aud.BatchCycles WHERE Status = 'Failed' ORDER BY EndTime"
    ends = [teams.at(9, "01:10"), teams.at(10, "01:10"), teams.at(11, "01:15")]
    assert ask(team.project, failed) == [(end, 1) for end in ends]
    assert "Poll" not in team.project.ok("why").out


@pytest.mark.sampled
def test_restarts_and_reruns_are_the_same_night_everywhere(engine, new_database, tmp_path):
    site = Site(tmp_path, new_database(engine))
    site.msdb.define("Nightly", 2, r'/ISSERVER "\"\SSISDB\ETL\Sales\Load.dtsx\""')

    def attempt(start, first_step=1, load=60, error=None):
        lengths = [30, load, 20][first_step - 1 : 2 if error else 3]
        site.job("Nightly", start, *lengths, first_step=first_step, error=error)
        if first_step < 3:
            began = start + minutes(30 * (first_step == 1)) + SECOND
            site.execute("Load", began, load - 0.05, status=4 if error else 7)

    restarts = {10: ("18:30", 2, 60), 12: ("03:00", 3, 0), 14: ("03:00", 2, 200)}
    for night in range(18):
        if night in restarts:
            attempt(at(night, "01:00"), load=10, error="Disk is full.")
            attempt(at(night, restarts[night][0]), *restarts[night][1:])
        else:
            attempt(at(night, "01:00"), load=300 if night == 17 else 60)
    attempt(at(16, "19:00"))
    now = at(17, "12:00")
    site.load(agent={"batches": [{"job": "Nightly", "deadline": "06:00"}]}).told(now)

    nights = """SELECT LoadDate, NightSec, DeadlineMarginSec, IsLatest FROM aud.BatchCycles
        WHERE IsOutermost = 1 AND EndsNight = 1 AND LoadDatekey >= 20260611 ORDER BY LoadDate"""
    shown = ask(site.project, nights)
    assert [margin and margin / 60 for _, _, margin, _ in shown] == [-830, 190, None, 190, -40, 190, 190, -50]
    for date, seconds, *_ in shown[0], shown[4], shown[-1]:
        answer = site.why("--date", date)
        assert answer["duration_sec"] == pytest.approx(seconds)
        assert "has not succeeded" not in str(answer["notes"])
    assert shown[-1][2:] == (site.status(now)["Nightly"].margin_sec, 1)
    assert [each.Datekey for each in site.findings if "never made good" in each.Summary] == [20260613]
    assert [each.Datekey for each in site.findings if each.Kind == "deadline"] == [
        20260611,
        20260615,
        20260618,
    ]

    (slow,) = (each for each in site.findings if (each.Kind, each.Datekey) == ("spike", 20260615))
    assert round(slow.BatchExtraSec / 60) == 140
    assert ("Load", None, "Copy", "unknown", 140) in site.causes("--date", "2026-06-15")
    assert "which took 5 h 40 min against 1 h 50 min" in slow.Summary


def test_scheduled_work_outside_any_batch_can_be_stuck_or_missing(team):
    for night in range(14):
        team.ran("Last", team.ran("First", teams.at(night, "01:00"), 5), 5)
        team.ran("Hangs", teams.at(night, "07:00"), 400 if night == 12 else 10)
        if night != 12:
            team.ran("Absent", teams.at(night, "08:00"), 10)
        if night in (1, 4, 5, 9):
            team.ran("Last", teams.at(night, "11:00"), 5)
    team.source["batches"] = CHAIN
    team.load(teams.at(12, "12:00"))
    assert team.marked() == {"Hangs", "Absent"}
    assert team.alerts() == [
        ("failure", "Absent (log) did not start"),
        ("failure", "Hangs (log) seems stuck"),
    ]
    recoveries = [title for kind, title in team.alerts(teams.at(13, "12:00")) if kind == "success"]
    assert recoveries == ["Absent (log) has started again", "Hangs (log) is no longer stuck"]
    assert team.marked() == set()


def test_a_failure_outside_any_batch_needs_a_look_before_analyze_has_seen_it(team):
    for night in range(10):
        team.ran("Last", team.ran("First", teams.at(night, "01:00"), 5), 5)
        team.ran("Export", teams.at(night, "07:00"), 10, error="Disk full" if night == 9 else None)
    team.source["batches"] = CHAIN
    team.load(teams.at(9, "12:00"))
    assert team.marked() == {"Export"}
    team.alerts()
    assert (team.marked(), team.told()) == (set(), [("Export", "failure", "critical", "open")])


def test_daytime_work_and_a_load_that_has_not_ended(team):
    for night in range(21):
        team.ran("Night", teams.at(night, "01:00"), 120 if night == 20 else 30)
        team.ran("Noon", teams.at(night, "12:00"), 5, error="Broke" if night == 20 else None)
        start = teams.at(night, "08:00") + minutes(night * 137 % 480)
        if night < 19:
            team.ran("On demand", start, 5)
        team.ran("Trial", start, 5, error="Typo" if night == 20 else None)
    team.load(teams.at(20, "11:50"))
    assert json.loads(team.project.ok("why", "--json").out)["phase"] == "Night"
    team.alerts(teams.at(20, "17:30"))
    assert [each for each in team.told(keys=("kind", "severity")) if each[0] != "Night"] == [
        ("Noon", "failure", "critical"),
        ("Trial", "failure", "info"),
    ]
    assert json.loads(team.project.ok("why", "--json").out)["phase"] == "Noon"

    with team.project.config.open_warehouse() as warehouse, warehouse.session() as session:
        session.execute(loads.update().values(Outcome="Running"))
        session.commit()
    assert ask(team.project, "SELECT Health FROM aud.SourceStatus") == [("Not ended",)]


def test_a_step_is_not_told_again_for_a_minutes_noise(team):
    for night, length in enumerate([30] * 20 + [59.5] * 6 + [60.5] * 8):
        team.ran("Load", teams.at(night, "01:00"), length, noise=0)
    team.alerts(teams.at(19, "07:00"))
    assert team.alerts(teams.at(25, "07:00")) == [("warning", "Load (log) has become slower")]
    assert team.alerts(teams.at(33, "07:00")) == []
    assert team.findings()[0]["batch_extra_sec"] > 1800
