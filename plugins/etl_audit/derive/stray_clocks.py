"""Finds the rows that a wrong clock has dated in the future. They are held, but are in no fact."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from etl_audit.clock import FURTHEST_AHEAD, to_local, to_utc, utc_now
from etl_audit.db.workspace import Workspace
from etl_audit.sources.base import Source
from etl_audit.sources.feed_rows import show_held_during
from etl_audit.sources.reading import LATEST
from etl_audit.warehouse.passed_over import set_passed_over
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks

# From one load date's rows to the next's.
_LONGEST_PAUSE = timedelta(hours=26)


def find_present(session: Session, workspace: Workspace, source: Source) -> datetime:
    """The time, in UTC, up to which the log is believed. Rows far beyond it are listed as passed over."""
    now = to_local(source.row_zones, utc_now())
    hours = _future_hours(session, workspace, source, now)
    # Where the log goes on day after day, it is our own clock that is behind.
    reached = now
    for first, _ in hours:
        if first - reached <= _LONGEST_PAUSE:
            reached = first
    present = reached if reached > now + 2 * FURTHEST_AHEAD else now

    strays = [
        (source.on_wall_clock(session, first), rows)
        for first, rows in hours
        if first >= present + FURTHEST_AHEAD
    ]
    set_passed_over(session, source.name, "clock", [_described(source, strays)] if strays else [])
    return to_utc(source.row_zones, present)


def _future_hours(
    session: Session, workspace: Workspace, source: Source, now: datetime
) -> list[tuple[datetime, int]]:
    """For each later hour that has rows, in order: the first one's time, and how many there are."""
    ahead = sa.select(chunks.c.Feed).where(chunks.c.Source == source.name, chunks.c.LastTime >= now)
    feeds_ahead = {name for (name,) in session.rows(ahead)}
    hours = []
    for feed in source.feeds:
        if feed.name in feeds_ahead and show_held_during(session, workspace, source.name, feed, now, LATEST):
            hours += workspace.run("derive/future_hours").fetchall()
    return sorted(hours)


def _described(source: Source, strays: list[tuple[datetime, int]]) -> str:
    first, last, total = strays[0][0], strays[-1][0], sum(rows for _, rows in strays)
    rows = "a row" if total == 1 else f"{total:,} rows, the first"
    return (
        f"{rows} dated {first:%Y-%m-%d %H:%M:%S}, which is in the future. Check the clock of the machine that writes "
        f"the log. To be rid of this, delete it there and run: etl-audit forget {source.name} "
        f"--from {source.load_date(first)} --to {source.load_date(last)}"
    )
