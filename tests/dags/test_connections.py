"""Airflow connections, as the plain command line finds them."""

import json
import os
import subprocess
import sys
import uuid
from types import SimpleNamespace

import oracledb
import psycopg
import pytest
import sqlalchemy as sa

from etl_audit.db import airflow_connection
from etl_audit.db.address import Address
from etl_audit.db.drivers import open_driver
from etl_audit.errors import ConfigError
from etl_audit.simulate import Estate, simulate, write_log

PASSWORD = "s3;cr}e{t@/:%41 ${HOME}#?"
LOGIN = {"host": "db.example.com", "login": "audit", "password": PASSWORD}
DRIVER = "DRIVER={ODBC Driver 18 for SQL Server}"


@pytest.fixture
def resolve(monkeypatch):
    def resolve(conn_type, extra=None, **fields):
        empty = dict.fromkeys(("host", "port", "schema", "login", "password"))
        connection = SimpleNamespace(conn_type=conn_type, extra_dejson=extra or {}, **empty | fields)
        monkeypatch.setattr(airflow_connection, "_find", lambda conn_id: connection)
        return Address(conn_id="dw").resolve()

    return resolve


def odbc_string(url):
    [text], _ = url.get_dialect()().create_connect_args(url)
    return text


@pytest.mark.parametrize("conn_type", ["odbc", "mssql", "mssql+pyodbc"])
def test_a_password_stays_one_odbc_value(resolve, conn_type):
    url = resolve(conn_type, {"Encrypt": True, "connect_kwargs": {}}, **LOGIN, port=1444, schema="msdb")
    assert odbc_string(url) == (
        f"{DRIVER};Server=db.example.com,1444;Database=msdb;UID=audit;"
        "PWD={s3;cr}}e{t@/:%41 ${HOME}}#?};encrypt=yes"
    )
    assert PASSWORD not in str(ConfigError(f"The driver said {PASSWORD} here"))


@pytest.mark.parametrize("host", [r"etl.example.com\SSIS", "tcp:etl.example.com,1444"])
def test_no_login_means_integrated_authentication(resolve, host):
    url = resolve("odbc", host=host, schema="SSISDB", login="")
    assert odbc_string(url) == f"{DRIVER};Server={host};Database=SSISDB;Trusted_Connection=Yes"


def test_a_driver_or_a_dsn_can_be_named(resolve):
    assert odbc_string(resolve("odbc", {"Driver": "{FreeTDS}"}, host="h", schema="d")).startswith(
        "DRIVER={FreeTDS};"
    )
    assert odbc_string(resolve("odbc", {"DSN": "Logs"})) == "dsn=Logs;Trusted_Connection=Yes"


@pytest.mark.parametrize(
    ("conn_type", "extra", "fields", "expected"),
    [
        ("postgres", {"sslmode": "require", "cursor": "dictcursor"}, {}, "postgresql+psycopg://audit:***@db.example.com/logs?sslmode=require"),
        ("oracle", {"thick_mode": False}, {}, "oracle+oracledb://audit:***@db.example.com?service_name=logs"),
        ("oracle", {"service_name": "pdb"}, {}, "oracle+oracledb://audit:***@db.example.com?service_name=pdb"),
        ("oracle", {"sid": "ORCL"}, {}, "oracle+oracledb://audit:***@db.example.com/ORCL"),
        ("generic", {}, {"host": "postgresql://h:5/other"}, "postgresql+psycopg://audit:***@h:5/logs"),
        ("odbc", {"sqlalchemy_scheme": "postgresql+pyodbc"}, {}, "postgresql+pyodbc://audit:***@db.example.com/logs"),
    ],
)  # fmt: skip
def test_other_servers(resolve, conn_type, extra, fields, expected):
    url = resolve(conn_type, extra, **LOGIN | {"schema": "logs"} | fields)
    assert (str(url), url.password) == (expected, PASSWORD)


def test_oracle_gets_the_extras_that_its_hook_would_use(resolve, monkeypatch):
    calls = {}

    def connect(**arguments):
        calls["connect"] = arguments
        raise ConnectionRefusedError

    monkeypatch.setattr(oracledb, "init_oracle_client", lambda **folders: calls.update(folders))
    monkeypatch.setattr(oracledb, "connect", connect)
    extra = {"thick_mode": True, "thick_mode_lib_dir": "/opt/client", "thick_mode_config_dir": None}
    extra |= {
        "wallet_location": "/opt/wallet",
        "wallet_password": "wallet-s3cret",
        "ssl_server_dn_match": False,
    }
    extra |= {"mode": "sysdba", "purity": "new", "expire_time": 2, "fetch_lobs": True, "dsn": "dw_high"}
    with pytest.raises(ConnectionRefusedError):
        open_driver(resolve("oracle", extra, **LOGIN), 5)

    assert (calls["lib_dir"], calls["config_dir"], calls["connect"].pop("dsn")) == (
        "/opt/client",
        None,
        "dw_high",
    )
    read = oracledb.ConnectParams(**calls["connect"])
    assert (read.wallet_location, read.ssl_server_dn_match, read.expire_time) == ("/opt/wallet", False, 2)
    assert (read.mode, read.purity) == (oracledb.AUTH_MODE_SYSDBA, oracledb.PURITY_NEW)
    assert calls["connect"]["wallet_password"] == "wallet-s3cret"
    assert "wallet-s3cret" not in str(ConfigError("The driver said wallet-s3cret here"))


def test_a_file(resolve, tmp_path):
    assert resolve("sqlite", host=str(tmp_path / "my logs.db")).database == str(tmp_path / "my logs.db")


@pytest.mark.parametrize(
    ("conn_type", "extra", "fields", "remedy"),
    [
        ("http", {}, {}, "is of type http. Use one of odbc"),
        ("odbc", {}, {}, "names no database"),
        ("odbc", {"driver": "/opt/driver.so"}, {"schema": "d"}, "by a path"),
        ("generic", {}, {"host": f"://audit:{PASSWORD}@h"}, "neither a name nor a database URL"),
    ],
)
def test_a_wrong_connection_names_itself(resolve, conn_type, extra, fields, remedy):
    with pytest.raises(ConfigError, match=f"Airflow connection dw .*{remedy}") as raised:
        resolve(conn_type, extra, **LOGIN | fields)
    assert "s3;" not in str(raised.value)


def test_without_airflow_the_message_says_so(new_project):
    project = new_project({"uk": {"kind": "sysssislog", "conn_id": "dw", "timezone": "UTC"}})
    script = "import sys; sys.modules['airflow'] = None; from etl_audit.commands.cli import main; main()"
    result = subprocess.run(
        [sys.executable, "-c", script, "-c", project.save(), "load"], capture_output=True, text=True
    )
    assert result.returncode == 2
    assert (
        result.stderr
        == "Source uk: conn_id: dw needs Airflow, which is not installed here. Give a url in its place.\n"
    )


def test_the_command_line_finds_stored_and_exported_connections(airflow, new_project, new_database):
    simulation, url = simulate(Estate(nights=2)), new_database("sqlite")
    write_log(simulation.log, url)
    airflow.run("connections", "add", "stored", "--conn-type", "generic", "--conn-host", url)
    other_url = new_database("sqlite")
    write_log(simulate(Estate(nights=2, seed=2)).log, other_url)
    names = ("stored", "exported", "absent")
    project = new_project({name: {**simulation.source_settings, "conn_id": name} for name in names})

    out, err = project.start(
        "load", env={**airflow.environment, "AIRFLOW_CONN_EXPORTED": other_url}
    ).communicate()
    assert [line.partition(":")[0] for line in out.splitlines()] == ["stored", "exported"]
    assert "Source absent: Airflow has no connection absent" in err
    assert "Traceback" not in err


@pytest.mark.odbc
def test_a_real_server_takes_the_password_by_both_drivers(airflow, new_project, new_database):
    simulation, url, user = simulate(Estate(nights=2)), new_database("postgres"), f"u{uuid.uuid4().hex}"
    write_log(simulation.log, url)
    server = sa.make_url(url)
    login = {
        "host": server.host,
        "port": server.port,
        "schema": server.database,
        "login": user,
        "password": PASSWORD,
    }
    connections = {
        "AIRFLOW_CONN_NATIVE": json.dumps({"conn_type": "postgres", **login}),
        "AIRFLOW_CONN_ODBC": json.dumps(
            {"conn_type": "odbc", **login, "extra": {"sqlalchemy_scheme": "postgresql+pyodbc"}}
        ),
    }
    projects = [
        new_project({"log": {**simulation.source_settings, "conn_id": name}}) for name in ("native", "odbc")
    ]
    with psycopg.connect(os.environ["ETL_AUDIT_TEST_POSTGRES"], autocommit=True) as admin:
        admin.execute(f"CREATE USER {user} PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
        try:
            loads = [
                project.start("load", env={**airflow.environment, **connections}) for project in projects
            ]
            outputs = ["".join(load.communicate()) for load in loads]
        finally:
            admin.execute(f"DROP USER {user}")
    assert [load.returncode for load in loads] == [0, 0], outputs
    assert "s3;" not in "".join(outputs)
    assert all(project.rows("ETLPhaseBatches") for project in projects)
