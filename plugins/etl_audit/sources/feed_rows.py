"""Brings a feed's rows into a workspace: those just fetched, and those held."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

import pyarrow as pa

from etl_audit.db.workspace import Workspace
from etl_audit.sources.reading import Feed
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.raw import fetch_chunks, has_long_texts, overlaps, write_parquet
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks


def stored_columns(feed: Feed, error_text: bool, masked: Collection[str]) -> str:
    """A select list that gives each column its type, and each message the form in which it may be kept."""
    values = {name: f'"{name}"::{kind}' for name, kind in feed.all_columns.items()}
    # A copy can hold an empty text for a GUID.
    values |= {name: f'TRY_CAST("{name}" AS UUID)' for name, kind in feed.columns.items() if kind == "UUID"}
    for name, is_error_text in feed.messages.items():
        if name in masked:
            values[name] = f"redact({values[name]})"
        if not error_text:
            values[name] = f"CASE WHEN {is_error_text} THEN NULL ELSE {values[name]} END"
    return ", ".join(f'{value} AS "{name}"' for name, value in values.items())


def show_fetched(workspace: Workspace, view: str, feed: Feed, rows: pa.Table, error_text: bool) -> None:
    """Show rows from a reader as they would be stored."""
    workspace.put("fetched", rows)
    tidy = f"({read_sql(feed.tidy)}\n)" if feed.tidy else "fetched"
    masked: Collection[str] = feed.messages
    # Masking's patterns take 20 ms to compile for each column, and most columns have nothing to mask.
    if feed.messages and not has_long_texts(rows.num_rows, rows.nbytes):
        if feed.tidy:  # once, for both uses
            rows = workspace.get(f"(SELECT {stored_columns(feed, error_text=True, masked=())} FROM {tidy})")
            workspace.put("fetched", rows)
            tidy = "fetched"
        masked = _with_secrets(
            workspace, [name for name in feed.messages if rows[name].null_count < len(rows)]
        )
    workspace.db.execute(
        f"CREATE OR REPLACE TEMP VIEW {view} AS SELECT {stored_columns(feed, error_text, masked)} FROM {tidy}"
    )


def _with_secrets(workspace: Workspace, columns: list[str]) -> list[str]:
    """Those of these columns of the table ``fetched`` in which masking could change a text."""
    if not columns:
        return []
    texts = " UNION ALL ".join(
        f"""SELECT DISTINCT '{name}' AS name, "{name}"::VARCHAR AS text FROM fetched""" for name in columns
    )
    return [
        name
        for (name,) in workspace.db.execute(read_sql("extract/with_secrets").format(texts=texts)).fetchall()
    ]


def no_rows(feed: Feed) -> str:
    """A query with the feed's columns."""
    columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in feed.all_columns.items())
    return f"SELECT {columns} WHERE false"


def show_held(workspace: Workspace, view: str, feed: Feed, files: list[str], where: str = "true") -> None:
    """Show the rows of these chunks: of a row that changed in place, only the latest version."""
    if not files:
        query = no_rows(feed)
    else:
        if feed.has_grown:
            all_columns = workspace.folder / f"{feed.name}.columns.parquet"
            write_parquet(workspace, no_rows(feed), all_columns)
            files = [str(all_columns), *files]
        workspace.set(**{f"{view}_files": files})
        options = f"hive_partitioning = false, union_by_name = {feed.has_grown}"
        rows = f"FROM read_parquet(getvariable('{view}_files'), {options}) WHERE {where}"
        query = rows
        if feed.replaces:
            old = read_sql("extract/old_versions").format(rows=rows, identity=", ".join(feed.identity))
            workspace.db.execute(f"CREATE OR REPLACE TABLE {view}_old AS {old}")
            query = read_sql("extract/latest_versions").format(rows=rows, old=f"{view}_old")
    workspace.db.execute(f"CREATE OR REPLACE TEMP VIEW {view} AS {query}")


def show_held_during(
    session: Session,
    workspace: Workspace,
    source: str,
    feed: Feed,
    first: datetime,
    last: datetime,
    *conditions: Any,
) -> bool:
    """Show a source's rows from one row_time to another as the view ``held``. False if there can be none."""
    during = overlaps(chunks.c.FirstTime, chunks.c.LastTime, first, last)
    files = fetch_chunks(session, workspace, source, feed.name, during, *conditions)
    show_held(workspace, "held", feed, files, f"row_time BETWEEN '{first}' AND '{last}'")
    return bool(files)
