"""The in-process DuckDB in which all computation runs."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa

from etl_audit.redact import SQL_VARIABLES
from etl_audit.sqlfiles import read_sql

# Work past the limit spills to disk. Each thread needs its own buffers, so their number is capped too.
DUCKDB_OPTIONS: dict[str, Any] = {
    "memory_limit": "300MB",
    "threads": min(os.cpu_count() or 1, 4),
    "autoinstall_known_extensions": False,
}
# On many short statements these take longer to plan than they save.
_NOT_WORTH_PLANNING = "compressed_materialization, common_subplan, join_filter_pushdown, sum_rewriter"
_ROWS_PER_PART = 16_384


class Workspace:
    """A private database with the macros of ``macros.sql``, and a folder that goes when it closes."""

    def __init__(self, threads: int | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="etl-audit-")
        self.folder = Path(self._folder.name)
        own = {
            "temp_directory": str(self.folder / "spill"),
            "threads": threads or DUCKDB_OPTIONS["threads"],
            "disabled_optimizers": _NOT_WORTH_PLANNING,
            # Below this estimate, a join on a range of times compares half of all pairs. Estimates can be far too low.
            "merge_join_threshold": 50,
        }
        self.db = duckdb.connect(config=DUCKDB_OPTIONS | own)
        self.run("macros", **SQL_VARIABLES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()
        self._folder.cleanup()

    def set(self, **variables: Any) -> None:
        """Give values to ``getvariable('name')``."""
        for name, value in variables.items():
            self.db.execute(f"SET VARIABLE {name} = ?", [value])

    def run(self, sql_file: str, **variables: Any) -> duckdb.DuckDBPyConnection:
        """Run a file of include/sql. The result is that of its last statement."""
        self.set(**variables)
        return self.db.execute(read_sql(sql_file))

    @contextmanager
    def joins_as_written(self) -> Iterator[None]:
        """Each join looks rows up in its right side. DuckDB's guess can copy the long side, at thrice the cost."""
        self.db.execute(
            f"SET disabled_optimizers = '{_NOT_WORTH_PLANNING}, join_order, build_side_probe_side'"
        )
        try:
            yield
        finally:
            self.db.execute(f"SET disabled_optimizers = '{_NOT_WORTH_PLANNING}'")

    def tables(self) -> frozenset[str]:
        return frozenset(
            name for (name,) in self.db.execute("SELECT table_name FROM duckdb_tables()").fetchall()
        )

    def drop(self, tables: Iterable[str]) -> None:
        self.db.execute("".join(f'DROP TABLE "{name}";' for name in tables))

    def clear(self) -> None:
        """Drop every table and view. A view that stayed would hide a later table of its name."""
        views = self.db.execute("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall()
        self.db.execute("".join(f'DROP VIEW "{name}";' for (name,) in views))
        self.drop(self.tables())

    def put(self, name: str, table: pa.Table) -> None:
        self.db.register(name, table)

    def put_on_disk(self, name: str, table: pa.Table) -> None:
        """Like ``put``, for rows that can be too many to keep in memory."""
        file = str(self.folder / f"{name}.parquet")
        self.db.from_arrow(table).write_parquet(file)
        self.db.read_parquet(file).create_view(name)

    def get(self, name: str) -> pa.Table:
        """A table or view."""
        return self.db.execute(f"FROM {name}").to_arrow_table()

    def stream(self, name: str, columns: Iterable[str]) -> Iterator[pa.Table]:
        """The named columns of a long table or view, in parts. Nothing else may run here meanwhile."""
        wanted = ", ".join(f'"{column}"' for column in columns)
        for rows in self.db.execute(f"SELECT {wanted} FROM {name}").to_arrow_reader(_ROWS_PER_PART):
            yield pa.table(rows)

    def value(self, sql: str) -> Any:
        """The first column of a query's first row, or None."""
        row = self.db.execute(sql).fetchone()
        return row[0] if row else None
