"""Rebuilds one source's facts from a time on.

A long stretch goes window by window, each as if the log ended there. That bounds memory, and it is the very
step of a nightly load, so any slicing gives the same tables.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.clock import to_local, to_utc
from etl_audit.db.workspace import Workspace
from etl_audit.derive.dimensions import extend_dates
from etl_audit.derive.package_files import show_package_files
from etl_audit.derive.shaping import form_batches, shape_runs, time_span
from etl_audit.sources.base import Source, Window
from etl_audit.sources.feed_rows import show_held
from etl_audit.warehouse.raw import fetch_chunks, overlaps
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks, counters, names
from etl_audit.warehouse.tables.star import RUN_FACTS, batches, component_times, package_runs, task_runs

log = logging.getLogger(__name__)

WINDOW_ROWS = 500_000
BEGINNING, END = datetime(1900, 1, 1), datetime(9000, 1, 1)
# A new row can change how the rows of a clock change's repeated hour are read.
_SLACK = timedelta(hours=2)

# Each table, and the workspace table that holds its new rows.
_FACTS = (
    (batches, "batch_fact"),
    (package_runs, "package_fact"),
    (task_runs, "task_fact"),
    (component_times, "component_fact"),
)


def earliest_effect(source: Source, row_time: datetime) -> datetime:
    """From when, in UTC, a row of this time can change facts."""
    return to_utc(source.row_zones, row_time) - _SLACK


@dataclass
class Rebuild:
    session: Session
    workspace: Workspace
    source: Source
    last_chunk: int  # later chunks may arrive meanwhile, and wait for the next derive
    stored_until: datetime = END  # a window stores nothing that the next would have to take back

    # What came of it.
    changed_from: datetime = END
    newest: datetime | None = None
    names_changed: bool = False

    def run(self, touched: datetime, progress: Callable[[float], None]) -> None:
        """Rebuild all that rows from ``touched`` (UTC) on can have changed."""
        ends = self._window_ends(touched)
        notices: set[str] = set()
        for index, end in enumerate(ends):
            self.workspace.drop_tables()
            show_package_files(self.session, self.workspace, self.source.name)
            window = self._shape(touched, end)
            form_batches(self.workspace, self.source, window)
            touched = END if end == END else earliest_effect(self.source, end)
            (self.stored_until,) = self.workspace.run("derive/settled", next_touched=touched).fetchall()[0]
            self._replace_facts(window.rebuild_from)
            notices.update(text for (text,) in self.workspace.run("derive/notices").fetchall())
            progress((index + 1) / len(ends))
        self.newest = self.workspace.value("SELECT getvariable('newest')")
        for text in sorted(notices)[:10]:
            log.warning("Source %s: %s", self.source.name, text)

    def _window_ends(self, touched: datetime) -> list[datetime]:
        later = chunks.c.FirstTime >= to_local(self.source.row_zones, touched)
        query = sa.select(chunks.c.LastTime, chunks.c.RowTotal).where(
            chunks.c.Source == self.source.name, chunks.c.ChunkNumber <= self.last_chunk, later
        )
        ends, total = [], 0
        # The last chunk always joins the last window.
        for last_time, rows in self.session.rows(query.order_by(chunks.c.LastTime))[:-1]:
            total += rows * self.source.row_weight
            if total >= WINDOW_ROWS:
                ends.append(last_time)
                total = 0
        return [*ends, END]

    def _shape(self, touched: datetime, end: datetime) -> Window:
        """Shape the rows before ``end``, from far enough back that every run that can change is whole."""
        while True:
            start = min(self._open_since(touched), self.stored_until)
            # What was open at the start is not rebuilt, but its children and members need it.
            context = self._open_since(start) - self.source.abandon_after - _SLACK
            self._show_feeds(to_local(self.source.row_zones, context), end)
            window = Window(self.session, start, *time_span(self.workspace, self.source))
            shape_runs(self.workspace, self.source, window)

            revived = self._revived(touched, start)
            if revived is None:
                return window
            touched = revived

    def _revived(self, touched: datetime, start: datetime) -> datetime | None:
        """The start of the oldest run before ``start`` that the new rows turn out to belong to."""
        partial = [
            name for (name,) in self.workspace.run("derive/partial_executions", touched=touched).fetchall()
        ]
        conditions = [package_runs.c.Status == "Abandoned"]
        conditions += [
            package_runs.c.executionid.in_(partial[at : at + 5000]) for at in range(0, len(partial), 5000)
        ]
        earlier = sa.select(*package_runs.c["executionid", "FirstSeenUtc"]).where(
            package_runs.c.Source == self.source.name, package_runs.c.FirstSeenUtc < start
        )
        self.workspace.put(
            "earlier_run", pa.concat_tables(self.session.read(earlier.where(each)) for each in conditions)
        )
        revived: datetime | None = self.workspace.run("derive/revived").fetchall()[0][0]
        return revived

    def _open_since(self, moment: datetime) -> datetime:
        """The start of the oldest stored batch or run that a row of this time could still change."""
        starts = [
            self.session.value(
                # Not min() on the column itself, which tempts a planner to walk all history in that order.
                sa.select(sa.func.min(sa.func.coalesce(table.c.FirstSeenUtc, table.c.OpenUntilUtc))).where(
                    table.c.Source == self.source.name, table.c.OpenUntilUtc >= moment
                )
            )
            for table in (batches, package_runs)
        ]
        return min([moment, *filter(None, starts)])

    def _show_feeds(self, start: datetime, end: datetime) -> None:
        held = (
            chunks.c.ChunkNumber <= self.last_chunk,
            overlaps(chunks.c.FirstTime, chunks.c.LastTime, start, end),
        )
        for feed in self.source.feeds:
            files = fetch_chunks(self.session, self.workspace, self.source.name, feed.name, *held)
            show_held(self.workspace, feed.name, feed, files, f"row_time >= '{start}' AND row_time < '{end}'")

    def _replace_facts(self, start: datetime) -> None:
        session, workspace, source = self.session, self.workspace, self.source.name

        def outdated(table: sa.Table) -> sa.ColumnElement[bool]:
            return sa.and_(table.c.Source == source, table.c.FirstSeenUtc >= start)

        # The numbering goes on from what stays: the stored counts less the rows that go.
        going = (
            sa.select(table.c.SeriesKey).where(outdated(table), table.c.BatchId.is_not(None))
            for table in RUN_FACTS
        )
        series = sa.union_all(*going).subquery()
        counts = sa.select(series.c.SeriesKey, sa.func.count().label("Succeeded")).group_by(
            series.c.SeriesKey
        )
        workspace.put("outdated_count", session.read(counts))
        workspace.put("stored_count", session.read(sa.select(counters).where(counters.c.Source == source)))
        workspace.put("stored_name", session.read(sa.select(names).where(names.c.Source == source)))
        workspace.run("derive/facts")

        for table, _ in reversed(_FACTS):
            session.delete(table, outdated(table))
        with workspace.joins_as_written():
            for table, rows in _FACTS:
                session.write(table, workspace.get(rows, table.c.keys()))
        session.delete(counters, counters.c.Source == source)
        session.write(counters, workspace.get("new_count"))
        if workspace.run("derive/names").fetchall()[0][0]:
            session.delete(names, outdated(names))
            session.write(names, workspace.get("new_name"))
            self.names_changed = True
        extend_dates(session, workspace.run("derive/date_range").fetchall()[0])
        self.changed_from = min(self.changed_from, start)
