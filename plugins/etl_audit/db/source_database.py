"""Reads a source database as Arrow, each engine through its fastest driver. Nothing here writes."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.address import FILE_DATABASES, describe
from etl_audit.db.connection import Connection, retried
from etl_audit.db.drivers import Parts
from etl_audit.db.explain import explained
from etl_audit.db.sql_server import MAX_LOCKED_ROWS, reads_take_locks
from etl_audit.errors import AuditError, DeniedError, TooLargeError
from etl_audit.settings import suggestion
from etl_audit.sqlfiles import read_sql

# A chunk of an ordinary log has about half of this.
MAX_RESULT_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Table:
    """A table of the source. In SQL, ``{log}`` is its quoted name and ``{log.id}`` a quoted column."""

    label: str
    quoted: str
    columns: dict[str, str]  # lower-case name -> quoted name

    def __str__(self) -> str:
        return self.quoted

    def __getattr__(self, name: str) -> str:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.column(name)

    def has(self, name: str) -> bool:
        return name.lower() in self.columns

    def column(self, name: str) -> str:
        if not self.has(name):
            raise AuditError(
                f"{self.label} has no column {name}.{suggestion(name, self.columns)} "
                "Check the source's kind, table and columns."
            )
        return self.columns[name.lower()]

    def optional(self, name: str) -> str:
        """The quoted column, or NULL where this release of the table lacks it."""
        return self.columns.get(name.lower(), "NULL")


class SourceDatabase:
    """Finds tables and columns in any letter case, and runs the portable SQL of include/sql/sources."""

    def __init__(
        self, dialect: str, place: str, fetch: Callable[[str], Parts], timeout_sec: float = math.inf
    ) -> None:
        self.timeout_sec = timeout_sec
        self.dialect = dialect
        self.place = place
        self._parts = fetch
        self._max_bytes: float = MAX_RESULT_BYTES
        self.max_rows: float = math.inf  # of a capped_query

    def _fetch(self, sql: str, tables: str) -> pa.Table:
        def attempt() -> pa.Table:
            with explained(self.place, f"Grant this login SELECT on {tables}."):
                return self._whole_result(sql)

        return retried(attempt)

    def _whole_result(self, sql: str) -> pa.Table:
        taken, size = [], 0
        with closing(self._parts(sql)) as parts:
            for part in parts:
                taken.append(part)
                size += part.nbytes
                if size > self._max_bytes:
                    raise TooLargeError(
                        f"{self.place} answered with over {MAX_RESULT_BYTES:,} bytes at once."
                    )
        # Where the driver gives no types, a part's are those of its values.
        return pa.concat_tables(taken, promote_options="permissive")

    @contextmanager
    def any_size(self, is_allowed: bool = True) -> Iterator[None]:
        """For a statement that cannot ask for less."""
        self._max_bytes = math.inf if is_allowed else MAX_RESULT_BYTES
        try:
            yield
        finally:
            self._max_bytes = MAX_RESULT_BYTES

    def query(self, sql_file: str, **parts: object) -> pa.Table:
        """Run a file with its ``{parts}`` filled in. They must be tables, quoted names, numbers or literals."""
        tables = ", ".join(part.label for part in parts.values() if isinstance(part, Table))
        rows = self._fetch(read_sql(sql_file).format(**parts), tables or "the log")
        return rows.rename_columns([name.lower() for name in rows.column_names])

    def cap_locked_rows(self) -> None:
        """Where reading takes shared locks, a ``capped_query`` from now on takes too few to lock a whole table."""
        if self.dialect == "mssql" and reads_take_locks(self.query("sources/server_mssql").to_pylist()[0]):
            self.max_rows = MAX_LOCKED_ROWS

    def capped_query(self, sql_file: str, **parts: object) -> pa.Table:
        """Run a file that has ``{top}``. The server stops at the first row over ``max_rows``."""
        if math.inf in (self.max_rows, self._max_bytes):
            return self.query(sql_file, top="", **parts)
        rows = self.query(sql_file, top=f"TOP ({self.max_rows + 1})", **parts)
        if rows.num_rows > self.max_rows:
            raise TooLargeError(f"{self.place} has over {self.max_rows:,} rows to give at once.")
        return rows

    @cached_property
    def catalogue(self) -> pa.Table:
        """See include/sql/sources/catalogue."""
        engine = self.dialect if self.dialect in ("mssql", "oracle", "sqlite") else "standard"
        return self.query(f"sources/catalogue/{engine}")

    @cached_property
    def table_names(self) -> list[tuple[str, str]]:
        """(schema, name) of each table and view that this login can see."""
        rows = self.catalogue
        return sorted(zip(rows["table_schema"].to_pylist(), rows["table_name"].to_pylist(), strict=True))

    def find_table(self, name: str) -> Table | None:
        """The table called ``name`` or ``schema.name``, in any letter case, quoted or not."""
        parts = re.findall(r'\[([^\]]+)\]|"([^"]+)"|([^.]+)', name)
        *qualifiers, wanted = ["".join(part).strip() for part in parts] or [""]
        if len(qualifiers) == 2 and self.dialect == "mssql":
            return self._named_table(*qualifiers, wanted)  # in another database of the same server
        named = [found for found in self.table_names if found[1].lower() == wanted.lower()]
        if qualifiers:
            schema = qualifiers[-1].lower()
            # A copy in another engine has that engine's default schema in place of dbo.
            defaults = ("public", "main") if schema == "dbo" or self.dialect == "sqlite" else ()
            in_schema = [found for found in named if found[0].lower() == schema]
            named = in_schema or [found for found in named if found[0] in defaults]
        elif len(named) > 1:
            named = [found for found in named if found[0] in ("dbo", "public", "main")] or named
        named = [found for found in named if found[1] == wanted] or named
        if len(named) > 1:
            choices = ", ".join(".".join(found) for found in named)
            raise AuditError(f"{self.place} has several tables called {name}: {choices}. Name one of them.")
        return self._named_table(*named[0]) if named else None

    def optional_table(self, name: str) -> Table | None:
        """One that the source can do without. A host can hide it, or list it and refuse its rows."""
        try:
            return self.find_table(name)
        except DeniedError:
            return None

    def table(self, name: str) -> Table:
        if found := self.find_table(name):
            return found
        known = [f"{schema}.{table}" if "." in name else table for schema, table in self.table_names]
        raise AuditError(
            f"{self.place} has no table {name} that this login can see.{suggestion(name, known)} "
            "Correct the name, or grant this login SELECT on it."
        )

    def _named_table(self, *parts: str) -> Table:
        return self.open_table(".".join(parts), ".".join(map(self.quote, parts)))

    def open_table(self, label: str, quoted: str) -> Table:
        """Anything that can stand after FROM, with the columns that the server says it has."""
        names = self._fetch(read_sql("sources/catalogue/columns").format(log=quoted), label).column_names
        return Table(label, quoted, {name.lower(): self.quote(name) for name in names})

    def quote(self, name: str) -> str:
        return (
            "[" + name.replace("]", "]]") + "]"
            if self.dialect == "mssql"
            else '"' + name.replace('"', '""') + '"'
        )

    def text_literal(self, text: str) -> str:
        return ("N'" if self.dialect == "mssql" else "'") + text.replace("'", "''") + "'"

    def time_literal(self, moment: datetime) -> str:
        """A literal, to the second, that compares with any of the engine's types of time."""
        text = moment.isoformat(sep=" ", timespec="seconds")
        if self.dialect == "mssql":
            literal = f"'{text.replace(' ', 'T')}'"  # the one spelling that no language setting changes
            # Text takes the column's type, and a smalldatetime ends in 2079.
            return literal if moment.year < 2079 else f"CAST({literal} AS datetime2)"
        return f"TIMESTAMP '{text}'" if self.dialect == "oracle" else f"'{text}'"

    def as_time(self, column: str) -> str:
        """A column of times in a form that compares with a literal. SQLite keeps them as text of any shape."""
        return f"datetime({column})" if self.dialect == "sqlite" else column


@contextmanager
def open_source(url: sa.URL, timeout_sec: int) -> Iterator[SourceDatabase]:
    place, dialect = describe(url), url.get_backend_name()
    if dialect in FILE_DATABASES and not Path(place).is_file():
        raise AuditError(f"There is no file {place}. Correct the source's url.")
    with closing(Connection(url, timeout_sec)) as connection:
        retried(explained(place)(connection.open))
        yield SourceDatabase(dialect, place, connection.fetch, timeout_sec)
