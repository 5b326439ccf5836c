"""Turns an Airflow connection into a database URL.

The providers' hooks are not used: the ODBC one leaves a password unescaped, and shows it in its URI.
"""

import re
import sys
import threading
from contextlib import redirect_stdout
from typing import Any

import sqlalchemy as sa

from etl_audit.errors import ConfigError
from etl_audit.redact import remember_secret

DEFAULT_ODBC_DRIVER = "ODBC Driver 18 for SQL Server"

_TYPES = ("odbc", "mssql", "postgres", "postgresql", "oracle", "sqlite", "duckdb")
# Extras that steer Airflow's hooks, and that a driver would refuse.
_HOOK_EXTRAS = {
    *("sqlalchemy_scheme", "sqlalchemy_query", "connect_kwargs", "placeholder", "cursor"),
    *("iam", "redshift", "cluster-identifier", "aws_conn_id", "azure_conn_id"),
}
# Those that OracleHook connects with. It ignores all others.
_ORACLE_EXTRAS = {
    *("thick_mode_lib_dir", "thick_mode_config_dir", "wallet_location", "wallet_password"),
    *("ssl_server_cert_dn", "ssl_server_dn_match", "events", "expire_time", "cclass", "pool_name"),
}
_DRIVER_AS_PATH = re.compile(r"\bdriver\s*=[^;]*[/\\]", re.IGNORECASE)
# Sources resolve their connections side by side, and Airflow's first import is not safe in two threads.
_one_at_a_time = threading.Lock()


def connection_url(conn_id: str) -> str:
    """The URL, password included. It works in a task, in the web server and from the command line."""
    with _one_at_a_time:
        connection = _find(conn_id)
        given = connection.extra_dejson
    extras = {key.lower(): _text(value) for key, value in given.items() if value not in ("", None)}
    remember_secret(connection.password)
    for key, value in extras.items():
        if re.search("password|pwd|secret|token", key):
            remember_secret(value)
    try:
        url = _url(connection, extras)
        if any(_DRIVER_AS_PATH.search(f"{key}={value}") for key, value in url.query.items()):
            # Airflow forbids this too: whoever may edit a connection could run any library on a worker.
            raise ValueError("names its ODBC driver by a path. Give the driver's name in odbcinst.ini")
    except ValueError as error:
        raise ConfigError(f"Airflow connection {conn_id} {error}.") from None
    return url.render_as_string(hide_password=False)


def _find(conn_id: str) -> Any:
    _import_airflow(conn_id)
    from airflow.sdk import Connection
    from airflow.sdk.exceptions import AirflowNotFoundException

    try:
        return Connection.get(conn_id)
    except AirflowNotFoundException:
        from airflow.models import Connection as StoredConnection
    try:
        # Outside a task, the SDK does not look in Airflow's database.
        return StoredConnection.get_connection_from_secrets(conn_id)
    except AirflowNotFoundException:
        raise ConfigError(
            f"Airflow has no connection {conn_id}, or its database cannot be reached. Add it under Admin > "
            f"Connections or as AIRFLOW_CONN_{conn_id.upper()}; on the command line, check AIRFLOW_HOME."
        ) from None


def _import_airflow(conn_id: str) -> None:
    if sys.modules.get("airflow"):
        return
    try:
        # Airflow's log goes for good to the standard output that it finds, where our results belong.
        with redirect_stdout(sys.stderr):
            import airflow  # noqa: F401
    except ImportError:
        raise ConfigError(
            f"conn_id: {conn_id} needs Airflow, which is not installed here. Give a url in its place."
        ) from None


def _text(value: object) -> str:
    return {"True": "yes", "False": "no"}.get(str(value), str(value))


def _url(connection: Any, extras: dict[str, str]) -> sa.URL:
    options = {key: value for key, value in extras.items() if key not in _HOOK_EXTRAS}
    fields = {
        "username": connection.login or None,
        "password": connection.password or None,
        "port": connection.port or None,
        "database": connection.schema or None,
    }
    host = (connection.host or "").strip()
    if "://" in host:
        return _whole_url(host).set(**fields).update_query_dict(options)

    scheme = (connection.conn_type or "").lower()
    if scheme in ("odbc", "generic"):
        scheme = extras.get("sqlalchemy_scheme", scheme)
    url = sa.URL.create(scheme, host=host or None, query=options, **fields)
    match url.get_backend_name():
        case "odbc" | "mssql":
            return _sql_server(url)
        case "postgres" | "postgresql":
            return url.set(drivername="postgresql+pyodbc" if scheme.endswith("+pyodbc") else "postgresql")
        case "oracle":
            return _oracle(url)
        case "sqlite" | "duckdb" as backend:
            return sa.URL.create(backend, database="/".join(filter(None, (host, url.database))))
    raise ValueError(
        f"is of type {scheme}. Use one of {', '.join(_TYPES)}; where Airflow does not offer it, use generic "
        "and name it in the extra sqlalchemy_scheme"
    )


def _whole_url(text: str) -> sa.URL:
    try:
        return sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise ValueError("has a host that is neither a name nor a database URL. Correct it") from None


def _sql_server(url: sa.URL) -> sa.URL:
    """With no login, SQLAlchemy asks for integrated authentication."""
    if not (url.database or {"dsn", "database"} & url.query.keys()):
        raise ValueError("names no database. Put that in its Schema field")
    url = url.set(drivername="mssql+pyodbc")
    if "dsn" in url.query and not url.host:
        return url  # the data source names its driver
    driver = str(url.query.get("driver", DEFAULT_ODBC_DRIVER)).strip("{} ")
    return url.update_query_dict({"driver": driver})


def _oracle(url: sa.URL) -> sa.URL:
    """As in Airflow's hook: the extra dsn, else sid, else service_name, else the schema as the service."""
    extras = {key: str(value) for key, value in url.query.items()}
    options = {key: value for key, value in extras.items() if key in _ORACLE_EXTRAS}
    if extras.get("thick_mode", "").lower() in ("yes", "true"):
        options["thick_mode"] = "true"
    # SQLAlchemy looks these up among the driver's constants.
    for key, prefix in (("mode", "AUTH_MODE_"), ("purity", "PURITY_")):
        if key in extras:
            options[key] = prefix + extras[key].upper()
    login = sa.URL.create("oracle", url.username, url.password, query=options)
    if "dsn" in extras:
        return login.update_query_dict({"dsn": extras["dsn"]})
    server = login.set(host=url.host, port=url.port)
    if "sid" in extras and "service_name" not in extras:
        return server.set(database=extras["sid"])
    if service := extras.get("service_name", url.database):
        return server.update_query_dict({"service_name": service})
    return server
