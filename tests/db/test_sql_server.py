"""How SQL Server is asked, and how its errors are understood. Most use a stand-in for arrow-odbc's connection."""

import re
import sys
from types import SimpleNamespace

import pyarrow as pa
import pytest
import sqlalchemy as sa

from etl_audit.db import connection, drivers, source_database
from etl_audit.db.address import parse_url
from etl_audit.db.explain import explained
from etl_audit.db.source_database import Table, open_source
from etl_audit.errors import AuditError, BriefError, DeniedError, TooSlowError, TransientError
from etl_audit.warehouse import row_versions
from etl_audit.warehouse.store import FACTS_LOCK
from etl_audit.warehouse.tables.star import package_runs
from support.ssis import Log
from support.tables import write_rows

URL = "mssql://me:secret@db.invalid/SSISDB?driver=Any"
CONNECT, EXECUTE = "SQLDriverConnect", "SQLExecDirect"
OdbcError = type("Error", (Exception,), {"__module__": "arrow_odbc.error"})
PyodbcError = type("Error", (Exception,), {"__module__": "pyodbc"})


def odbc_error(call, state, number, text="?"):
    return OdbcError(
        f"ODBC emitted an error calling '{call}':\nState: {state}, Native error: {number}, Message: {text}"
    )


@pytest.mark.parametrize(
    ("call", "state", "number", "text", "kind", "remedy"),
    [
        (CONNECT, "42000", 4060, "Die Datenbank kann nicht geöffnet werden.", TransientError, "that it is online"),
        (CONNECT, "28000", 18456, "Fehler bei der Anmeldung", AuditError, "user and password"),
        (CONNECT, "28000", 18456, "Fehler für 'NT-AUTORITÄT\\ANONYMOUS-ANMELDUNG'", AuditError, "SPN"),
        (CONNECT, "08001", 53, "Named Pipes Provider: Could not open [53].", TransientError, "host and port"),
        (CONNECT, "HYT00", 0, "Anmeldungstimeout abgelaufen", TransientError, "host and port"),
        (CONNECT, "08001", -2146893019, "SSL-Anbieter: Die Zertifikatkette", AuditError, "not trusted"),
        (CONNECT, "08001", -1, "SSL Provider: [certificate verify failed]", AuditError, "not trusted"),
        (CONNECT, "08001", 10054, "SSL Provider: forcibly closed by the remote host.", BriefError, "dropped"),
        (CONNECT, "HY000", 40613, "Database 'a' is not currently available.", BriefError, "failing over"),
        (EXECUTE, "42000", 983, "Impossible d'accéder à la base de données", BriefError, "failing over"),
        (EXECUTE, "08S01", 104, "TCP Provider: Error code 0x68", BriefError, "dropped"),
        (EXECUTE, "40001", 1205, "Die Transaktion (Prozess-ID 52) wurde als Opfer gewählt.", BriefError, "gave way"),
        (EXECUTE, "42000", 1222, "Das Timeout für Sperranforderung wurde überschritten.", BriefError, "gave way"),
        (EXECUTE, "HYT00", 0, "Abfragetimeout abgelaufen", TooSlowError, "timeout setting"),
        (EXECUTE, "42000", 229, "Die SELECT-Berechtigung wurde verweigert.", DeniedError, "Grant"),
        (EXECUTE, "42S22", 207, "Invalid column name 'kerberos certificate'.", AuditError, "etl-audit check"),
    ],
)  # fmt: skip
def test_errors_are_known_by_their_codes(call, state, number, text, kind, remedy):
    for error in (
        odbc_error(call, state, number, text),
        PyodbcError(state, f"[{state}] {text} ({number}) ({call})"),
    ):
        with pytest.raises(AuditError, match=remedy) as raised, explained("db"):
            raise error
        assert raised.type is kind


@pytest.fixture
def server(monkeypatch):
    """It answers every statement with its row, but first raises each of its ``errors`` whose words the statement has."""
    row = {"version": "15.0.4335.1", "has_snapshots": 0, "reads_versions": 0}
    server = SimpleNamespace(row=row, errors=[], logins=[], sent=[])

    def fail(text):
        if server.errors and server.errors[0][0] in text:
            raise server.errors.pop(0)[1]

    def read_arrow_batches(sql, **_):
        server.sent.append(sql)
        fail(sql)
        return pa.Table.from_pylist([server.row]).to_reader()

    def connect(text, **_):
        server.logins.append(text)
        fail(text)
        return SimpleNamespace(read_arrow_batches=read_arrow_batches)

    monkeypatch.setattr(connection, "RETRY_AFTER_SEC", (0, 0))
    monkeypatch.setattr(drivers, "_logins", {})
    monkeypatch.setitem(sys.modules, "arrow_odbc", SimpleNamespace(connect=connect, Error=OdbcError))
    return server


def read_watermark_and_detail(url=URL):
    log = Table("log", "log", {name: name for name in ("execution_id", "created_time", "data_stats_id")})
    with open_source(parse_url(url), 120) as db:
        db.query("sources/id_bounds", log=log, id="id", where="1 = 1")
        db.query("sources/ssisdb/select_buffer_block", log=log, ids="= 1")


@pytest.mark.parametrize(
    ("options", "errors", "levels"),
    [
        ({}, [], ["READ COMMITTED", "READ UNCOMMITTED"]),
        ({"reads_versions": 1}, [], ["READ COMMITTED", "READ COMMITTED"]),
        ({"has_snapshots": 1}, [], ["SNAPSHOT", "SNAPSHOT"]),
        (
            {"has_snapshots": 1},
            [("LEVEL SNAPSHOT", odbc_error(EXECUTE, "42000", 3952))],
            ["SNAPSHOT", "READ COMMITTED", "READ UNCOMMITTED"],
        ),
    ],
)
def test_each_statement_gives_way_to_the_etl(server, options, errors, levels):
    server.row.update(options)
    server.errors += errors
    read_watermark_and_detail()
    assert [re.search("ISOLATION LEVEL (.*);", sql)[1] for sql in server.sent[1:]] == levels
    assert all("LOCK_TIMEOUT 10000;" in sql and "DEADLOCK_PRIORITY LOW;" in sql for sql in server.sent)
    read_watermark_and_detail(f"{URL}&app=ours")
    assert [re.findall(r"(?i)\bapp=([\w-]+)", text) for text in server.logins] == [["etl-audit"], ["ours"]]


def test_brief_faults_are_tried_three_times(server):
    deadlock = ("first_id", odbc_error(EXECUTE, "40001", 1205))
    server.errors += [("SSISDB", odbc_error(CONNECT, "HY000", 40613)), deadlock, deadlock]
    read_watermark_and_detail()
    server.errors += [deadlock] * 4
    with pytest.raises(TransientError, match="gave way"):
        read_watermark_and_detail()
    assert server.errors == [deadlock]


@pytest.mark.parametrize(
    ("refusing", "remedy"), [(["SSISDB"], "cannot open"), (["SSISDB", "master"], "password")]
)
def test_on_windows_a_bare_login_failed_is_told_from_a_database_that_cannot_be_opened(
    server, refusing, remedy, monkeypatch
):
    monkeypatch.setattr(drivers, "_HIDES_WHY_LOGIN_FAILED", True)
    server.errors += [(name, odbc_error(CONNECT, "28000", 18456)) for name in refusing]
    with pytest.raises(AuditError, match=remedy):
        read_watermark_and_detail()


@pytest.mark.parametrize(("on_windows", "logins"), [(False, 1), (True, 2)])
def test_sources_that_share_a_refused_login_try_it_only_for_the_first(
    server, new_project, monkeypatch, on_windows, logins
):
    monkeypatch.setattr(drivers, "_HIDES_WHY_LOGIN_FAILED", on_windows)
    server.errors += [("", odbc_error(CONNECT, "28000", 18456))] * 6
    sources = {name: {"kind": "ssisdb", "url": URL.replace("SSISDB", name)} for name in ("a", "b", "c")}
    assert new_project(sources).run("load").err.count("Check the user and password") == 3
    assert len(server.logins) == logins


def test_check_names_the_oldest_version(server, new_project):
    server.row["version"] = "10.50.6000.34"
    source = new_project({"ssis": {"kind": "ssisdb", "url": URL}}).config.sources["ssis"]
    (remark,) = source.inspect_server()
    assert remark.is_problem and "SQL Server 2012" in remark.text
    server.row["version"] = "11.0.7001.0"
    assert not list(source.inspect_server())


@pytest.mark.parametrize("options", [{}, {"has_snapshots": 1}, {"reads_versions": 1}])
def test_an_own_log_is_capped_and_check_says_so_only_without_row_versions(server, new_project, options):
    server.row.update(options)
    source = new_project({"dw": {"kind": "run_log", "query": "SELECT 1", "url": URL, "timezone": "UTC"}})
    source = source.config.sources["dw"]
    with source.open_log() as (db, log):
        db.capped_query("sources/step_log/select", log=log, job=1, step=1, time=1, where="1 = 1")
    assert ("SELECT TOP (4001)" in server.sent[-1]) == (not options)
    advice = [remark.text for remark in source.inspect_server() if not remark.is_problem]
    assert ["ALLOW_SNAPSHOT_ISOLATION" in text for text in advice] == [True] * (not options)


@pytest.mark.sqlserver
@pytest.mark.parametrize(
    "settings", [{}, {"query": "SELECT PackageName, PackageStartDate, PackageEndDate FROM DWLog"}]
)
def test_capped_statements_bring_each_run_once(settings, new_database, new_project, monkeypatch):
    """The query has no id, so it is read by time. Ten runs of one second are over the cap, and cannot be cut."""
    monkeypatch.setattr(source_database, "reads_take_locks", lambda server: True)
    monkeypatch.setattr(source_database, "MAX_LOCKED_ROWS", 8)
    days = [*range(1, 21), *[21] * 10]
    runs = [
        (n, f"P{n:02}", f"2026-06-{day:02} 01:00", f"2026-06-{day:02} 02:00") for n, day in enumerate(days)
    ]
    times = dict.fromkeys(("PackageStartDate", "PackageEndDate"), "datetime2")
    url = new_database("sqlserver")
    write_rows(url, "DWLog", {"LogId": "int", "PackageName": "varchar(20)", **times}, runs)
    project = new_project({"dw": {"kind": "run_log", "url": url, "timezone": "UTC", **settings}})
    project.load()
    assert project.rows("PackageBatches", "PackageName") == [(name,) for _, name, *_ in runs]
    assert max(total for (total,) in project.rows("Chunks", "RowTotal") if total != 10) <= 8


@pytest.mark.parametrize(("is_own", "changes"), [(1, 2), (None, 0)])
def test_row_versions_are_turned_on_only_in_a_database_of_our_own(is_own, changes):
    class Warehouse:
        dialect = SimpleNamespace(name="mssql", set_isolation_level=lambda *_: None)
        connection, sent = SimpleNamespace(dbapi_connection=None), list[str]()

        def exec_driver_sql(self, sql):
            self.sent.append(sql)
            return self

        def one(self):
            return {"version": "15.0", "has_snapshots": 0, "reads_versions": 0}

        def scalar(self):
            return is_own

        def mappings(self):
            return self

        rollback = mappings

    row_versions.turn_on(Warehouse(), ["aud"])
    assert sum(sql.startswith("ALTER DATABASE") for sql in Warehouse.sent) == changes
    ((advice, is_problem),) = row_versions.objections(Warehouse())
    assert "READ_COMMITTED_SNAPSHOT ON" in advice and not is_problem


@pytest.mark.sqlserver
def test_a_reader_sees_one_state_and_waits_for_no_load(ssis_project, new_database):
    project = ssis_project(Log().package("Load", 0, 60).table, warehouse=new_database("sqlserver"))
    project.load()
    count = sa.select(sa.func.count()).select_from(package_runs)
    with project.config.open_warehouse() as warehouse, warehouse.session(FACTS_LOCK) as writer:
        writer.delete(package_runs)
        with project.session() as reader:
            assert reader.value(count) == 1
            writer.commit()
            assert reader.value(count) == 1
    assert project.rows("PackageBatches") == []


@pytest.mark.odbc
def test_rows_from_odbc_keep_no_more_memory_than_they_fill(new_database):
    """The driver's buffers are as wide as the longest text that a column could hold."""
    driver = drivers.open_driver(parse_url(new_database("odbc")), 60)
    parts = list(driver.fetch("SELECT repeat('a', 100) AS message FROM generate_series(1, 20000)"))
    driver.close()
    assert sum(part.get_total_buffer_size() for part in parts) < 3_000_000
