"""Fixtures for real databases. A test that takes a server's variant carries that server's marker."""

import gc
import json
import os
import threading
import uuid
import zlib
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import sqlalchemy as sa

from etl_audit.alerts import send
from etl_audit.db.workspace import DUCKDB_OPTIONS
from support.project import Project
from support.ssis import LogTable
from support.team import Team

# The logs are small and tests run side by side, so more threads would only add work.
DUCKDB_OPTIONS["threads"] = 1
gc.set_threshold(200_000)  # as in the command's own process

ENGINES = {
    "duckdb": (),
    "postgres": pytest.mark.postgres,
    "odbc": pytest.mark.odbc,
    "sqlserver": pytest.mark.sqlserver,
}


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run every case of the tests marked `sampled`")


def pytest_configure(config):
    config.addinivalue_line(
        "markers",
        "sampled: one scenario on many kinds or engines; a third of them run, or all with --thorough",
    )


@pytest.hookimpl(trylast=True)  # after -m and -k have chosen
def pytest_collection_modifyitems(config, items):
    if config.getoption("--thorough"):
        return
    seen, kept, left_out = Counter(), [], []
    totals = Counter(item.function for item in items)
    for item in items:
        place = seen[item.function]
        seen[item.function] += 1
        # Each test, and each three of its cases, starts elsewhere, so that between them all kinds and engines run.
        turn = place + place // 3 + zlib.crc32(item.originalname.encode())
        is_left_out = item.get_closest_marker("sampled") and totals[item.function] > 2 and turn % 3
        (left_out if is_left_out else kept).append(item)
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


def server_url(variable):
    if variable not in os.environ:
        pytest.fail(f"Set {variable} to the URL of a server on which the tests can create databases.")
    return sa.make_url(os.environ[variable])


@pytest.fixture
def new_database(tmp_path):
    """Makes an empty database on one of ENGINES, or on sqlite, and returns its URL."""
    made = []

    def make(engine):
        name = f"etl_audit_test_{uuid.uuid4().hex[:12]}"
        if engine in ("duckdb", "sqlite"):
            return f"{engine}:///{tmp_path / name}.{engine}"
        if engine == "sqlserver":
            url = server_url("ETL_AUDIT_TEST_SQLSERVER")
        else:
            url = server_url("ETL_AUDIT_TEST_POSTGRES").set(drivername="postgresql+psycopg")
        server = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        with server.connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        made.append((server, f"DROP DATABASE {name}" + ("" if engine == "sqlserver" else " WITH (FORCE)")))
        driver = {"postgres": "postgresql", "odbc": "postgresql+pyodbc", "sqlserver": "mssql+pyodbc"}[engine]
        return url.set(drivername=driver, database=name).render_as_string(hide_password=False)

    yield make
    for server, drop in made:
        with server.connect() as connection:
            connection.exec_driver_sql(drop)


@pytest.fixture(params=[pytest.param(name, marks=marks) for name, marks in ENGINES.items()])
def engine(request):
    """Runs the test once per kind of warehouse."""
    return request.param


@pytest.fixture
def new_project(tmp_path):
    """Makes a folder with a configuration, by default with a DuckDB warehouse."""

    def make(sources=None, **settings):
        return Project(tmp_path / f"project_{uuid.uuid4().hex[:8]}", sources or {}, **settings)

    return make


@pytest.fixture
def ssis_project(new_database, new_project):
    """Makes a project whose one source, ssis, reads the given rows. Its ``log`` is their table."""

    def make(rows, engine="sqlite", warehouse="duckdb:///audit.duckdb", **settings):
        log = LogTable(new_database(engine), rows)
        project = new_project({"ssis": log.source(**settings)}, warehouse=warehouse)
        project.log = log
        return project

    return make


@pytest.fixture
def webhook(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.messages.append(body)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setattr(send, "RETRY_AFTER_SEC", (0,))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.status = [], 200
        server.url = f"json://user:hook-secret@127.0.0.1:{server.server_port}/token-secret"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def team(tmp_path, monkeypatch, webhook):
    return Team(tmp_path, monkeypatch, webhook)
