"""What changed on the tables that a piece of work writes, at the time when its rows began to take longer."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from math import sqrt
from typing import Any

import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.health.written import Catalogue, Writers
from etl_audit.analyze.runs import Run, read_runs
from etl_audit.analyze.stats.grid import day_of
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.health import snapshots, table_changes, table_snapshots

# The causes that a table can be behind: neither more rows nor other work explain them.
OPEN_CAUSES = ("throughput", "unknown")
# A slow run's first slow night is looked for this far back, which covers the month before a month.
_LOOK_BACK = timedelta(days=70)
_MOST_TOLD = 3
_CHANGES = {
    "index added": "an index on {table} ({ObjectName}) was added",
    "index dropped": "an index on {table} ({ObjectName}) was dropped or disabled",
    "trigger added": "a trigger on {table} ({ObjectName}) was added",
    "trigger dropped": "a trigger on {table} ({ObjectName}) was dropped or disabled",
    "plan changed": "a statement that writes {table} got another plan",
    "jumped": "{table} went from {RowsBefore:,} to {RowsAfter:,} rows",
}


class Coincidences:
    def __init__(self, session: Session) -> None:
        self._session, self._writers = session, Writers(session)
        self._catalogues: dict[tuple[str, int], Catalogue] = {}

    def sentence(self, slow: Run, usual_sec: float) -> str:
        """With no full stop. Nothing, where nothing changed between the last normal run and the first slow one."""
        if not self._taken:
            return ""
        # A snapshot from the night of the normal run may show what came before it, so the later one goes first.
        for source, datekey in sorted(self._dates(*self._onset(slow, usual_sec)), key=lambda each: -each[1]):
            if changes := self._changes(slow, source, datekey):
                return f"A coincidence in time: {words.listed(list(map(_clause, changes)), _MOST_TOLD)}"
        return ""

    def _onset(self, slow: Run, usual_sec: float) -> tuple[datetime, datetime]:
        """The starts of the last normal run and of the first slow one."""
        c, first = slow.level.c, slow.first_seen
        recent = (c.FirstSeenUtc < first, c.FirstSeenUtc >= first - _LOOK_BACK)
        runs = read_runs(
            self._session, slow.level, c.SeriesKey == slow.series, c.Status == "Succeeded", *recent
        )
        halfway = sqrt(max(usual_sec, 0) * (slow.seconds or 0))
        for run in reversed(runs):
            if (run.seconds or 0) <= halfway:
                return run.first_seen, first
            first = run.first_seen
        return first - timedelta(days=1), first

    @cached_property
    def _taken(self) -> dict[str, list[Any]]:
        by_source = defaultdict(list)
        for row in self._session.rows(sa.select(snapshots).order_by(snapshots.c.Datekey)):
            by_source[row.Source].append(row)
        return by_source

    def _dates(self, since: datetime, until: datetime) -> Iterator[tuple[str, int]]:
        """The snapshots that are the first to show what happened between these times."""
        for source, taken in self._taken.items():
            for before, after in pairwise(taken):
                if after.TakenUtc > since and before.TakenUtc < until:
                    yield source, after.Datekey

    def _changes(self, work: Run, source: str, datekey: int) -> list[Any]:
        c = table_changes.c
        query = sa.select(table_changes).where(
            c.Source == source, c.Datekey == datekey, c.Change.in_(_CHANGES)
        )
        changes = self._session.rows(query.order_by(c.TableName, c.Change, c.ObjectName))
        if not changes:
            return []
        written = self._writers.tables_of(work, self._catalogue(source, datekey))
        return [change for change in changes if (change.SchemaName, change.TableName) in written]

    def _catalogue(self, source: str, datekey: int) -> Catalogue:
        if (source, datekey) not in self._catalogues:
            c = table_snapshots.c
            names = sa.select(c.SchemaName, c.TableName).where(c.Source == source, c.Datekey == datekey)
            self._catalogues[source, datekey] = Catalogue(map(tuple, self._session.rows(names)))
        return self._catalogues[source, datekey]


def _clause(change: Any) -> str:
    what = _CHANGES[change.Change].format(table=f"{change.SchemaName}.{change.TableName}", **change._mapping)
    since, day = day_of(change.SinceDatekey), day_of(change.Datekey)
    return (
        f"{what} on {words.on(day)}"
        if day - since == 1
        else f"{what} between {words.on(since)} and {words.on(day)}"
    )
