"""Whatever etl-audit sends to SQL Server passes Microsoft's parser, and avoids what only the server refuses.

No statement is listed here. They are caught as the commands run on DuckDB, and spelt for SQL Server.
"""

import re
from dataclasses import replace

import pyarrow as pa
import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mssql
from sqlalchemy.sql import visitors

from etl_audit.db import drivers, source_database
from etl_audit.db.drivers import Driver
from etl_audit.simulate import Incident, simulate, write_log
from etl_audit.simulate.kinds import SIMULATED_KINDS, log_class
from etl_audit.simulate.kinds.base import State
from etl_audit.simulate.write import write_tables
from etl_audit.sqlfiles import list_sql, read_sql
from etl_audit.warehouse.migrate import _SCHEMAS
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import metadata
from support.bi import saved_snapshots
from support.estates import MESSY
from support.tsql import syntax_errors

pytestmark = pytest.mark.validators

MAX_PARAMETERS = 2_098  # the driver takes two of the 2,100
# What may stand before a bracket. The parser takes any name there for a function; these exist since 2012.
KEYWORDS = """
    all and apply as between by case clustered distinct else exists from group having in join key
    nonclustered not on or over select then top union values when where with"""
TYPES = "char datetime2 decimal nchar numeric nvarchar varbinary varchar"
FUNCTIONS = """
    abs avg cast charindex coalesce concat convert count count_big datalength dateadd datediff datepart
    db_name dense_rank floor has_perms_by_name is_member is_srvrolemember isnull lag lead left len lower
    ltrim max min nullif object_id quotename replace right round row_number rtrim schema_id schema_name
    serverproperty substring sum switchoffset sysdatetimeoffset upper"""
KNOWN = set(f"{KEYWORDS} {TYPES} {FUNCTIONS}".split())


def faults(sql):
    found = [message for _, message in syntax_errors(sql)]
    code = re.sub(r"--.*|'[^']*'|\[[^\]]*\]", "''", sql).lower()
    # Drops the names of tables that a list of columns follows.
    code = re.sub(r"\b(table|into|index \w+ on) [\w.]+|\) \w+(?= \([\w, ]+\))", " as", code)
    found += [f"no function {name}" for name in set(re.findall(r"(\w+)\s*\(", code)) - KNOWN]
    found += [f"no {word} in T-SQL" for word in re.findall(r"::|\|\||\b(?:true|false|boolean)\b", code)]
    if code.count("?") > MAX_PARAMETERS:
        found.append("too many parameters")
    return found


def assert_valid(statements):
    if refused := [f"{found} in {sql}" for sql in statements if (found := faults(sql))]:
        pytest.fail("\n\n".join(refused))


def sql_server_dialect():
    dialect = mssql.pyodbc.dialect(paramstyle="qmark")
    dialect.server_version_info = (15, 0)
    dialect._setup_version_attributes()
    return dialect


def as_tsql(statement):
    if isinstance(statement, sa.Select):
        for part in visitors.iterate(statement):
            if isinstance(part, sa.Select):
                refuse_what_the_server_does(part)
    is_select = isinstance(statement, sa.Select | sa.Update | sa.Delete)
    return str(
        statement.compile(dialect=sql_server_dialect(), compile_kwargs={"render_postcompile": is_select})
    )


def refuse_what_the_server_does(query):
    # The server cannot tell that a parameter in the select list is the one in GROUP BY.
    for grouped in query._group_by_clauses:
        assert not any(isinstance(part, sa.BindParameter) for part in visitors.iterate(grouped)), str(query)
    for part in visitors.iterate(query):
        if isinstance(part, sa.Function) and part.name.lower() in ("min", "max", "sum", "avg"):
            assert not any(isinstance(value.type, sa.Boolean) for value in part.clauses), f"{part} of a bit"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT a FROM t LIMIT 1",
        "SELECT (a > 1) AS flag FROM t",
        "SELECT a FROM t WHERE flag",
        "SELECT a FROM t WHERE flag = true",
        "SELECT a FROM (SELECT a FROM t ORDER BY a) AS s",
        "SELECT length(a) FROM t",
        "SELECT a::int FROM t",
        pytest.param(f"SELECT a FROM t WHERE a IN ({'?, ' * 2100}?)", id="2,101 parameters"),
    ],
)
def test_the_check_catches(sql):
    assert faults(sql)


def test_tables_keys_and_indexes():
    statements = []
    server = sa.create_mock_engine("mssql+pyodbc://", lambda ddl, *_, **__: statements.append(as_tsql(ddl)))
    metadata.create_all(server, checkfirst=False)
    assert sum("CREATE TABLE" in sql for sql in statements) == len(metadata.tables)
    assert any("CREATE CLUSTERED INDEX" in sql for sql in statements)
    assert_valid(statements)


def test_keys_fit_sql_servers_limit():
    def size(columns):
        return sum(
            2 * column.type.length if isinstance(column.type, sa.Unicode) else 16 for column in columns
        )

    # A longer key is accepted with a warning, and a long row fails later.
    for table in metadata.tables.values():
        for key in (table.primary_key, *table.indexes):
            is_clustered = key.dialect_options["mssql"]["clustered"]
            assert size(key.columns) <= (900 if is_clustered else 1700), key.name


def test_statements_written_for_sql_server_alone():
    names = [name for folder in ("warehouse", "setup") for name in list_sql(folder) if name.endswith("mssql")]
    assert "warehouse/lock_mssql" in names
    assert_valid(
        [_SCHEMAS["mssql"], *(as_tsql(sa.text(read_sql(name).replace("{ours}", "'aud'"))) for name in names)]
    )


@pytest.fixture
def warehouse_statements(monkeypatch):
    """Collects each statement that goes through SQLAlchemy, or past it as a bulk read."""
    caught, read = [], Session.read

    def catch(connection, statement, *_):
        # Plain strings, and the dialect's own look at its catalogue, are particular to an engine.
        if not isinstance(statement, str) and "duckdb_tables()" not in getattr(statement, "text", ""):
            caught.append(statement)

    monkeypatch.setattr(Session, "read", lambda self, query: caught.append(query) or read(self, query))
    sa.event.listen(sa.Engine, "before_execute", catch)
    yield caught
    sa.event.remove(sa.Engine, "before_execute", catch)


def test_what_the_commands_send_to_the_warehouse(warehouse_statements, new_database, new_project):
    spike = Incident(
        "spike", MESSY.first_night.replace(month=11, day=25), "Package002", "DFT-002-1", "rows", 20
    )
    simulation, url = (
        simulate(replace(MESSY, nights=45, deadline="02:00", incidents=(spike,))),
        new_database("duckdb"),
    )
    jobs, jobs_url = log_class("agent")(), new_database("duckdb")
    write_tables(jobs.tables(), jobs_url)
    project = new_project(
        {"uk": {**simulation.source_settings, "url": url}, "jobs": {**jobs.settings, "url": jobs_url}}
    )
    project.sources["dw"] = {"kind": "tables", "url": new_database("duckdb")}
    write_tables(saved_snapshots().tables(), project.sources["dw"]["url"])
    half = simulation.log.num_rows // 2
    for rows in (simulation.log[:half], simulation.log[half:]):
        write_log(rows, url)
        project.load()
    for command in (
        "backfill --from 2026-10-20 --to 2026-10-22",
        "analyze",
        "status",
        "why",
        "compare --around 2026-11-20",
        "health",
        "report",
        "check",
    ):
        before = len(warehouse_statements)
        project.ok(*command.split())
        assert len(warehouse_statements) > before
    project.ok("why", "--system", "UK", "--phase", "Staging", "--date", spike.date)
    project.ok("move", "--to", new_database("duckdb"))
    project.sources["renamed"] = {**project.sources.pop("uk"), "renamed_from": "uk", "error_text": False}
    del project.sources["jobs"]
    project.load()
    project.ok("forget", "jobs")

    statements = set(map(as_tsql, warehouse_statements))
    assert sum(sql.startswith("CREATE VIEW") for sql in statements) == len(list_sql("views"))
    assert {"SELECT", "INSERT", "UPDATE", "DELETE"} <= {sql.split()[0] for sql in statements}
    assert_valid(statements)


def source_statements(monkeypatch, new_project, source, states):
    """Read a DuckDB log in each state, then again as if it were SQL Server and gave the same answers."""
    answers, sent = [], []
    open_driver, database = drivers.open_driver, source_database.SourceDatabase

    def record(parts):
        answers.append(parts)
        yield from parts

    def recording(url, timeout):
        driver = open_driver(url, timeout)
        return Driver(lambda sql: record(list(driver.fetch(sql))), driver.close)

    def replay(sql):
        sent.append(sql)
        if sql == read_sql("sources/server_mssql"):  # which no other server is asked
            yield pa.table({"has_snapshots": [1], "reads_versions": [0]})
        else:
            yield from answers.pop(0)

    def read(project):
        for write in states:
            write()
            project.load()
        project.ok("backfill", "--from", "2026-01-01", "--to", "2026-12-31")
        project.ok("check")

    monkeypatch.setattr(drivers, "open_driver", recording)
    read(new_project({"log": source}))
    states = [lambda: None for _ in states]
    monkeypatch.setattr(
        source_database, "SourceDatabase", lambda _, place, *__: database("mssql", place, replay)
    )
    read(new_project({"log": source}))
    assert sent and not answers
    return set(sent)


# The catalog is asked other questions on SQL Server than elsewhere: see sources/test_microsoft_statements.py.
@pytest.mark.parametrize("kind", [kind for kind in SIMULATED_KINDS if kind != "ssisdb"])
def test_what_is_sent_to_a_log(kind, monkeypatch, new_project, new_database):
    log, url = log_class(kind)(nights=3), new_database("duckdb")
    in_mid_run = State(at=log.night_start(1).replace(minute=57))
    states = [lambda: write_tables(log.tables(in_mid_run), url), lambda: write_tables(log.tables(), url)]
    source = {**log.settings, "url": url, "since": "2025-12-01"}
    assert_valid(source_statements(monkeypatch, new_project, source, states))
