"""Warehouses that the released code wrote open whole, with their faults mended and their secrets gone.

scripts/write_released_warehouse.py made the archive, and says what is in its logs.
"""

import io
import re
import sqlite3
import tarfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import psycopg
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa
import yaml

from etl_audit.db.address import parse_url
from support.project import TABLES, Project

ARCHIVE = Path(__file__).with_name("schema_0001.tar.xz")
# What a fresh load cannot give: a source that has left, and the nights of an old backfill.
NOT_REPEATABLE = ("departed", "cut_nights")


def unpacked(folder, **settings):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return Project(folder, yaml.safe_load((folder / "sources.yml").read_text()), **settings)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """The same logs, loaded by today's code."""
    project = unpacked(tmp_path_factory.mktemp("fresh"), warehouse="duckdb:///fresh.duckdb")
    project.load()
    return project


@pytest.fixture(params=["duckdb", pytest.param("postgres", marks=pytest.mark.postgres)])
def old(request, new_database, tmp_path):
    project = unpacked(tmp_path / "old")
    if request.param == "postgres":
        project.settings["warehouse"] = new_database("postgres")
        with psycopg.connect(project.settings["warehouse"]) as connection:
            connection.execute(re.sub(r"(?m)^\\.*", "", (project.folder / "audit.sql").read_text()))
    return project


def query(project, sql):
    url = parse_url(project.settings["warehouse"], project.folder)
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        return connection.exec_driver_sql(sql).all()


def purge_the_logs(project):
    for path in project.folder.glob("*.db"):
        with closing(sqlite3.connect(path)) as log, log:
            for (table,) in log.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                log.execute(f"DELETE FROM {table}")


def runs(project):
    shared = ("Source", "ETLPhase", "StartTimeUtc", "EndTimeUtc", "Status", "BatchId", "RowsWritten")
    own = {"ETLPhaseBatches": (), "PackageBatches": ("PackageName", "ErrorMessage")}
    own["ETLTaskBatches"] = (*own["PackageBatches"], "TaskName")
    return {
        table: Counter(row for row in project.rows(table, *shared, *columns) if row[0] not in NOT_REPEATABLE)
        for table, columns in own.items()
    }


def all_text(project):
    raw = [pq.read_table(io.BytesIO(content)).to_pylist() for (content,) in project.rows("Chunks", "Content")]
    return str([raw, *(project.rows(name) for name in TABLES if name != "Chunks")])


def test_the_held_rows_alone_give_the_right_facts_and_no_secret(old, fresh):
    tasks = "SELECT count(*) FROM aud.ETLTaskBatches WHERE Source = 'master'"
    assert query(old, tasks) > [(8,)]
    for table, column in (
        ("aud.PackageBatches", "ErrorMessage"),
        ("aud.Findings", "Summary"),
        ("aud_raw.Alerts", "Body"),
    ):
        assert any("Leaked" in (text or "") for (text,) in query(old, f"SELECT {column} FROM {table}"))
    findings, loads = (
        query(old, f"SELECT count(*) FROM aud.{table}")[0][0] for table in ("Findings", "Loads")
    )

    purge_the_logs(old)
    assert "dated 2062-01-01" in old.load().err
    assert runs(old) == runs(fresh)
    assert query(old, tasks) == [(8,)]
    assert (len(old.rows("Findings")), len(old.rows("Loads"))) == (findings, loads + len(old.sources))
    assert "Leaked" not in all_text(old)
    if old.settings["warehouse"].startswith("duckdb"):
        assert b"Leaked" not in (old.folder / "audit.duckdb").read_bytes()
    (error,) = [
        text for source, text in old.rows("PackageBatches", "Source", "ErrorMessage") if source == "departed"
    ]
    assert "exit code" in error

    # That release cut nights at midnight, and joined the pieces into a run of five days.
    nights = query(old, "SELECT Status, DurationSec FROM aud.ETLPhaseBatches WHERE Source = 'cut_nights'")
    assert set(nights) == {("Succeeded", 2700), ("Succeeded", None)}
    old.ok("analyze")
    found = old.rows("Findings", "Source", "Datekey")
    assert [datekey for source, datekey in found if source == "cut_nights" and datekey < 20260604] == []
    for command in ("status", "why", "report"):
        old.ok(command)


@pytest.mark.parametrize("old", ["duckdb"], indirect=True)
def test_loads_go_on_from_where_the_release_stopped(old, fresh):
    old.load()
    assert runs(old) == runs(fresh)
    assert set(re.findall(r"(\d+) new rows", old.load().out)) == {"0"}


def test_analyze_masks_too_and_the_first_load_knows_another_log(tmp_path):
    old = unpacked(tmp_path)
    assert "Leaked" not in old.ok("analyze").out
    old.sources["master"]["url"] = old.sources.pop("copied_events")["url"]
    assert "has other runs" in old.run("load", "--source", "master").err
