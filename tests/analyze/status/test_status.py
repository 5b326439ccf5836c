"""The morning view, at chosen times, of a batch that runs from 01:00 to 01:30 with a deadline at 02:00."""

import json
from datetime import datetime, timedelta

import pytest

from etl_audit.analyze.status import read_status
from etl_audit.warehouse.tables import loading
from support.project import Project
from support.ssis import DAY, START, Log, LogTable

NIGHTS = 10
TONIGHT = START + timedelta(NIGHTS)
BATCH = {"phase": "Staging", "first": "First", "last": "Last", "deadline": "02:00"}
AT = NIGHTS * DAY
# By system, what its log holds of tonight.
SYSTEMS = {
    "done": lambda log: log.package("First", AT, AT + 600).package("Last", AT + 600, AT + 1800),
    "late": lambda log: log.package("First", AT, AT + 600).package("Last", AT + 600, AT + 3900),
    "broken": lambda log: log.package("First", AT, AT + 60, result=1),
    "busy": lambda log: log.package("First", AT, AT + 3000).package("Last", AT + 3000),
    "absent": lambda log: log,
}


def source(folder, system):
    log = Log()
    for at in range(0, AT, DAY):
        log.package("First", at, at + 600).package("Last", at + 600, at + 1800)
    table = LogTable(f"duckdb:///{folder / system}.duckdb", SYSTEMS[system](log).table)
    return table.source(batches=[{**BATCH, "system": system}])


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("status")
    project = Project(folder, {system: source(folder, system) for system in SYSTEMS})
    project.load()
    return project


def morning(project, minutes):
    with project.session() as session:
        status = read_status(project.config, session, TONIGHT + timedelta(minutes=minutes))
    return {batch.system: batch for batch in status.batches}


def test_each_state_and_its_margin(project):
    found = morning(project, 66)
    assert {
        system: (batch.state, batch.margin_sec, batch.needs_attention) for system, batch in found.items()
    } == {
        "done": ("finished", 1800, False),
        "late": ("finished", -300, True),
        "broken": ("failed", None, True),
        "busy": ("running", -600, True),
        "absent": ("not started", -2160, True),
    }
    assert {batch.date for batch in found.values()} == {TONIGHT.date()}
    assert found["busy"].expected_end == TONIGHT + timedelta(minutes=70)
    assert (
        found["done"].summary
        == "Ended at 01:30 after 30 min (usually 30 min); 30 min before its 02:00 deadline."
    )
    assert "stopped at First" in found["broken"].summary


def test_a_batch_that_is_not_due_yet_needs_no_look(project):
    waiting = morning(project, -20)["absent"]
    assert (waiting.state, waiting.margin_sec, waiting.needs_attention) == ("not started", 1800, False)


def test_a_log_that_was_not_read_is_not_taken_for_a_batch_that_did_not_start(new_project, tmp_path):
    project = new_project({"absent": source(tmp_path, "absent")})
    project.load()
    with project.config.open_warehouse() as warehouse, warehouse.session() as session:
        session.execute(loading.loads.update().values(StartedUtc=TONIGHT - timedelta(hours=18)))
        session.insert(
            loading.gaps, Source="absent", FoundUtc=START, BeforeTime=datetime(2026, 5, 1), Reason="Purged"
        )
        session.commit()
    batch = morning(project, 300)["absent"]
    assert (batch.state, batch.needs_attention) == ("finished", True)
    assert batch.summary.endswith("last read on 2026-06-10 at 07:00: run etl-audit load.")
    assert "Rows were lost before 2026-05-01 00:00: Purged." in project.ok("status").out


def test_sources_that_failed_left_or_were_never_loaded(new_project, tmp_path):
    project = new_project({"old": source(tmp_path, "done"), "broken": source(tmp_path, "broken")})
    project.sources["broken"]["table"] = "nowhere"
    assert project.run("load").code
    project.sources["new"] = project.sources.pop("old")
    status = json.loads(project.ok("status", "--json").out)
    assert [(each["source"], each["outcome"], each["is_configured"]) for each in status["sources"]] == [
        ("broken", "Failed", True),
        ("new", None, True),
        ("old", "Succeeded", False),
    ]
    assert status["sources"][2]["newest_row_utc"] == "2026-06-11T01:30:00"
    assert [each["state"] for each in status["batches"]] == ["not started"] * 2
    text = project.ok("status").out
    assert all(part in text for part in ("nowhere", "never loaded", "no longer in the configuration"))


def test_with_no_warehouse_it_says_what_to_do_and_creates_nothing(new_project):
    project = new_project({"uk": {"kind": "sysssislog", "url": "duckdb:///log.duckdb", "timezone": "UTC"}})
    assert "uk: never loaded. Run etl-audit load." in project.ok("status").out
    assert project.run("why").code == 1
    assert [path.name for path in project.folder.iterdir()] == ["etl-audit.yml"]


def test_an_hourly_job_is_late_from_the_first_start_that_it_missed(ssis_project):
    log = Log()
    for at in range(0, AT + 1, 3600):
        log.package("Hourly", at, at + 60)
    project = ssis_project(log.table)
    project.load()
    assert morning(project, 340)["ssis"].summary.startswith("Usually starts at 02:00; 4 h 40 min late.")


def test_a_handler_that_fails_too_does_not_hide_the_cause(ssis_project):
    log = Log().add(0, "PackageStart", "Night", 1).add(1, "OnPreExecute", "Load", 1)
    for source in ("Load", "Night"):
        log.add(9, "OnError", source, 1, -1, "Disk is full.")
    log.add(10, "OnPreExecute", "Mail DBA", 1).add(11, "OnError", "Mail DBA", 1, -1, "SMTP down.")
    log.add(11, "OnPostExecute", "Mail DBA", 1).add(12, "OnPostExecute", "Load", 1).add(
        13, "PackageEnd", "Night", 1, 1
    )
    project = ssis_project(log.table)
    project.load()
    assert 'Load failed with "Disk is full."' in project.ok("analyze").out
    assert project.rows("Findings", "Kind", "TaskName") == [("failure", "Load")]
