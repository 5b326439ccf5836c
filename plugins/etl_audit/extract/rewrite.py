"""Changes raw chunks that are already held."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.warehouse.raw import fetch_chunks, write_rows
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks


def each_chunk(session: Session, workspace: Workspace, source: str, *conditions: Any) -> Iterator[Any]:
    """Each matching row of aud_raw.Chunks in order, but for its content, which is shown as the view ``chunk``."""
    described = sa.select(*(column for column in chunks.c if column is not chunks.c.Content))
    for chunk in session.rows(
        described.where(chunks.c.Source == source, *conditions).order_by(chunks.c.ChunkNumber)
    ):
        (path,) = fetch_chunks(
            session, workspace, source, chunk.Feed, chunks.c.ChunkNumber == chunk.ChunkNumber
        )
        # Moved, so that no later fetch takes the file for the chunk's present content.
        workspace.set(chunk_file=str(Path(path).replace(workspace.folder / "chunk.parquet")))
        workspace.db.execute(
            "CREATE OR REPLACE TEMP VIEW chunk AS FROM read_parquet(getvariable('chunk_file'))"
        )
        yield chunk


def replace_chunk(session: Session, workspace: Workspace, chunk: Any, query: str) -> None:
    """Give the chunk the query's rows, and commit: DuckDB has a transaction's chunks in memory. With no rows, it goes."""
    path = workspace.folder / "rewritten.parquet"
    extent = write_rows(workspace, query, path)
    session.delete(
        chunks, *(chunks.c[name] == getattr(chunk, name) for name in ("Source", "ChunkNumber", "Feed"))
    )
    if extent.RowTotal:
        session.insert(chunks, **(chunk._asdict() | vars(extent)), Content=path.read_bytes())
    session.commit()
