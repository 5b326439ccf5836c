"""A DuckDB file whose raw rows outgrow the memory that it is given."""

import random
from datetime import datetime

from etl_audit import loading
from etl_audit.warehouse import duckdb_file
from etl_audit.warehouse.tables.loading import chunks
from support.ssis import DAY, Log


def pieces(project):
    with project.session() as session:
        sql = "SELECT count(DISTINCT row_group_id) FROM pragma_storage_info('aud_raw.Chunks')"
        return session.connection.exec_driver_sql(sql).scalar()


def test_more_raw_rows_than_memory(ssis_project, new_database, monkeypatch):
    monkeypatch.setattr(duckdb_file, "MEMORY_LIMIT", "50MB")
    monkeypatch.setattr(loading, "LOADS_PER_MERGE", 3)
    log = (
        Log()
        .package("Load", 0, 60)
        .package("Load", DAY, DAY + 60)
        .package("Load", 2 * DAY, 2 * DAY + 60)
        .table
    )
    project = ssis_project(log[:2])
    project.load()
    extent = {"RowTotal": 1, "FirstId": 1, "LastId": 1, "FirstTime": datetime.min, "LastTime": datetime.min}
    with project.config.open_warehouse() as warehouse, warehouse.session() as session:
        for number in range(70):
            content = random.Random(number).randbytes(2**20)
            session.insert(chunks, Source="other", ChunkNumber=number, Feed="any", Content=content, **extent)
            session.commit()

    project.log.append(log[2:4])
    project.load()
    assert pieces(project) > 3
    project.load()
    assert pieces(project) == 1
    project.log.append(log[4:])
    project.load()
    project.sources["ssis"]["error_text"] = False
    project.load()
    project.ok("move", "--to", new_database("duckdb"))
    assert project.rows("PackageBatches", "BatchId") == [(1,), (2,), (3,)]
