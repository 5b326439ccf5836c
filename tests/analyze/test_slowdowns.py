"""What a slowdown's finding keeps, and what it must not, as the history and the settings change."""

from datetime import timedelta

import pyarrow as pa

from etl_audit.analyze.findings import slowdowns
from support.nights import findings
from support.ssis import DAY, START, Log, LogTable, guid

NIGHTS = 24
NOW = START + timedelta(NIGHTS - 1, hours=9)


def test_a_muted_package_keeps_its_own_row_in_a_night_of_contention(new_project, new_database):
    staging, other = Log(), Log()
    for night in range(NIGHTS):
        at, seconds = night * DAY, 1800 if night == NIGHTS - 1 else 600
        for place, name in enumerate(("Archive", "Sales", "Stock")):
            staging.package(name, at + place * seconds, at + (place + 1) * seconds)
        other.package("Other", at, at + 3 * seconds)
    batches = [{"phase": "Staging", "first": "Archive", "last": "Stock"}]
    sources = {
        "staging": LogTable(new_database("sqlite"), staging.table).source(batches=batches),
        "other": LogTable(new_database("sqlite"), other.table).source(),
    }
    project = new_project(sources, mute=["Archive"])
    project.load()
    told = {each.PackageName: each.Summary for each in findings(project, NOW) if each.Source == "staging"}
    assert told.keys() == {"Archive", None}
    assert "Sales lost 20 min, Stock lost 20 min" in told[None]


def test_a_batchs_delay_is_worked_out_again_only_when_its_night_changes(ssis_project, monkeypatch):
    log = Log()
    for night in range(NIGHTS):
        at, (long, short) = night * DAY, (2000, 1500) if night == 20 else (1200, 300)
        log.package("Load", at, at + long, execution=f"Load {night}")
        log.task("Long", at, at + long, f"Load {night}").task("Short", at, at + short, f"Load {night}")
    rows = log.in_time_order().rows
    late = [row for row in rows if (row["source"], row["executionid"]) == ("Long", guid("Load 20"))]
    project = ssis_project(pa.Table.from_pylist([row for row in rows if row not in late]))

    def delays():
        return {each.TaskName: each.BatchExtraSec for each in findings(project, NOW)}

    project.load()
    assert delays() == {"Short": 800}
    with monkeypatch.context() as patch:
        patch.setattr(slowdowns, "batch_delays", lambda explainer, incidents: dict.fromkeys(incidents))
        assert delays() == {"Short": 800}
    project.log.append(pa.Table.from_pylist(late))
    project.ok("backfill", "--from", "2026-06-20", "--to", "2026-06-22")
    assert delays() == {"Long": 800, "Short": 0}
