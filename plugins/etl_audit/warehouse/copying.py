"""Copies a whole warehouse into an empty one, in one transaction, and verifies the copy before it commits."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.errors import AuditError, ConfigError
from etl_audit.warehouse.history import stored_sources
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import FACTS_LOCK, Warehouse, source_lock
from etl_audit.warehouse.tables import metadata
from etl_audit.warehouse.tables.loading import chunks

_ROWS_AT_ONCE = 100_000
# Large tables are cut on the first of these columns that they have.
_CUT_ON = ("ChunkNumber", "FirstSeenUtc", "LoadDatekey", "Datekey")


def copy_warehouse(old: Warehouse, new: Warehouse, progress: Callable[[str, float], None]) -> int:
    """Returns the number of rows copied."""
    if old.url == new.url:
        raise ConfigError("That is the warehouse in use. Give the URL of a new one.")
    with old, new, new.session(FACTS_LOCK) as target, Workspace() as workspace:
        if stored_sources(target):
            raise AuditError(
                f"{new.place} already holds a history, which stays as it is. Move to an empty one."
            )
        with old.session() as session:
            locks = [*map(source_lock, sorted(stored_sources(session))), FACTS_LOCK]
        target.allow_merging()
        copied = 0
        with old.session(*locks) as origin:
            for table in metadata.tables.values():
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
                    copied += rows.num_rows
                    progress(f"Copying {table.name}", (index + 1) / len(parts))
        target.commit()
    return copied


def _parts(session: Session, table: sa.Table) -> Iterator[sa.Select[Any]]:
    """Queries that together return each row once, and each fit in memory."""
    column = next((table.c[name] for name in _CUT_ON if name in table.c), None)
    if column is None:
        yield sa.select(table)
        return
    numbered = sa.select(
        column.label("cut"), sa.func.row_number().over(order_by=column).label("place")
    ).subquery()
    size = 10 if table is chunks else _ROWS_AT_ONCE
    cuts = sorted(
        {cut for (cut,) in session.rows(sa.select(numbered.c.cut).where(numbered.c.place % size == 0))}
    )
    for low, high in zip([None, *cuts], [*cuts, None], strict=True):
        limits = [*([] if low is None else [column > low]), *([] if high is None else [column <= high])]
        yield sa.select(table).where(*limits)


def _digest(workspace: Workspace, table: sa.Table, rows: pa.Table) -> Any:
    """The same for the same rows in any order. Engines spell a GUID in either letter case."""
    workspace.put("part", rows)
    values = ", ".join(f'"{c.name}"::UUID' if isinstance(c.type, sa.Uuid) else f'"{c.name}"' for c in table.c)
    return workspace.value(f"SELECT (count(*), sum(hash({values}))) FROM part")
