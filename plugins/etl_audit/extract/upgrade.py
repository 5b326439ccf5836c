"""Corrects what schema 0001 holds of a source, at its first load under a later one."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta

import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.extract.copies import ONE_MOMENT, find_copies, with_held_ids
from etl_audit.extract.rewrite import each_chunk, replace_chunk
from etl_audit.extract.state import ReadState
from etl_audit.sources.base import Source
from etl_audit.sources.feed_rows import show_held_during
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.raw import fetch_chunks, last_chunk, write_rows
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks, loads
from etl_audit.warehouse.tables.star import batches
from etl_audit.warehouse.unread import BEGINNING, END, Unread

# Chunks that lie closer than this are taken as one stretch of reading.
_LONGEST_PAUSE = timedelta(days=2)
_LONGEST_CUT = timedelta(hours=6)


def upgraded(session: Session, workspace: Workspace, source: Source, state: ReadState) -> ReadState:
    _add_lost_rows(session, workspace, source)
    _drop_copies(session, workspace, source)
    state = replace(state, unread=_unread(session, source, state), is_outdated=False)
    # Finds the rows that were taken for others, or for part of another.
    state.settings["read_again"] = True
    state.save(session)
    session.commit()
    return state


def _add_lost_rows(session: Session, workspace: Workspace, source: Source) -> None:
    feed, path = source.feeds[0].name, workspace.folder / "lost.parquet"
    if source.upgrade_sql and (files := fetch_chunks(session, workspace, source.name, feed)):
        workspace.set(chunk_files=files)
        extent = write_rows(workspace, read_sql(source.upgrade_sql), path)
        if extent.RowTotal:
            values = {
                "Source": source.name,
                "ChunkNumber": last_chunk(session, source.name) + 1,
                "Feed": feed,
            }
            session.insert(chunks, **values, **vars(extent), Content=path.read_bytes())


def _drop_copies(session: Session, workspace: Workspace, source: Source) -> None:
    first_feed, newest, has_copies = source.feeds[0], BEGINNING, False
    for chunk in each_chunk(session, workspace, source.name, chunks.c.Feed == first_feed.name):
        goes_back, newest = chunk.FirstTime < newest - ONE_MOMENT, max(newest, chunk.LastTime)
        during = (chunk.FirstTime, chunk.LastTime, chunks.c.ChunkNumber < chunk.ChunkNumber)
        # After a chunk of copies, even a single one is believed.
        has_copies = (
            (goes_back or has_copies)
            and show_held_during(session, workspace, source.name, first_feed, *during)
            and find_copies(workspace, source, "chunk", is_all_there_is=has_copies)
        )
        if has_copies:
            # Of a row that changes in place, the copy is the later version.
            kept = (
                with_held_ids("chunk")
                if first_feed.replaces
                else "FROM chunk ANTI JOIN copy USING (row_id, row_time)"
            )
            replace_chunk(session, workspace, chunk, kept)


def _unread(session: Session, source: Source, state: ReadState) -> Unread:
    """That schema kept no dates of backfills, so their chunks must show them."""
    commands = {
        name
        for (name,) in session.rows(
            sa.select(loads.c.Command).where(loads.c.Source == source.name).distinct()
        )
    }
    since = state.settings["since"] and datetime.combine(date.fromisoformat(state.settings["since"]), time())
    unread = Unread().without(since or BEGINNING, END) if "load" in commands else Unread()
    held = sa.select(*chunks.c["FirstTime", "LastTime"]).where(chunks.c.Source == source.name)
    reached = None
    for first, last in session.rows(held.order_by(chunks.c.FirstTime)):
        first, last = (source.on_wall_clock(session, each) for each in (first, last))
        start = reached if reached and first - reached < _LONGEST_PAUSE else first
        reached = max(reached or last, last)
        unread = unread.without(start, reached + timedelta(seconds=1))
    return _with_cut_batches(session, source, unread)


def _with_cut_batches(session: Session, source: Source, unread: Unread) -> Unread:
    """That release stopped a backfill at midnight. A batch that it cut there is unknown, not abandoned."""
    for start, end in unread.holes:
        cut = sa.select(sa.func.min(batches.c.StartTime)).where(
            batches.c.Source == source.name,
            batches.c.StartTime.between(start - _LONGEST_CUT, start),
            sa.or_(batches.c.EndTime.is_(None), batches.c.EndTime > end),
        )
        unread = unread.including(session.value(cut) or start, end)
    return unread
