"""A DuckDB file whose raw rows outgrow the memory that it is given."""

import random
from datetime import datetime

from etl_audit import loading
from etl_audit.warehouse import compaction, copying, duckdb_file
from etl_audit.warehouse.tables.loading import chunks, watermarks
from support.ssis import DAY, Log


def row_groups(project, table):
    with project.session() as session:
        sql = f"SELECT count(DISTINCT row_group_id) FROM pragma_storage_info('{table}')"
        return session.connection.exec_driver_sql(sql).scalar()


def add_raw_megabytes(project, source, total):
    extent = {"RowTotal": 1, "FirstId": 1, "LastId": 1, "FirstTime": datetime.min, "LastTime": datetime.min}
    with project.config.open_warehouse() as warehouse, warehouse.session() as session:
        (state,) = session.rows(watermarks.select())
        session.insert(watermarks, **state._asdict() | {"Source": source})
        for number in range(total):
            values = {"Content": random.Random(number).randbytes(2**20), "ByteTotal": 2**20}
            session.insert(chunks, Source=source, ChunkNumber=number, Feed="any", **values, **extent)
            session.commit()


def test_more_raw_rows_than_memory(ssis_project, new_database, monkeypatch):
    monkeypatch.setattr(duckdb_file, "MEMORY_LIMIT", "50MB")
    monkeypatch.setattr(loading, "LOADS_PER_COMPACTION", 3)
    monkeypatch.setattr(compaction, "MOST_BLOCKS", 40)
    monkeypatch.setattr(copying, "_PART_BYTES", 2**23)
    log = Log()
    for night in range(3):
        log.package("Load", night * DAY, night * DAY + 60)
    project = ssis_project(log.table[:2])
    project.load()
    add_raw_megabytes(project, "other", 70)

    project.log.append(log.table[2:4])
    project.load()
    before = row_groups(project, "aud_raw.Chunks")
    assert row_groups(project, "aud.Loads") > 1
    project.log.append(log.table[4:])
    project.load()
    assert row_groups(project, "aud.Loads") == 1
    assert 3 < row_groups(project, "aud_raw.Chunks") < before

    project.sources["ssis"]["error_text"] = False
    project.load()
    moved = new_database("duckdb")
    project.ok("move", "--to", moved)
    project.settings["warehouse"] = moved
    project.ok("forget", "other")
    assert project.rows("PackageBatches", "BatchId") == [(1,), (2,), (3,)]
    assert row_groups(project, "aud_raw.Chunks") == 1
