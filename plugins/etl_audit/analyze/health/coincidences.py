"""What changed on the tables that a piece of work writes, at the time when its rows began to take longer."""

from datetime import datetime, timedelta
from functools import cached_property
from math import sqrt
from typing import Any

import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.health.written import Catalogue, Writers
from etl_audit.analyze.runs import Run, read_runs
from etl_audit.analyze.stats.grid import day_of
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.health import table_changes, table_snapshots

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
        if not self._has_changes:
            return ""
        c, (normal_at, slow_at) = table_changes.c, self._onset(slow, usual_sec)
        query = sa.select(table_changes).where(
            c.Change.in_(_CHANGES), c.SeenUtc > normal_at, c.AbsentUtc < slow_at
        )
        changes = [
            change
            for change in self._session.rows(query.order_by(c.TableName, c.Change, c.ObjectName))
            if (change.SchemaName, change.TableName)
            in self._writers.tables_of(slow, self._catalogue(change.Source, change.Datekey))
        ]
        # A snapshot from the night of the normal run may show what came before it, so a later one is likelier.
        latest = max((change.Datekey for change in changes), default=None)
        clauses = [_clause(change) for change in changes if change.Datekey == latest]
        more = [f"{len(clauses) - _MOST_TOLD:,} more"] if len(clauses) > _MOST_TOLD else []
        return f"A coincidence in time: {', and '.join(clauses[:_MOST_TOLD] + more)}" if clauses else ""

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
    def _has_changes(self) -> bool:
        return self._session.value(sa.select(sa.func.max(table_changes.c.Datekey))) is not None

    def _catalogue(self, source: str, datekey: int) -> Catalogue:
        if (source, datekey) not in self._catalogues:
            c = table_snapshots.c
            query = sa.select(c.SchemaName, c.TableName, c.Writes, c.RowsAdded)
            rows = self._session.rows(query.where(c.Source == source, c.Datekey == datekey))
            is_written = {(row.SchemaName, row.TableName): bool(row.Writes or row.RowsAdded) for row in rows}
            self._catalogues[source, datekey] = Catalogue(is_written)
        return self._catalogues[source, datekey]


def _clause(change: Any) -> str:
    what = _CHANGES[change.Change].format(table=f"{change.SchemaName}.{change.TableName}", **change._mapping)
    since, day = day_of(change.SinceDatekey), day_of(change.Datekey)
    return (
        f"{what} on {words.on(day)}"
        if day - since == 1
        else f"{what} between {words.on(since)} and {words.on(day)}"
    )
