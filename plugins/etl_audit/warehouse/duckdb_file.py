"""Takes turns on a DuckDB file, which only one process can have open for writing."""

import hashlib
import logging
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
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

registry.register("duckdb.etl_audit", "etl_audit.db.duckdb_dialect", "Dialect")

MEMORY_LIMIT = "150MB"
# The BI views sort all batches several times, with their names. A million need this much even when spilling to disk.
_MEMORY_FOR_WHOLE_VIEWS = 500_000_000
# Some also group all task runs, in steps that cannot spill.
_MEMORY_PER_TASK_RUN = 130
OTHER_PROGRAM_WAIT_SEC = 30.0
# A session that has waited this long, for a source or a lock, steps aside.
PATIENCE_SEC = 2.0
_SHARING_VIOLATION = 32  # Windows' error number


class DuckDbFile:
    """Holds the file from opening to closing, but releases it while all sessions wait for a source or a lock."""

    def __init__(self, url: sa.URL, read_only: bool, wait_sec: float | None, threads: int | None) -> None:
        self.path, self._wait_sec = Path(str(url.database)), wait_sec
        if read_only and not self.path.exists():
            raise NotLoadedError(NOT_LOADED.format(place=f"Warehouse {self.path}"))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        own = {
            "memory_limit": MEMORY_LIMIT,
            "threads": threads or DUCKDB_OPTIONS["threads"],
            "write_buffer_row_group_count": 1,
            # See compaction.py.
            "max_vacuum_tasks": 0,
        }
        options = {"read_only": read_only, "config": DUCKDB_OPTIONS | own}
        self.engine = sa.create_engine(
            url.set(drivername="duckdb+etl_audit"),
            poolclass=sa.NullPool,
            hide_parameters=True,
            connect_args=options,
        )
        self._chunks_to_rewrite: str | None = None
        self._guard = threading.Lock()
        self._held: ExitStack | None = None
        self._sessions = self._waiting = 0
        self._count()

    def rewrite_on_close(self, chunks: str) -> None:
        """Have ``close`` replace the file with a fresh copy. ``chunks`` is the name of the table of raw chunks."""
        self._chunks_to_rewrite = chunks

    def close(self) -> None:
        if self._chunks_to_rewrite:
            self._count()
        self._let_go(rewrite=self._chunks_to_rewrite)

    def in_use(self) -> AbstractContextManager[None]:
        """Wraps each session, so that the file is held while it runs."""
        return self._counted(sessions=1)

    def stepping_aside(self) -> AbstractContextManager[None]:
        """Inside a session that has closed its connection. Other processes may have the file meanwhile."""
        return self._counted(waiting=1)

    @contextmanager
    def holding(self, name: str, on_wait: Callable[[str], None]) -> Iterator[None]:
        """A named lock, for a session that has no connection yet. Its holder can be a process that has stepped aside."""
        folder = self.path.with_name(f"{self.path.name}.locks")
        lock = filelock.FileLock(folder / hashlib.sha256(name.encode()).hexdigest()[:16])
        with ExitStack() as stack:
            try:
                stack.enter_context(lock.acquire(timeout=PATIENCE_SEC))
            except filelock.Timeout:
                on_wait(name)
                with self.stepping_aside():
                    stack.enter_context(lock.acquire())
            yield

    @contextmanager
    def _counted(self, sessions: int = 0, waiting: int = 0) -> Iterator[None]:
        try:
            self._count(sessions, waiting)
            yield
        finally:
            self._count(-sessions, -waiting, takes=bool(waiting))

    def _count(self, sessions: int = 0, waiting: int = 0, takes: bool = True) -> None:
        with self._guard:
            self._sessions += sessions
            self._waiting += waiting
            if self._waiting and self._waiting == self._sessions:
                self._let_go()
            elif takes and not self._held:
                with ExitStack() as stack:
                    stack.enter_context(_our_turn(self.path, self._wait_sec))
                    # This connection keeps the file open and locked between those of the sessions.
                    self._first = stack.enter_context(
                        _first_connection(self.engine, self.path, self._wait_sec)
                    )
                    self._held = stack.pop_all()

    def _let_go(self, rewrite: str | None = None) -> None:
        held, self._held = self._held, None
        if held:
            with held:
                self._first.close()
                if rewrite:
                    _rewrite(self.path.resolve(), chunks=rewrite)


@contextmanager
def room_for_whole_views(connection: sa.Connection, task_runs: int) -> Iterator[None]:
    """For a caller that holds no rows itself meanwhile."""
    needed = max(_MEMORY_FOR_WHOLE_VIEWS, task_runs * _MEMORY_PER_TASK_RUN)
    connection.exec_driver_sql(f"SET memory_limit = '{needed}B'")
    yield
    connection.exec_driver_sql(f"SET memory_limit = '{MEMORY_LIMIT}'")


def _rewrite(path: Path, chunks: str) -> None:
    """Copy all that the file holds, users' own tables too, and put the copy in its place.

    DuckDB would have all raw chunks in memory at once, so that table follows in parts.
    """
    rest, new = (path.with_name(f"{path.name}.{name}") for name in ("rest", "new"))
    new.unlink(missing_ok=True)
    try:
        shutil.copyfile(path, rest)
        with duckdb.connect(config=DUCKDB_OPTIONS) as connection:
            files = {
                name: str(each).replace("'", "''")
                for name, each in {"old": path, "rest": rest, "new": new}.items()
            }
            parts = connection.execute(
                read_sql("warehouse/copy_duckdb").format(**files, chunks=chunks)
            ).fetchall()
            for first, last in parts:
                rows = f"FROM old_file.{chunks} WHERE rowid BETWEEN {first} AND {last}"
                connection.execute(f"INSERT INTO new_file.{chunks} {rows}; CHECKPOINT new_file")
        shutil.copymode(path, new)
        new.replace(path)
    finally:
        rest.unlink(missing_ok=True)
        new.unlink(missing_ok=True)


@contextmanager
def _our_turn(path: Path, wait_sec: float | None) -> Iterator[None]:
    """Our own processes queue on a lock that the system drops when its holder dies."""
    lock = filelock.FileLock(f"{path}.lock", thread_local=False)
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


def _was_held_open(path: Path, message: str) -> bool:
    """On Windows, DuckDB gives the reason only in the system's language, so we ask for its number."""
    if sys.platform == "win32" and "Cannot open file" in message:
        import _winapi

        try:
            _winapi.CloseHandle(
                _winapi.CreateFile(str(path), _winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
            )
        except OSError as error:
            return error.winerror == _SHARING_VIOLATION
        return True  # and has been closed since
    return "Could not set lock" in message


def _first_connection(engine: sa.Engine, path: Path, wait_sec: float | None) -> sa.Connection:
    limit = OTHER_PROGRAM_WAIT_SEC if wait_sec is None else wait_sec
    give_up = time.monotonic() + limit
    while True:
        try:
            return engine.connect()
        except sa.exc.DBAPIError as error:
            if not _was_held_open(path, str(error.orig)):
                raise
            if time.monotonic() > give_up:
                holder = re.search(r"held in (.*?\(PID \d+\))", str(error.orig))
                raise TransientError(
                    f"{path} is held open by another program, {holder[1] if holder else 'such as a BI tool'}, "
                    f"and stayed locked for {limit:.0f} s. Close it there, or move to a server warehouse."
                ) from None
            time.sleep(0.25)
