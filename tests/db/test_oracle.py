"""The Oracle path with no Oracle: a stand-in answers from DuckDB, and SQLFluff parses what it is sent."""

import inspect
import re
from datetime import timedelta

import duckdb
import oracledb
import pytest
import sqlfluff

from etl_audit.simulate.kinds import log_class
from etl_audit.simulate.kinds.base import State
from etl_audit.simulate.write import write_tables

RESERVED = "SESSION|COMMENT|DATE|FILE|GROUP|LEVEL|MODE|NUMBER|ROWS?|SIZE|START|USER"
URL = "oracle://audit:secret@db.invalid:1521/?service_name=BIAPPS"


class StandIn:
    """A connection and its cursor. Like Oracle, it gives the names of a result's columns in upper case."""

    def __init__(self, path, sent):
        self._db, self._sent = duckdb.connect(path, read_only=True), sent
        self._db.execute(
            "CREATE TEMP VIEW all_objects AS SELECT upper(table_schema) AS owner, "
            "upper(table_name) AS object_name, 'TABLE' AS object_type FROM information_schema.tables"
        )
        self.close = self._db.close
        self.fetchmany = self._db.fetchmany

    def cursor(self):
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def execute(self, sql, **options):
        assert set(options) <= set(inspect.signature(oracledb.Cursor.execute).parameters)
        self._sent.append(sql)
        self.description = [(column[0].upper(),) for column in self._db.execute(sql).description]


def faults(sql):
    """SQLFluff's grammar takes much that Oracle refuses, so the commonest of that is looked for as well."""
    code = re.sub(r"--.*|'[^']*'", "", sql)
    rules = {
        "a semicolon, bind variable or bracket": r"[;:?\[]",
        "AS before a table's alias": r"(?i)\b(FROM|JOIN) \S+ AS ",
        "an identifier over 30 characters": r"\w{31}",
        "another engine's word": r"(?i)\b(LIMIT|TOP|TRUE|FALSE|TEXT)\b",
        "a reserved word as an alias": rf"(?i)\bAS ({RESERVED})\b",
    }
    found = [fault for fault, pattern in rules.items() if re.search(pattern, code)]
    try:
        sqlfluff.parse(sql, dialect="oracle")
    except sqlfluff.api.APIParsingError as error:
        found.append(str(error))
    return found


@pytest.mark.parametrize(
    "sql",
    ["SELECT a FROM t AS x", "SELECT a FROM t WHERE", "SELECT [a] FROM t", "SELECT a AS session FROM t"],
)
def test_the_checker_finds_faults(sql):
    assert faults(sql)


@pytest.mark.parametrize("kind", ["informatica", "dac"])
def test_the_kinds_load_through_the_oracle_driver_with_statements_that_parse(
    kind, new_project, tmp_path, monkeypatch
):
    log, path, sent = log_class(kind)(nights=3), tmp_path / "source.duckdb", []

    def connect(dsn, **arguments):
        parameters = oracledb.ConnectParams(**arguments)
        parameters.parse_connect_string(dsn)
        assert (parameters.user, parameters.host, parameters.service_name) == (
            "audit",
            "db.invalid",
            "BIAPPS",
        )
        return StandIn(path, sent)

    monkeypatch.setattr(oracledb, "connect", connect)
    project = new_project({"log": {**log.settings, "url": URL, "since": "2020-01-01"}})
    write_tables(log.tables(State(at=log.night_start(1) + timedelta(minutes=1))), f"duckdb:///{path}")
    project.load()
    write_tables(log.tables(), f"duckdb:///{path}")
    project.load()
    assert project.rows("PackageBatches", "Status") == [("Succeeded",)] * log.expected_runs().num_rows
    with duckdb.connect(path) as db:
        db.execute(
            "DROP TABLE infa.REP_WFLOW_RUN"
            if kind == "informatica"
            else "ALTER TABLE dac.W_ETL_DEFN_RUN DROP START_TS; "
            "CREATE TABLE dac.W_ETL_OBJ_REF (OBJ_WID text, OBJ_REF_WID text)"
        )
    with project.config.sources["log"].reader() as reader:
        assert list(reader.rows_between(log.night_start(0), log.night_start(2)))
        assert reader.read("IN (1, 2)")

    shapes = {re.sub(r"\d+", "1", sql): sql for sql in sent}
    assert len(shapes) >= 10
    assert {sql: found for sql in shapes.values() if (found := faults(sql))} == {}


@pytest.mark.parametrize(
    ("message", "remedy"),
    [
        ("DPY-3010: connections to this database server version are not supported", "thick_mode=true"),
        ('DPY-6005: cannot connect to database.\nDPY-6003: SID "BI" is not registered', "?service_name=NAME"),
        ("ORA-01017: invalid username/password; logon denied", "Check the user and password"),
    ],
)
def test_a_refused_connection_names_its_remedy(message, remedy, new_project, monkeypatch):
    def connect(**_):
        raise oracledb.DatabaseError(message)

    monkeypatch.setattr(oracledb, "connect", connect)
    result = new_project({"log": {"kind": "dac", "url": URL, "timezone": "UTC"}}).run("load")
    assert result.code == 1
    assert remedy in result.err and "secret" not in result.err


def test_thick_mode_loads_oracles_client_and_is_no_connection_parameter(new_project, monkeypatch):
    calls = []

    def connect(**arguments):
        calls.append("thick_mode" in arguments)
        raise oracledb.DatabaseError("ORA-01017")

    monkeypatch.setattr(oracledb, "init_oracle_client", lambda **_: calls.append("client"))
    monkeypatch.setattr(oracledb, "connect", connect)
    new_project({"log": {"kind": "dac", "url": f"{URL}&thick_mode=true", "timezone": "UTC"}}).run("load")
    assert calls == ["client", False]
