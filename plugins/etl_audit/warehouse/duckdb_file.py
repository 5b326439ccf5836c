"""Takes turns on a DuckDB file, which only one process can have open for writing."""

import logging
import re
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import filelock
import sqlalchemy as sa
from sqlalchemy.dialects import registry

from etl_audit.db.workspace import DUCKDB_OPTIONS
from etl_audit.errors import TransientError
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.versions import NOT_LOADED, NotLoadedError

log = logging.getLogger(__name__)

# Else SQLAlchemy searches every installed package for the dialect.
registry.register("duckdb", "duckdb_sqlalchemy", "Dialect")

MEMORY_LIMIT = "150MB"
OTHER_PROGRAM_WAIT_SEC = 30.0
_HELD_OPEN = re.compile(r"could not set lock|used by another process|already open in", re.IGNORECASE)


@contextmanager
def open_duckdb_file(
    url: sa.URL,
    read_only: bool,
    wait_sec: float | None,
    threads: int | None,
    needs_rewriting: threading.Event,
) -> Iterator[sa.Engine]:
    path = Path(str(url.database))
    if read_only and not path.exists():
        raise NotLoadedError(NOT_LOADED.format(place=f"Warehouse {path}"))
    path.parent.mkdir(parents=True, exist_ok=True)
    own = {
        "memory_limit": MEMORY_LIMIT,
        "threads": threads or DUCKDB_OPTIONS["threads"],
        "write_buffer_row_group_count": 1,
        # Merging small writes rewrites all raw chunks, and in one piece. See Session.allow_merging.
        "max_vacuum_tasks": 0,
    }
    options = {"read_only": read_only, "config": DUCKDB_OPTIONS | own}
    engine = sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True, connect_args=options)
    # The first connection keeps the file ours between the others.
    with _our_turn(path, wait_sec):
        with _first_connection(engine, path, wait_sec):
            yield engine
        if needs_rewriting.is_set():
            _rewrite(path.resolve())


def _rewrite(path: Path) -> None:
    """Copy all that the file holds, users' own tables too, and put the copy in its place."""
    copy = path.with_name(f"{path.name}.new")
    copy.unlink(missing_ok=True)
    try:
        with duckdb.connect(config=DUCKDB_OPTIONS) as connection:
            old, new = (str(each).replace("'", "''") for each in (path, copy))
            connection.execute(read_sql("warehouse/copy_duckdb").format(old=old, new=new))
        shutil.copymode(path, copy)
        copy.replace(path)
    finally:
        copy.unlink(missing_ok=True)


@contextmanager
def _our_turn(path: Path, wait_sec: float | None) -> Iterator[None]:
    """Our own processes queue on a lock that the system drops when its holder dies."""
    lock = filelock.FileLock(f"{path}.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        log.info("Waiting for another etl-audit process to finish with %s.", path)
        try:
            lock.acquire(timeout=wait_sec)
        except filelock.Timeout:
            raise TransientError(f"Another etl-audit process is using {path}. Try again shortly.") from None
    try:
        yield
    finally:
        lock.release()


def _first_connection(engine: sa.Engine, path: Path, wait_sec: float | None) -> sa.Connection:
    limit = OTHER_PROGRAM_WAIT_SEC if wait_sec is None else wait_sec
    give_up = time.monotonic() + limit
    while True:
        try:
            return engine.connect()
        except sa.exc.DBAPIError as error:
            if not _HELD_OPEN.search(str(error.orig)):
                raise
            if time.monotonic() > give_up:
                holder = re.search(r"held in (.*?\(PID \d+\))", str(error.orig))
                raise TransientError(
                    f"{path} is held open by another program, {holder[1] if holder else 'such as a BI tool'}, "
                    f"and stayed locked for {limit:.0f} s. Close it there, or move to a server warehouse."
                ) from None
            time.sleep(0.25)
