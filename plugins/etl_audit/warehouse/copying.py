"""Copies a whole warehouse into an empty one, and verifies the copy before it commits.

DuckDB has a transaction's raw chunks in memory, so there they go first and commit in parts. Alone they are no history,
and another attempt replaces them. All else is one transaction.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.errors import AuditError, ConfigError
from etl_audit.warehouse.history import stored_sources
from etl_audit.warehouse.indexes import build_indexes, put_off_indexes
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import FACTS_LOCK, Warehouse, source_lock
from etl_audit.warehouse.tables import metadata
from etl_audit.warehouse.tables.loading import chunks

_PART_BYTES, _ROW_BYTES = 2**25, 300
# Large tables are cut on the first of these columns that they have.
_CUT_ON = ("ChunkNumber", "FirstSeenUtc", "LoadDatekey", "Datekey")


def copy_warehouse(old: Warehouse, new: Warehouse, progress: Callable[[str, float], None]) -> int:
    """Returns the number of rows copied."""
    if old.url == new.url:
        raise ConfigError("That is the warehouse in use. Give the URL of a new one.")
    with old, new:
        put_off_indexes(new)
        copied = _copy(old, new, progress)
        build_indexes(new)
    return copied


def _copy(old: Warehouse, new: Warehouse, progress: Callable[[str, float], None]) -> int:
    with new.session(FACTS_LOCK) as target, Workspace() as workspace:
        if stored_sources(target):
            raise AuditError(
                f"{new.place} already holds a history, which stays as it is. Move to an empty one."
            )
        with old.session() as session:
            locks = [*map(source_lock, sorted(stored_sources(session))), FACTS_LOCK]
        copied = 0
        with old.session(*locks) as origin:
            for table in sorted(metadata.tables.values(), key=lambda table: table is not chunks):
                target.delete(table)
                parts = list(_parts(origin, table))
                for index, part in enumerate(parts):
                    rows = origin.read(part)
                    target.write(table, rows)
                    if _digest(workspace, table, rows) != _digest(workspace, table, target.read(part)):
                        raise AuditError(
                            f"{table.name} reads back differently from {new.place}, so nothing was moved. "
                            "Check that the database stores Unicode and that its driver is current."
                        )
                    if table is chunks and new.dialect == "duckdb":
                        target.commit()
                    copied += rows.num_rows
                    progress(f"Copying {table.name}", (index + 1) / len(parts))
        target.commit()
    return copied


def _parts(session: Session, table: sa.Table) -> Iterator[sa.Select[Any]]:
    """Queries that together return each row once, and each fit in memory."""
    required = {column.name for column in table.c if not column.nullable}
    column = next((table.c[name] for name in _CUT_ON if name in required), None)
    if column is None:
        yield sa.select(table)
    elif "Source" in required:
        # A server's indexes begin with the source. Without it, each part would scan the table.
        for (source,) in session.rows(sa.select(table.c.Source).distinct()):
            yield from _ranges(session, column, table.c.Source == source)
    else:
        yield from _ranges(session, column)


def _ranges(session: Session, column: sa.Column[Any], *conditions: Any) -> Iterator[sa.Select[Any]]:
    bytes_so_far = sa.func.sum(sa.cast(_row_bytes(column.table), sa.BigInteger)).over(order_by=column)
    numbered = (
        sa.select(column.label("cut"), (sa.cast(bytes_so_far, sa.BigInteger) // _PART_BYTES).label("part"))
        .where(*conditions)
        .subquery()
    )
    ends = sorted(
        end for (end,) in session.rows(sa.select(sa.func.max(numbered.c.cut)).group_by(numbered.c.part))
    )
    for after, end in pairwise([None, *ends]):
        later = () if after is None else (column > after,)
        yield sa.select(column.table).where(*conditions, *later, column <= end)


def _row_bytes(table: sa.Table) -> sa.ColumnElement[int]:
    """About what a row fills in memory, at most."""
    if table is chunks:
        return sa.func.coalesce(chunks.c.ByteTotal, chunks.c.RowTotal * _ROW_BYTES)
    if "ErrorMessage" in table.c:
        return sa.func.coalesce(sa.func.char_length(table.c.ErrorMessage), 0) + _ROW_BYTES
    return sa.literal(_ROW_BYTES)


def _digest(workspace: Workspace, table: sa.Table, rows: pa.Table) -> Any:
    """The same for the same rows in any order. Engines spell a GUID in either letter case."""
    workspace.put("part", rows)
    values = ", ".join(f'"{c.name}"::UUID' if isinstance(c.type, sa.Uuid) else f'"{c.name}"' for c in table.c)
    return workspace.value(f"SELECT (count(*), sum(hash({values}))) FROM part")
