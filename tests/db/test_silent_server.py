"""A source that stops answering, or drops the connection."""

import socket
import time

import pytest

from etl_audit.db import connection
from etl_audit.db.address import parse_url
from etl_audit.db.source_database import open_source
from etl_audit.db.user_query import open_query
from etl_audit.errors import AuditError
from etl_audit.warehouse import duckdb_file
from support.proxy import proxy_to
from support.ssis import Log, LogTable

SERVERS = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "odbc", "sqlserver")]
LOG = Log().package("Load", 0, 60).table
READS_EVENTS = "AS row_time"


@pytest.mark.parametrize("server", SERVERS)
def test_it_is_given_up_and_leaves_the_warehouse_to_others_meanwhile(server, ssis_project):
    project = ssis_project(LOG, server, timeout=6)
    with proxy_to(project.log.url, READS_EVENTS) as proxy:
        project.sources["ssis"]["url"] = proxy.url
        with project.start("load") as process:
            assert proxy.is_triggered.wait(60)
            began = time.monotonic()
            assert project.rows("Loads", "Outcome") == [("Running",)]
            _, messages = process.communicate(timeout=60)
    assert 6 < time.monotonic() - began < 20
    assert (process.returncode, messages.count("\n")) == (1, 1), messages
    assert "stopped answering" in messages
    assert project.rows("Loads", "Outcome") == [("Failed",)]


@pytest.mark.postgres
def test_a_new_source_that_is_silent_holds_up_no_other_new_one(ssis_project, new_database):
    project = ssis_project(LOG, "postgres", timeout=600)
    for name, start in (("held", 100), ("new", 200)):
        project.sources[name] = LogTable(
            new_database("sqlite"), Log().package(name, start, 300).table
        ).source()
    project.load("--source", "held")
    with proxy_to(project.log.url, READS_EVENTS) as proxy:
        project.sources["ssis"]["url"] = proxy.url
        with project.start("load", "--source", "ssis") as process:
            try:
                assert proxy.is_triggered.wait(60)
                project.load("--source", "new")
                assert process.poll() is None
            finally:
                process.kill()


def test_oracles_driver_is_given_up_and_other_sources_load(ssis_project, monkeypatch):
    monkeypatch.setattr(duckdb_file, "PATIENCE_SEC", 0)  # each session steps aside at every chunk
    project = ssis_project(LOG)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"oracle://me:secret@127.0.0.1:{silent.getsockname()[1]}/?service_name=BI"
        project.sources["silent"] = {"kind": "dac", "url": url, "timezone": "UTC", "timeout": 1}
        result = project.run("load")
    assert result.code == 1
    assert "stopped answering" in result.err
    assert project.rows("PackageBatches", "Status") == [("Succeeded",)]


@pytest.mark.parametrize("server", SERVERS)
def test_a_dropped_connection_is_opened_again(server, ssis_project, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_AFTER_SEC", (0,))
    project = ssis_project(LOG, server)
    with proxy_to(project.log.url, READS_EVENTS, drops=True) as proxy:
        project.sources["ssis"]["url"] = proxy.url
        assert project.load().out.startswith("ssis: 2 new rows")
        assert proxy.is_triggered.is_set()


@pytest.mark.postgres
def test_the_server_ends_the_transaction_of_a_query_that_was_cut_off(new_database):
    url = new_database("postgres")
    with open_source(parse_url(url), 7) as db:
        reader, log = open_query(db, "SELECT current_setting('idle_in_transaction_session_timeout') AS a")
        found = reader.query("sources/custom/value", log=log, column="a", where="1 = 1")
    assert found["sample"].to_pylist() == ["7s"]


@pytest.mark.sqlserver
def test_a_query_on_sql_server_leaves_no_transaction_open(new_database):
    with open_source(parse_url(new_database("sqlserver")), 60) as db:
        reader, log = open_query(db, "SELECT @@TRANCOUNT AS a")
        assert reader.query("sources/custom/value", log=log, column="a", where="1 = 1")[0].to_pylist() == [1]
        assert db.query("sources/custom/value", log=log, column="a", where="1 = 1")[0].to_pylist() == [0]


@pytest.mark.odbc
def test_the_error_of_a_statement_does_not_keep_its_connection_open(new_database):
    url = parse_url(new_database("odbc"))
    with open_source(url, 60) as db, pytest.raises(AuditError) as kept:
        db.open_table("missing", "missing")

    sessions = "SELECT count(*) AS a FROM pg_stat_activity WHERE datname = current_database()"
    give_up = time.monotonic() + 5  # the server takes a moment to end a session
    with open_source(url, 60) as db:
        while db.query("sources/custom/value", log=f"({sessions}) s", column="a", where="1 = 1")[
            0
        ].to_pylist() != [1]:
            assert time.monotonic() < give_up, kept
