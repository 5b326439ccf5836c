"""Statements seek, ask for less when they are slow, and keep what they have read. What a host denies is done without."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from etl_audit.db.source_database import SourceDatabase
from etl_audit.db.sql_server import DIRTY_READ
from etl_audit.errors import DeniedError, TooSlowError, TransientError
from etl_audit.simulate.kinds import log_class
from etl_audit.simulate.write import write_tables
from etl_audit.sources import ssisdb_buffers, ssisdb_reader
from etl_audit.sources.reading import Held
from support.catalog import Catalog
from support.ssis import Log


@pytest.fixture
def server(monkeypatch):
    """Notes each statement and its rows. Its ``fault`` sees both, and may raise."""
    server, answer = SimpleNamespace(sent=[], fault=lambda sql, rows: None), SourceDatabase._whole_result

    def watched(db, sql):
        rows = answer(db, sql)
        server.fault(sql, rows)
        server.sent.append((sql, rows))
        return rows

    monkeypatch.setattr(SourceDatabase, "_whole_result", watched)
    return server


def slow_above(most):
    def fault(sql, rows):
        if rows.num_rows > most and "table_name" not in rows.column_names:
            raise TooSlowError("Too slow.")

    return fault


def project_of(log, new_project, url, tables=None):
    write_tables(tables or log.tables(), url)
    return new_project({"log": {**log.settings, "url": url}})


def read(project, watermark):
    """The chunks of one reading, as far as it gets."""
    chunks = []
    with suppress(TransientError), project.config.sources["log"].reader() as reader:
        chunks.extend(reader.new_rows(watermark, Held()))
    return chunks


def last_watermark(chunks):
    return [chunk.watermark for chunk in chunks if chunk.watermark][-1]


@pytest.mark.sampled
@pytest.mark.parametrize("kind", ["sysssislog", "ssisdb", "step_log", "row_stamps"])
def test_a_slow_server_gives_the_same_facts(kind, server, new_project, new_database):
    log, url = log_class(kind)(nights=4, size=3), new_database("sqlite")
    quick = project_of(log, new_project, url)
    quick.load()
    server.fault = slow_above(
        max(
            rows.num_rows
            for _, rows in server.sent
            if "row_time" in rows.column_names or "row_id" in rows.column_names
        )
        // 2
    )
    slow = new_project(quick.sources)
    assert "Asking for less" in slow.load().err
    assert slow.star() == quick.star()


@pytest.mark.parametrize(
    "engine", [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "odbc")]
)
def test_a_statement_that_the_server_cancels_is_halved(engine, ssis_project):
    project = ssis_project(Log().package("A", 0, 1).package("B", 2, 3).table, engine, table="slow", timeout=1)
    columns = "id, event, computer, source, sourceid, executionid, starttime, datacode, message"
    project.log.execute(
        "CREATE FUNCTION slowly(text) RETURNS text STABLE LANGUAGE plpgsql "
        "AS 'BEGIN PERFORM pg_sleep(0.3); RETURN $1; END'"
    )
    project.log.execute(f"CREATE VIEW slow AS SELECT {columns}, slowly(operator) AS operator FROM sysssislog")
    assert "Asking for less" in project.load().err
    assert project.rows("PackageBatches", "PackageName") == [("A",), ("B",)]


@pytest.mark.parametrize("kind", ["sysssislog", "step_log"])
def test_a_reading_that_dies_keeps_its_place(kind, server, new_project, new_database):
    project = project_of(log_class(kind)(nights=30), new_project, new_database("sqlite"))
    whole = read(project, {})
    server.fault = slow_above(max(rows.num_rows for chunk in whole for rows in chunk.rows.values()) // 3)
    places = [chunk.watermark.get("id") or chunk.watermark["time"] for chunk in read(project, {})]
    assert len(set(places)) >= 3
    assert places == sorted(places)
    assert places[-1] in last_watermark(whole).values()


@pytest.fixture
def catalog(new_database, new_project):
    """A hundred nights, each with ten buffers."""
    catalog = Catalog(new_database("sqlite"))
    for night in range(100):
        start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(night)
        execution = catalog.execute(night + 1, "Load", start.isoformat(), 60)
        execution.ran("Load/Flow", 1, 50)
        for second in range(10):
            execution.sent("Load/Flow", second, "Paths[Source.Output]", 7)
    catalog.write()
    return new_project({"log": catalog.source()})


def test_the_catalog_goes_on_from_the_last_detail_read(catalog, server, monkeypatch):
    def dies_after_two_pieces(sql, rows):
        if sum("executable_name" in earlier for earlier, _ in server.sent) > 2:
            raise TransientError("Gone.")

    monkeypatch.setattr(ssisdb_reader, "DETAIL_ROWS_PER_CHUNK", 230)
    server.fault = dies_after_two_pieces
    assert catalog.run("load").code == 1
    assert len(catalog.rows("PackageBatches")) == 40
    server.sent, server.fault = [], lambda sql, rows: None
    catalog.load()
    assert sum(rows.num_rows for sql, rows in server.sent if "executable_name" in sql) == 61
    assert catalog.rows("ETLTaskBatches", "RowsRead") == [(70,)] * 100


def test_data_statistics_are_sought_by_their_own_id(catalog, server, monkeypatch):
    monkeypatch.setattr(ssisdb_buffers, "IDS_PER_BLOCK", 50)
    chunks = read(catalog, {})
    assert sum(chunk.rows["buffer"].num_rows for chunk in chunks) == 1000
    server.sent.clear()
    (chunk,) = read(catalog, last_watermark(chunks))
    assert chunk.rows["buffer"]["data_stats_id"].to_pylist() == list(range(991, 1001))
    sought = [
        re.search(r'data_stats_id" BETWEEN (\d+)', sql)
        for sql, rows in server.sent
        if "execution_data_statistics" in sql and rows.num_rows and "last_id" not in sql
    ]
    assert min(int(found[1]) for found in sought) == 901


def test_sysssislog_is_asked_with_no_subquery_in_its_condition(server, new_project, new_database):
    read(project_of(log_class("sysssislog")(nights=2), new_project, new_database("sqlite")), {})
    (sql,) = [sql for sql, _ in server.sent if "OnPreValidate" in sql]
    _, condition = sql.split("starts ON")
    assert "SELECT" not in condition
    assert DIRTY_READ in sql


def test_dac_counts_runs_and_not_ids(new_project, new_database):
    log = log_class("dac")(nights=150, size=2, failures=0)
    runs, *others = log.tables()
    place = runs.rows.column_names.index("ETL_PROC_WID")
    sparse = runs.rows.set_column(place, "ETL_PROC_WID", pc.multiply(runs.rows[place], pa.scalar(1440)))
    project = project_of(log, new_project, new_database("sqlite"), [replace(runs, rows=sparse), *others])

    def runs_in(chunks):
        return [len(chunk.rows["table_step"]["run_wid"].unique()) for chunk in chunks]

    assert runs_in(chunks := read(project, {})) == [100, 50]
    assert runs_in(read(project, last_watermark(chunks))) == [21]


@pytest.mark.parametrize(
    ("kind", "denied"),
    [
        ("agent", ["sysjobsteps", "sysjobactivity"]),
        ("ssisdb", ["execution_data_statistics", "execution_component_phases"]),
        ("informatica", ["REP_WFLOW_RUN"]),
        ("dac", ["W_ETL_PHASE"]),
    ],
)
def test_what_a_host_denies_is_done_without_and_named(kind, denied, server, new_project, new_database):
    def fault(sql, rows):
        if any(f'"{name}"' in sql for name in denied):
            raise DeniedError("Denied.")

    log, server.fault = log_class(kind)(nights=2, size=2), fault
    project = project_of(log, new_project, new_database("sqlite"))
    project.load()
    assert len(project.rows("PackageBatches")) == log.expected_runs().num_rows
    told = project.ok("check").out
    assert all(name in told for name in denied)
