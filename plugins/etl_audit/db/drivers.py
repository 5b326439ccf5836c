"""One read-only connection per kind of source database. Each driver is imported only when it is used."""

import logging
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from traceback import clear_frames
from typing import Any
from urllib.parse import quote, urlencode

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.address import describe
from etl_audit.db.causes import NO_DATABASE
from etl_audit.db.explain import error_numbers
from etl_audit.db.sql_server import APPLICATION, giving_way, with_application_name

log = logging.getLogger(__name__)

CONNECT_TIMEOUT_SEC = 15
LOCK_TIMEOUT_SEC = 10
# ODBC sizes its buffers by a column's declared length, which for nvarchar(max) is 2 GB.
ODBC_MAX_TEXT = 16_384
_ROWS_PER_PART = 4_096
_LOGIN_FAILED = "18456"
# A database that cannot be opened gives two errors, and only the first reaches us. unixODBC puts that cause first.
# Windows puts "login failed" first, so only there is it worth a second login, which counts towards a lockout.
_HIDES_WHY_LOGIN_FAILED = sys.platform == "win32"
_REFUSAL_HOLDS_SEC = 60

Parts = Generator[pa.Table]


@dataclass(frozen=True)
class Driver:
    # A statement's rows in parts, of which there is at least one. Closing them gives the statement up.
    fetch: Callable[[str], Parts]
    close: Callable[[], object]
    # Called from another thread, where the driver has no timeout of its own.
    cancel: Callable[[], object] | None = None


@dataclass
class _Login:
    """Failed logins can lock an account, so sources that share a refused one do not each try it."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    refusal: Exception | None = None
    refused_at: float = 0


# By the URL without its database.
_logins: dict[sa.URL, _Login] = {}


def open_driver(url: sa.URL, timeout_sec: int) -> Driver:
    return _choose(url)[1](url, timeout_sec)


def import_driver(url: sa.URL) -> None:
    import_module(_choose(url)[0])


def _choose(url: sa.URL) -> tuple[str, Callable[[sa.URL, int], Driver]]:
    """The driver's module, and what opens it."""
    if url.drivername.endswith("+pyodbc"):
        return "arrow_odbc", _odbc
    return {
        "postgresql": ("adbc_driver_postgresql.dbapi", _postgresql),
        "oracle": ("oracledb", _oracle),
        "duckdb": ("duckdb", _duckdb),
        "sqlite": ("sqlite3", _sqlite),
    }[url.get_backend_name()]


def _lock_wait_ms(timeout_sec: int) -> int:
    """Below the timeout, so that a wait for a lock is not taken for a statement that asks for too much."""
    return min(LOCK_TIMEOUT_SEC * 1000, timeout_sec * 500)


def _connect_arguments(url: sa.URL) -> Any:
    return url.get_dialect()().create_connect_args(url)


def _odbc(url: sa.URL, timeout_sec: int) -> Driver:
    # arrow-odbc closes a connection when nothing refers to it, so this list is all that does.
    held = [_log_in(url)]

    def fetch(sql: str) -> Parts:
        try:
            yield from read(sql)
        except Exception as error:
            clear_frames(error.__traceback__)  # they refer to it too, for as long as the error lives
            raise

    def read(sql: str) -> Parts:
        reader = held[0].read_arrow_batches(
            sql,
            max_bytes_per_batch=2**25,
            max_text_size=ODBC_MAX_TEXT,
            max_binary_size=ODBC_MAX_TEXT,
            query_timeout_sec=timeout_sec,
        )
        # A batch keeps its buffers at their full size, and a copy does not.
        yield from _arrow_parts((pa.concat_batches([batch]) for batch in reader), reader.schema)

    if url.get_backend_name() == "mssql":
        return Driver(giving_way(fetch, _lock_wait_ms(timeout_sec)), held.clear)
    return Driver(fetch, held.clear)


def _connect_odbc(url: sa.URL) -> Any:
    import arrow_odbc

    (connection_string,), _ = _connect_arguments(url)
    if url.get_backend_name() == "mssql":
        connection_string = with_application_name(connection_string)
    return arrow_odbc.connect(connection_string, login_timeout_sec=CONNECT_TIMEOUT_SEC)


def _log_in(url: sa.URL) -> Any:
    import arrow_odbc

    at_master = url.set(database="master")
    login = _logins.setdefault(at_master, _Login())
    with login.turn:
        if login.refusal and time.monotonic() < login.refused_at + _REFUSAL_HOLDS_SEC:
            raise login.refusal
        try:
            return _connect_odbc(url)
        except arrow_odbc.Error as error:
            if _LOGIN_FAILED not in error_numbers(error):
                raise
            if not (_HIDES_WHY_LOGIN_FAILED and url.database and _takes_login(at_master)):
                login.refusal, login.refused_at = error, time.monotonic()
                raise
    raise NO_DATABASE.kind(
        f"{describe(url)}: The login works, but cannot open that database. {NO_DATABASE.remedy}"
    )


def _takes_login(url: sa.URL) -> bool:
    import arrow_odbc

    try:
        _connect_odbc(url)
    except arrow_odbc.Error as error:
        if _LOGIN_FAILED in error_numbers(error):
            return False
        raise
    return True


def _postgresql(url: sa.URL, timeout_sec: int) -> Driver:
    from adbc_driver_postgresql import dbapi

    guards = (
        f"-c statement_timeout={timeout_sec}s -c lock_timeout={_lock_wait_ms(timeout_sec)} "
        f"-c idle_in_transaction_session_timeout={timeout_sec}s -c default_transaction_read_only=on -c jit=off"
    )
    options = {"connect_timeout": CONNECT_TIMEOUT_SEC, "application_name": APPLICATION, **url.query}
    options["options"] = f"{guards} {options.get('options', '')}"
    server = url.set(drivername="postgresql", query={}).render_as_string(hide_password=False)
    server = server.replace(" ", "%20")  # SQLAlchemy leaves a password's spaces, which libpq refuses
    connection = dbapi.connect(f"{server}?{urlencode(options, quote_via=quote)}", autocommit=True)

    def fetch(sql: str) -> Parts:
        with connection.cursor() as cursor:
            cursor.execute(sql)
            reader = cursor.fetch_record_batch()
            yield from _arrow_parts(reader, reader.schema)

    return Driver(fetch, connection.close)


def _oracle(url: sa.URL, timeout_sec: int) -> Driver:
    import oracledb

    _, arguments = sa.create_engine(url).dialect.create_connect_args(url)
    folders = {name: arguments.pop(f"thick_mode_{name}", None) for name in ("lib_dir", "config_dir")}
    if arguments.pop("thick_mode", "").lower() == "true":
        oracledb.init_oracle_client(**folders)
    connection = oracledb.connect(**{"tcp_connect_timeout": CONNECT_TIMEOUT_SEC, **arguments})
    connection.call_timeout, connection.module = timeout_sec * 1000, APPLICATION

    # Not fetch_df_all: it refuses columns of rare types, and some releases crash on a bare NULL.
    def fetch(sql: str) -> Parts:
        with connection.cursor() as cursor:
            cursor.arraysize = _ROWS_PER_PART
            cursor.execute(sql, fetch_lobs=False)
            yield from _row_parts(cursor)

    return Driver(fetch, connection.close)


def _arrow_parts(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Parts:
    yield schema.empty_table()
    for batch in batches:
        yield pa.Table.from_batches([batch])


def _row_parts(cursor: Any) -> Parts:
    names = [column[0] for column in cursor.description]
    yield pa.Table.from_arrays([pa.nulls(0)] * len(names), names)
    while rows := cursor.fetchmany(_ROWS_PER_PART):
        yield pa.Table.from_arrays(list(map(_column, names, zip(*rows, strict=True))), names)


def _column(name: str, values: Sequence[Any]) -> pa.Array:
    """SQLite lets any value into any column, as when an import leaves the word NULL among numbers."""
    try:
        return pa.array(values)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        kinds = Counter(type(value) for value in values if value not in (None, "", "NULL"))
    if max(kinds, key=kinds.__getitem__, default=str) is str:
        return pa.array([value if value is None else str(value) for value in values])
    if kinds[str] or kinds[bytes]:
        log.warning(
            "Column %s has %d values that are no numbers. They are read as NULL.",
            name,
            kinds[str] + kinds[bytes],
        )
    return pa.array([None if isinstance(value, str | bytes) else value for value in values])


def _duckdb(url: sa.URL, timeout_sec: int) -> Driver:
    import duckdb

    from etl_audit.db.workspace import DUCKDB_OPTIONS

    # It would fill all that it may with blocks that are read only once.
    options = DUCKDB_OPTIONS | {"memory_limit": "100MB"}
    connection = duckdb.connect(str(url.database), read_only=True, config=options)

    def fetch(sql: str) -> Parts:
        with connection.execute(sql).to_arrow_reader(_ROWS_PER_PART) as reader:
            yield from _arrow_parts(reader, reader.schema)

    return Driver(fetch, connection.close, connection.interrupt)


def _sqlite(url: sa.URL, timeout_sec: int) -> Driver:
    import sqlite3

    connection = sqlite3.connect(Path(str(url.database)).as_uri() + "?mode=ro", timeout_sec, uri=True)
    connection.text_factory = lambda text: text.decode(errors="replace")

    def fetch(sql: str) -> Parts:
        yield from _row_parts(connection.execute(sql))

    return Driver(fetch, connection.close, connection.interrupt)
