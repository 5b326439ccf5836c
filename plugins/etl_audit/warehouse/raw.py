"""The raw rows held: Parquet chunks in the warehouse, shown to a workspace as one view per feed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks

_LARGE_BYTES = 2**23
_LONG_BYTES = 1_000


@dataclass(frozen=True)
class Extent:
    """A file of rows, described by the columns of the chunks table."""

    RowTotal: int
    FirstId: int
    LastId: int
    FirstTime: datetime
    LastTime: datetime


def has_long_texts(rows: int, size: int) -> bool:
    """Such rows fill all the memory that a step may take, so no two steps work on them at once."""
    return size > rows * _LONG_BYTES


def last_chunk(session: Session, source: str) -> int:
    query = sa.select(sa.func.max(chunks.c.ChunkNumber)).where(chunks.c.Source == source)
    return int(session.value(query) or 0)


def overlaps(low: sa.Column[Any], high: sa.Column[Any], first: int | datetime, last: int | datetime) -> Any:
    return sa.and_(high >= first, low <= last)


def write_parquet(workspace: Workspace, query: str, path: Path) -> None:
    # Row groups let a nightly load skip all but the newest rows of a large chunk.
    options = (
        "FORMAT parquet, PARQUET_VERSION v2, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE 65536, "
        "WRITE_BLOOM_FILTER false"
    )
    workspace.db.execute(f"COPY ({query}) TO $path ({options})", {"path": str(path)})


def write_rows(workspace: Workspace, query: str, path: Path) -> Extent:
    """Write a feed's rows in the form of a chunk."""
    write_parquet(workspace, query, path)
    return Extent(*workspace.run("extract/extent", file=str(path)).fetchall()[0])


def fetch_chunks(
    session: Session, workspace: Workspace, source: str, feed: str, *conditions: Any
) -> list[str]:
    """The files of a feed's matching chunks. Files of the call before are reused or removed."""
    ours = (chunks.c.Source == source, chunks.c.Feed == feed)
    described = sa.select(*chunks.c["ChunkNumber", "ByteTotal"]).where(*ours, *conditions)
    sizes = {number: size or 0 for number, size in session.rows(described)}
    folder = workspace.folder / f"{source.encode().hex()[:100]}.{feed}"
    folder.mkdir(exist_ok=True)
    paths = {number: folder / f"{number}.parquet" for number in sorted(sizes)}
    for stale in set(folder.iterdir()) - set(paths.values()):
        stale.unlink()
    missing = [number for number, path in paths.items() if not path.exists()]
    # What is fetched at once is in memory several times over.
    has_large = any(sizes[number] > _LARGE_BYTES for number in missing)
    for some in _groups(missing, 1 if has_large else 4):
        # The range lets DuckDB pass over the other chunks' content.
        wanted = (chunks.c.ChunkNumber.between(some[0], some[-1]), chunks.c.ChunkNumber.in_(some))
        for number, content in session.rows(
            sa.select(chunks.c.ChunkNumber, chunks.c.Content).where(*ours, *wanted)
        ):
            paths[number].write_bytes(content)
    return [str(path) for path in paths.values()]


def _groups(items: Sequence[int], size: int) -> list[Sequence[int]]:
    return [items[at : at + size] for at in range(0, len(items), size)]
