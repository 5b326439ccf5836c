"""Opens the warehouse, and hands out sessions under its locks."""

import logging
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from etl_audit.db.address import describe
from etl_audit.db.drivers import CONNECT_TIMEOUT_SEC
from etl_audit.db.explain import explained
from etl_audit.db.sql_server import APPLICATION, with_application_name
from etl_audit.errors import AuditError, ConfigError
from etl_audit.warehouse import duckdb_file, locks, row_versions, versions
from etl_audit.warehouse.schemas import Schemas
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.base import AUD, DIM, RAW, unquoted
from etl_audit.warehouse.tables.loading import chunks

log = logging.getLogger(__name__)

# Whoever changes the star schema holds this lock.
FACTS_LOCK = "facts"
ALERTS_LOCK = "alerts"


def source_lock(name: str) -> str:
    """Whoever adds to a source's raw rows holds this lock."""
    return f"source {name}"


class Warehouse:
    """Use it in a ``with`` block. Opened for writing, it creates or migrates its schema.

    ``wait_sec`` bounds the wait for a DuckDB file that another etl-audit process has open, and ``threads`` the
    threads that work on that file.
    """

    def __init__(
        self,
        url: sa.URL,
        schemas: Schemas,
        *,
        read_only: bool = False,
        wait_sec: float | None = None,
        threads: int | None = None,
    ) -> None:
        self.url, self.schemas, self.read_only = url, schemas, read_only
        self.dialect = url.get_backend_name()
        self.place = f"Warehouse {describe(url)}"
        self._wait_sec, self._threads = wait_sec, threads
        self._stack = ExitStack()
        self._file: duckdb_file.DuckDbFile | None = None
        self._locks_held: list[str] = []
        if self.dialect not in ("duckdb", "postgresql", "mssql"):
            raise ConfigError(
                f"The warehouse cannot be {self.dialect}. Use DuckDB, PostgreSQL or SQL Server."
            )
        stem = Path(url.database or "").name.partition(".")[0].lower()
        if self.dialect == "duckdb" and stem in map(str.lower, schemas.model_dump().values()):
            raise ConfigError(
                f"DuckDB cannot tell the schema {stem} from a file of that name. Rename the warehouse file."
            )

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._engine = stack.enter_context(self.connect())
            if self.dialect == "mssql" and not self.read_only:
                with self.session() as session:
                    row_versions.turn_on(session.connection, list(self.schemas.model_dump().values()))
            self._require_current_schema()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with explained(self.place):
            self._stack.close()

    def _require_current_schema(self) -> None:
        with self.session(*[] if self.read_only else ["schema"]) as session:
            revision = versions.stored_revision(session, self.place)
            if revision == versions.REVISIONS[-1]:
                return
            if self.read_only and revision:
                raise AuditError(
                    f"{self.place} was written by an older release. Run etl-audit load to upgrade it."
                )
            if self.read_only:
                raise versions.NotLoadedError(versions.NOT_LOADED.format(place=self.place))
            from etl_audit.warehouse.migrate import upgrade  # Alembic is slow to import

            upgrade(session, is_new=revision is None)
            session.commit()

    def rewrite_on_close(self) -> None:
        """What was deleted from a DuckDB file stays in its free blocks, until the file is written anew."""
        if self._file:
            self._file.rewrite_on_close(f"{self.schemas.raw}.{chunks.name}")

    @contextmanager
    def connect(self) -> Iterator[sa.Engine]:
        """An engine that has neither checked nor changed the schema."""
        with ExitStack() as stack:
            with explained(self.place):
                if self.dialect == "duckdb":
                    self._file = duckdb_file.DuckDbFile(
                        self.url, self.read_only, self._wait_sec, self._threads
                    )
                    engine = stack.enter_context(closing(self._file)).engine
                else:
                    engine = self._server_engine()
            names = {AUD: self.schemas.aud, DIM: self.schemas.dim, RAW: self.schemas.raw}
            yield engine.execution_options(
                schema_translate_map={key: unquoted(name) for key, name in names.items()}
            )

    def _server_engine(self) -> sa.Engine:
        name = self.url.query.get("application_name", APPLICATION)
        arguments: dict[str, Any] = {"connect_timeout": CONNECT_TIMEOUT_SEC, "application_name": name}
        if self.url.drivername.endswith("+pyodbc"):
            import pyodbc

            pyodbc.pooling = False  # a pooled connection would keep its locks
            arguments = {"timeout": CONNECT_TIMEOUT_SEC}
        engine = sa.create_engine(
            self.url, poolclass=sa.NullPool, hide_parameters=True, connect_args=arguments
        )
        if self.dialect == "mssql":

            @sa.event.listens_for(engine, "do_connect")
            def name_the_application(dialect: Any, record: Any, strings: list[str], options: Any) -> None:
                strings[0] = with_application_name(strings[0])

        return engine

    @contextmanager
    def session(self, *lock_names: str) -> Iterator[Session]:
        """A connection that holds the named locks. What is not committed at the end is rolled back.

        The lock belongs to the connection that does the work, so neither can outlive the other.
        """
        names = list(map(self._lock_name, lock_names))
        with explained(self.place), ExitStack() as stack:
            if self._file:
                stack.enter_context(self._file.in_use())
                for name in names:
                    stack.enter_context(self._file.holding(name, self._tell_of_wait))
            connection = stack.enter_context(self._engine.connect())
            for name in [] if self._file else names:
                locks.take(connection, name, self._tell_of_wait)
            for name in names:
                self._locks_held.append(name)
                stack.callback(self._locks_held.remove, name)
            yield Session(connection, self.schemas)

    def wait_for(self, work: Future[Any], session: Session) -> None:
        """Commit, and wait for a source. If it is slow, other processes may have a DuckDB file meanwhile."""
        session.commit()
        if self._file and not wait([work], duckdb_file.PATIENCE_SEC).done:
            session.connection.invalidate()  # its next use connects again
            with self._file.stepping_aside():
                wait([work])

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """A session whose reads all see one whole state."""
        with self.session() as session:
            if self.dialect == "postgresql":
                session.connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            elif self.dialect == "mssql" and not row_versions.begin_snapshot(session.connection):
                # A reader takes its turn.
                locks.take(session.connection, self._lock_name(FACTS_LOCK), self._tell_of_wait)
            yield session

    def _tell_of_wait(self, name: str) -> None:
        """The sources of one load also wait for each other, which is no news."""
        if name not in self._locks_held:
            log.info("Waiting for the lock '%s', which another load holds.", name)

    def _lock_name(self, lock: str) -> str:
        return f"etl-audit {self.schemas.raw} {lock}".lower()
