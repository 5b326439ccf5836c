"""Late commits, truncations, purges, restores, and files that grow, move or end mid-line."""

import shutil

import pytest

from etl_audit.simulate import simulate
from etl_audit.simulate.text_log import text_log
from support.estates import MESSY
from support.ssis import Log, renumbered
from support.truth import assert_equals_truth

SIMULATION = simulate(MESSY)
LOG = SIMULATION.log
THIRD = len(LOG) // 3
EVERYTHING = ("--from", "2026-01-01", "--to", "2026-12-31")


@pytest.fixture
def first_third(ssis_project, engine, new_database):
    project = ssis_project(LOG[:THIRD], engine, new_database(engine), **SIMULATION.source_settings)
    project.load()
    return project


@pytest.mark.sampled
def test_truncated_and_past_the_old_watermark_by_the_next_load(first_third):
    first_third.log.replace(renumbered(LOG[THIRD:]))
    assert "truncated or restored" in first_third.load().err
    assert first_third.ok("backfill", *EVERYTHING).out == "ssis: 0 new rows\n"
    assert_equals_truth(first_third, SIMULATION)
    assert len(first_third.rows("Gaps")) == 1


@pytest.mark.sampled
def test_truncated_and_still_below_the_old_watermark(first_third):
    first_third.log.replace(renumbered(LOG[THIRD : THIRD + 50]))
    first_third.load()
    first_third.log.append(renumbered(LOG[THIRD + 50 :], 51))
    first_third.load()
    assert_equals_truth(first_third, SIMULATION)


def test_restored_from_an_older_backup(ssis_project):
    project = ssis_project(LOG[:THIRD], **SIMULATION.source_settings)
    project.load()
    project.log.replace(LOG[:100])
    project.log.append(renumbered(LOG[THIRD:], 101))
    project.load()
    project.ok("backfill", *EVERYTHING)
    assert_equals_truth(project, SIMULATION)


def test_rows_purged_before_they_were_read_are_reported(ssis_project):
    log = Log().package("A", 0, 1).package("B", 10, 11).package("C", 20, 21).table
    project = ssis_project(log[:2])
    project.load()
    project.log.replace(log[4:])
    project.load()
    assert project.rows("PackageBatches", "PackageName") == [("A",), ("C",)]
    assert project.rows("Gaps", "AfterTime", "BeforeTime") == [
        (log["starttime"][1].as_py(), log["starttime"][4].as_py())
    ]
    assert "Ids 3 to 4" in project.ok("status").out


def test_ids_that_jump_by_billions(ssis_project):
    log = Log().package("A", 0, 1).package("B", 10, 11).table
    project = ssis_project(renumbered(log[:2], -2_000_000_000))
    project.log.append(renumbered(log[2:], 2_000_000_000))
    project.load()
    assert project.rows("PackageBatches", "PackageName", "DurationSec") == [("A", 1), ("B", 1)]


def test_a_stray_value_in_a_sqlite_copy_costs_only_itself(ssis_project):
    log = (
        Log()
        .add(0, "PackageStart", "A", 1)
        .add(1, "OnError", "A", 1)
        .add(2, "PackageEnd", "A", 1, 1)
        .package("B", 5, 6)
    )
    project = ssis_project(log.table)
    project.log.execute(
        "UPDATE sysssislog SET datacode = 'n/a', message = CAST(x'436166e9' AS TEXT) WHERE id = 2"
    )
    assert "Column datacode has 1 values that are no numbers" in project.load().err
    assert project.rows("PackageBatches", "Status", "ErrorMessage") == [
        ("Failed", "Caf\ufffd"),
        ("Succeeded", None),
    ]


@pytest.mark.postgres
@pytest.mark.parametrize("ids_ahead", [1, 50_000])
def test_a_row_committed_late_below_the_watermark(ssis_project, ids_ahead):
    log = Log().package("Slow", 0, 30).package("Quick", 31, 32).table
    project = ssis_project(log[:1], "postgres")
    with project.log.connect() as late:
        late.exec_driver_sql(
            "INSERT INTO sysssislog SELECT 2, 'PackageEnd', computer, operator, source, sourceid, executionid, "
            "starttime + interval '30 s', endtime, 0, databytes, message FROM sysssislog"
        )
        project.log.append(renumbered(log[2:], 2 + ids_ahead))
        project.load()
        assert project.rows("PackageBatches", "Status") == [("Running",), ("Succeeded",)]
    project.load()
    assert project.rows("PackageBatches", "Status", "DurationSec") == [("Succeeded", 30), ("Succeeded", 1)]


def test_a_file_that_grew_was_cut_renamed_and_copied(new_project):
    content = text_log(LOG)
    project = new_project({"uk": {**SIMULATION.source_settings, "files": ["*.log"]}})
    path = project.folder / "ssis.log"
    mid_count = content.index("wrote ".encode("utf-16-le"), len(content) // 2) + 15
    for size in (len(content) // 5, mid_count):
        path.write_bytes(content[:size])
        project.load()
    shutil.copy(path, project.folder / "z older copy.log")
    path.rename(project.folder / "renamed.log").write_bytes(content)
    project.load()
    assert_equals_truth(project, SIMULATION)
    shutil.copy(project.folder / "renamed.log", project.folder / "copy.log")
    assert project.load().out == "uk: 0 new rows\n"


def test_a_corrected_date_order_moves_the_runs(new_project):
    project = new_project({"uk": {"kind": "sysssislog", "timezone": "UTC", "files": "a.log"}})
    (project.folder / "a.log").write_bytes(text_log(Log().package("Load", 0, 5).table))
    refusal = project.run("load")
    assert refusal.code == 2
    assert "date_order" in refusal.err
    for order, datekey in (("mdy", 20260106), ("dmy", 20260601)):
        project.sources["uk"]["date_order"] = order
        project.load()
        assert project.rows("PackageBatches", "Datekey", "BatchId") == [(datekey, 1)]


def test_a_text_log_and_exports_of_the_same_night_count_once(new_project):
    log = Log().add(0, "PackageStart", "Load", 1)
    for _ in range(2):
        log.task("Copy", 1, 1, 1)
    log.add(5, "PackageEnd", "Load", 1)
    project = new_project({"uk": {"kind": "sysssislog", "timezone": "UTC", "files": "night.*"}})
    (project.folder / "night.log").write_bytes(text_log(log.table, time_format="%Y-%m-%d %H:%M:%S"))
    for name, fraction in (("whole", ""), ("exact", ".003")):
        rows = [{**row, "databytes": "", "starttime": f"{row['starttime']}{fraction}"} for row in log.rows]
        lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows), ""]
        (project.folder / f"night.{name}.csv").write_text("\n".join(lines))
    project.load()
    assert project.rows("PackageBatches", "DurationSec") == [(5,)]
    assert project.rows("ETLTaskBatches", "Iterations") == [(2,)]


def test_times_with_an_offset_are_not_shifted_twice(ssis_project):
    project = ssis_project(
        Log().package("Load", 0, 5).table, "duckdb", timezone="Asia/Singapore", table="zoned"
    )
    zoned = "starttime AT TIME ZONE 'Asia/Singapore' AS starttime"
    project.log.execute(f"CREATE TABLE zoned AS SELECT * REPLACE ({zoned}) FROM sysssislog")
    assert "Set timezone: UTC" in project.run("load").err
    project.sources["ssis"]["timezone"] = "UTC"
    project.load()
    assert [moment.hour for (moment,) in project.rows("PackageBatches", "StartTimeUtc")] == [17]
