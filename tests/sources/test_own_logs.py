"""Run and step logs of other designs: queries, durations, parents, false offsets and named steps."""

import sqlite3
from datetime import datetime

import duckdb
import pyarrow as pa
import pytest
import sqlalchemy as sa

from etl_audit.db.address import parse_url
from etl_audit.db.source_database import SourceDatabase, open_source
from etl_audit.db.user_query import open_query
from etl_audit.errors import AuditError, ConfigError
from etl_audit.sources.run_tables.sample import TableSample
from support.tables import write_rows
from support.tsql import syntax_errors

SERVERS = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "odbc", "sqlserver")]


@pytest.fixture
def project_on(tmp_path, new_project):
    """Each source is a query that needs no table."""
    duckdb.connect(tmp_path / "log.duckdb").close()
    common = {"kind": "run_log", "url": f"duckdb:///{tmp_path}/log.duckdb", "timezone": "Europe/London"}
    return lambda **sources: new_project({name: common | own for name, own in sources.items()})


def values(columns, *rows):
    listed = ", ".join(str(row).replace("None", "NULL") for row in rows)
    return f"SELECT * FROM (VALUES {listed}) v({columns})"


def test_durations_and_false_offsets(project_on):
    spellings = {"a": "90", "b": "00:01:30.5", "c": "1.00:00:01", "d": "-1", "e": "soon", "f": "7200"}
    rows = [(name, "2026-03-29 00:30:00", took) for name, took in spellings.items()]
    columns = {"package": "Job", "start": "At1", "duration": "Took"}
    project = project_on(
        spelt={"query": values("Job, At1, Took", *rows), "columns": columns},
        agent={
            "query": values("Job, At1, Took", ("g", "2026-07-01 02:00:00", 10203)),
            "columns": {"package": "Job", "end": "At1", "duration": "Took"},
            "duration_unit": "hhmmss",
        },
        labelled={
            "query": "SELECT 'h' AS Job, TIMESTAMPTZ '2026-07-01 01:00:00+00' AS At1, 1500 AS Took",
            "columns": columns,
            "duration_unit": "ms",
            "ignore_offsets": True,
        },
    )
    assert "A duration of e is no number" in project.load().err
    runs = {
        name: rest
        for name, *rest in project.rows("PackageBatches", "PackageName", "DurationSec", "StartTime")
    }
    assert [runs[name][0] for name in "abcdefgh"] == [90, 90.5, 86401, None, None, 7200, 3723, 1.5]
    assert (runs["g"][1], runs["h"][1]) == (datetime(2026, 7, 1, 0, 57, 57), datetime(2026, 7, 1, 1))


def test_parents_rejected_rows_and_flags_that_start_as_no(project_on):
    def rows(master, child, none):
        day = "2026-07-01 01:"
        return values(
            "Own, Job, Began, Ended, Caller, Bad, Good",
            (master, "Master", f"{day}00:00", f"{day}30:00", none, 0, "Y"),
            (child, "Child", f"{day}00:00", f"{day}10:00", master, 7, "N"),
            (child * 2, "Late", f"{day}40:00", None, master, -1, "N"),
        )

    columns = {"package": "Job", "start": "Began", "end": "Ended", "parent": "Caller", "rejected": "Bad"}
    columns["status"] = "Good"
    flags = {"statuses": {"succeeded": "Y", "failed": "N", "running": "N"}}
    project = project_on(
        ids={"query": rows(1, 2, 1), "columns": {**columns, "id": "Own"}, **flags},
        guids={"query": rows("{A-1}", "b", None), "columns": {**columns, "execution": "Own"}, **flags},
    )
    project.load()
    for source in project.sources:
        runs = {run["PackageName"]: run for run in project.rows("PackageBatches") if run["Source"] == source}
        assert {
            name: (run["ParentRunKey"], run["RowsFailed"], run["Status"]) for name, run in runs.items()
        } == {
            "Master": (None, 0, "Succeeded"),
            "Child": (runs["Master"]["PackageRunKey"], 7, "Failed"),
            "Late": (None, None, "Running"),
        }


@pytest.mark.parametrize("engine", ["sqlite", *SERVERS])
def test_a_query_joins_tables(new_database, new_project, engine):
    url = new_database(engine)
    write_rows(
        url, "runs", {"id": "int", "began": "datetime2", "took": "int"}, [(1, "2026-07-01 01:00:00", 90)]
    )
    query = """WITH names (id, job) AS (SELECT 1, 'Load; it''s (all' /* ; */) -- don't (
        SELECT runs.*, job FROM runs JOIN names ON names.id = runs.id ORDER BY began; -- done"""
    columns = {"id": "id", "package": "job", "start": "began", "duration": "took"}
    project = new_project(
        {"dw": {"kind": "run_log", "url": url, "timezone": "UTC", "query": query, "columns": columns}}
    )
    project.load()
    assert project.rows("PackageBatches", "PackageName", "DurationSec") == [("Load; it's (all", 90)]


@pytest.mark.parametrize("dialect", ["mssql", "postgresql", "oracle", "duckdb", "sqlite"])
@pytest.mark.parametrize(
    "query",
    [
        "DROP TABLE runs",
        "SELECT 1; DROP TABLE runs",
        "SELECT * INTO copy FROM runs",
        "WITH gone AS (DELETE FROM runs RETURNING *) SELECT * FROM gone",
        "SELECT 1 AS a) q DROP TABLE runs SELECT * FROM (SELECT 1 AS a",
        "SELECT 'open",
        "SELECT 1 /* open",
        "SELECT * FROM OPENQUERY(other, 'EXEC purge')",
        "-- nothing",
    ],
)
def test_anything_but_one_select_never_reaches_the_server(dialect, query):
    with pytest.raises(ConfigError, match="one SELECT"):
        open_query(SourceDatabase(dialect, "dw", fetch=None), query)


@pytest.mark.parametrize(
    "call", ["enable_logging(storage = 'file')", '"Enable_Profiling" ()', "query('FROM x')"]
)
def test_duckdb_gets_no_call_that_writes_a_file(call):
    with pytest.raises(ConfigError, match="can write files"):
        open_query(SourceDatabase("duckdb", "dw", None), f"SELECT * FROM runs, {call}")


@pytest.mark.validators
def test_microsofts_parser_accepts_what_surrounds_a_query():
    sent = []

    def fetch(sql):
        sent.append(sql)
        yield pa.table({"RunId": [1], "Job": ["Load"]})

    query = "WITH named AS (SELECT RunId, [Job] FROM audit.Run) -- all\nSELECT * FROM named ORDER BY RunId;"
    TableSample.of(*open_query(SourceDatabase("mssql", "dw", fetch), query))
    assert any("SELECT TOP 2000" in sql.partition("WITH named")[2] for sql in sent)
    assert [(sql, errors) for sql in sent if (errors := syntax_errors(sql))] == []


def test_sql_server_gets_no_statement_behind_a_with():
    with pytest.raises(ConfigError, match="one SELECT"):
        open_query(
            SourceDatabase("mssql", "dw", None), "WITH a AS (SELECT 1 AS n) MERGE runs USING a SELECT 1"
        )


@pytest.mark.parametrize("engine", SERVERS[:2])
def test_a_function_in_a_query_cannot_write(new_database, engine):
    url = new_database(engine)
    server = sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg"), poolclass=sa.NullPool)
    with server.begin() as connection:
        connection.exec_driver_sql(
            "CREATE TABLE runs AS SELECT 1 AS id; "
            "CREATE FUNCTION purge() RETURNS int LANGUAGE sql AS 'DELETE FROM runs RETURNING id'"
        )
    with open_source(parse_url(url), 10) as db:

        def run(query):
            reader, log = open_query(db, query)
            return reader.query("sources/custom/value", log=log, column="a", where="1 = 1")

        run("SELECT set_config('default_transaction_read_only', 'off', false) AS a")
        with pytest.raises(AuditError, match="read-only transaction"):
            run("SELECT purge() AS a")
        assert run("SELECT id AS a FROM runs")["sample"].to_pylist() == [1]


def test_named_steps_are_judged_by_the_last_name(tmp_path, new_project):
    nights = [
        "Start Get Load Send",
        "start GET Send",
        "Start Get Fix Load",
        "Start Get Error Send",
        "Start Get Load Send",
    ]
    rows = [
        ("Nightly", step, f"2026-07-0{day} 01:{minute**2:02}:00")
        for day, steps in enumerate(nights, 1)
        for minute, step in enumerate(steps.split())
    ]
    log = sqlite3.connect(tmp_path / "log.sqlite", isolation_level=None)
    log.execute("CREATE TABLE etlJobTracking (JobName, JobStepNumber, JobTime)")
    source = {"kind": "step_log", "url": f"sqlite:///{tmp_path}/log.sqlite", "timezone": "UTC"}
    sliced, whole = new_project({"jobs": source}), new_project({"jobs": source})
    for part in (rows[:2], rows[2:7], rows[7:]):
        log.executemany("INSERT INTO etlJobTracking VALUES (?, ?, ?)", part)
        sliced.load()
    log.close()
    whole.load()
    assert sliced.star() == whole.star()
    statuses = ["Succeeded", "Succeeded", "Abandoned", "Failed", "Succeeded"]
    assert [status for (status,) in whole.rows("ETLPhaseBatches", "Status")] == statuses
    assert whole.rows("PackageBatches", "PackageName", "DurationSec")[:3] == [
        ("Get", 60),
        ("Load", 180),
        ("Send", 300),
    ]
    source["last_step"] = "load"
    whole.load()
    assert "".join(status[0] for (status,) in whole.rows("ETLPhaseBatches", "Status")) == "SASFS"
