"""Stops a load that would merge two logs under one name, or hold one log under two."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import sqlalchemy as sa

from etl_audit.errors import AuditError, ConfigError
from etl_audit.extract.copies import like_content
from etl_audit.extract.landing import Landing
from etl_audit.sources.base import Source
from etl_audit.sources.feed_rows import show_held_during
from etl_audit.sources.reading import EARLIEST, LATEST, Chunk, Feed, Reader
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.raw import Extent, last_chunk
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import Warehouse
from etl_audit.warehouse.tables.loading import chunks

_DAY = timedelta(days=1)
# Two servers with one schedule share the odd row by chance, but not nearly all of several.
_SAME_LOG_SHARE, _SAME_LOG_ROWS = 0.9, 4

# Opens the source, and gives the chunks that a function asks of its reader.
Reading = Callable[[Callable[[Reader], Iterator[Chunk]]], AbstractContextManager[Iterator[Chunk]]]


@dataclass(frozen=True)
class _SharedDate:
    load_date: date
    incoming: int
    held: int
    alike: int


def refuse_another_log(landing: Landing, reading: Reading, newest: datetime, takes_older: bool) -> None:
    """Read a changed address up to the newest time held, and stop if it has other runs for load dates that are held.

    Unless ``takes_older``, also stop if it has earlier runs and none of those held: no new server has.
    """
    session, source = landing.session, landing.source
    until, oldest = source.on_row_clock(session, newest), LATEST
    # A table and its export are different feeds, and cannot be compared.
    held_feeds = {
        name
        for (name,) in session.rows(sa.select(chunks.c.Feed).where(chunks.c.Source == source.name).distinct())
    }
    incoming, alike, held = Counter[date](), Counter[date](), dict[date, int]()
    with reading(lambda reader: reader.rows_between(source.since_time or EARLIEST, newest + _DAY)) as coming:
        for chunk in coming:
            for feed, extent in landing.receive(chunk):
                if feed.content and feed.name in held_feeds:
                    oldest = min(oldest, extent.FirstTime)
                for shared in _shared_dates(landing, source.name, feed, extent, until):
                    incoming[shared.load_date] += shared.incoming
                    alike[shared.load_date] += shared.alike
                    held[shared.load_date] = shared.held
    remedy = (
        "Nothing was stored. If the address is a mistake, correct it. If the ETL has moved there, "
        f"set since: {source.load_date(newest) + _DAY}."
    )
    if other := sorted(day for day in held if alike[day] <= min(incoming[day], held[day]) / 2):
        first, last = other[0], other[-1]
        # What is held can end before this log's runs of that date begin. So it is wrong until a date agrees.
        last_wrong = source.load_date(newest) if last == max(held) else last
        raise ConfigError(
            f"The log at this address has other runs than those held for {len(other):,} of the nights already loaded, "
            f"from {first} to {last}. {remedy} If what is held is wrong, run: "
            f"etl-audit forget {source.name} --from {first} --to {last_wrong}"
        )
    if not held and not takes_older and oldest < until - _DAY:
        raise ConfigError(
            f"The log at this address has older runs, and none of those held. {remedy} If it is an archive of the "
            "same log, use etl-audit backfill."
        )


def senior_sources(session: Session, source: Source, configured: Mapping[str, Source]) -> list[Source]:
    """The sources that win over this one if they read the same log: those with stored rows, else earlier ones."""

    def rank(each: Source) -> tuple[bool, int]:
        return not last_chunk(session, each.name), list(configured).index(each.name)

    return [other for other in alike_sources(source, configured) if rank(other) < rank(source)]


def alike_sources(source: Source, configured: Mapping[str, Source]) -> list[Source]:
    """The other sources of its kind that do not pick other runs."""
    return [
        other
        for other in configured.values()
        if other is not source
        and other.kind == source.kind
        and _agree(source, other, *source.filter_settings)
    ]


def could_be_one_log(source: Source, other: Source) -> bool:
    """Two addresses count as two logs if their time zones differ, or they share no phase and system."""
    work, other_work = (
        {(batch.phase_name, batch.system) for batch in each.batches} for each in (source, other)
    )
    if source.zones == other.zones and (work & other_work or not work or not other_work):
        return True
    try:
        return source.address() == other.address()
    except AuditError:
        return False  # this machine need not have the other's secrets


def first_load_locks(warehouse: Warehouse, source: Source, configured: Mapping[str, Source]) -> list[str]:
    """Two new names for one log meet in their first chunks, unless their ``since`` differs. So those take turns."""
    others = alike_sources(source, configured)
    if not any(other.since != source.since and could_be_one_log(source, other) for other in others):
        return []
    with warehouse.session() as session:
        return [] if last_chunk(session, source.name) else [f"first load of {source.kind}"]


def refuse_a_second_name(source: Source, seniors: list[Source]) -> None:
    """Stop if the settings alone show that a senior source reads the same log."""
    for other in seniors:
        if _agree(source, other, *source.places(), *source.read_settings):
            raise _second_name(source.name, other.name)


def refuse_newest_rows(landing: Landing, reading: Reading, rivals: dict[str, Source | None]) -> None:
    """Stop if a rival holds the log's newest rows. It may lack the oldest, if its ``since`` is later."""
    if any(last_chunk(landing.session, name) for name in rivals):
        with reading(lambda reader: reader.newest_rows()) as coming:
            for chunk in coming:
                for feed, extent in landing.receive(chunk):
                    refuse_held_rows(landing, feed, extent, rivals)


def refuse_held_rows(landing: Landing, feed: Feed, extent: Extent, rivals: dict[str, Source | None]) -> None:
    """Stop if a rival, a source that may read the same log, holds the incoming rows.

    A rival that proves to read another log is removed from ``rivals``. Its value is None if it is no longer configured.
    """
    for name, rival in list(rivals.items()):
        if not (dates := _shared_dates(landing, name, feed, extent, LATEST)):
            continue
        alike = sum(shared.alike for shared in dates)
        is_same = alike >= _SAME_LOG_SHARE * sum(min(shared.incoming, shared.held) for shared in dates)
        if is_same and not rival:
            raise ConfigError(
                f"These rows are already held as source {name}, which has left the configuration. Add "
                f"renamed_from: {name} to keep that history, or delete it with etl-audit forget {name}."
            )
        if is_same and alike >= _SAME_LOG_ROWS:
            raise _second_name(landing.source.name, name)
        if not is_same:
            del rivals[name]


def _second_name(name: str, other: str) -> ConfigError:
    return ConfigError(
        f"It reads the same log as source {other}, so every run would count twice. Correct its "
        f"address, or move its batches to {other} and remove it; etl-audit forget {name} then deletes what it holds."
    )


def _agree(one: Source, other: Source, *settings: str) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in settings)


def _shared_dates(
    landing: Landing, holder: str, feed: Feed, extent: Extent, until: datetime
) -> list[_SharedDate]:
    """How the incoming rows up to a row_time compare with those that a source holds."""
    session, workspace, source = landing.session, landing.workspace, landing.source
    around = (extent.FirstTime - _DAY, extent.LastTime + _DAY)
    if not feed.content or not show_held_during(session, workspace, holder, feed, *around):
        return []
    day = extent.FirstTime.date()
    to_midnight = datetime.combine(day, time()) - source.on_row_clock(session, source.load_date_start(day))
    workspace.set(until=until, to_midnight=to_midnight)
    sql = read_sql("extract/shared_dates").format(**like_content(feed))
    return [_SharedDate(*row) for row in workspace.db.execute(sql).fetchall()]
