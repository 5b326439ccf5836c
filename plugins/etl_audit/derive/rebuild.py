"""Rebuilds one source's facts from a time on.

A long stretch goes window by window, each as if the log ended there. That bounds memory, and it is the very
step of a nightly load, so any slicing gives the same tables.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.clock import to_local, to_utc
from etl_audit.db.workspace import Workspace
from etl_audit.derive.facts import renew_facts, renew_names
from etl_audit.derive.package_files import show_package_files
from etl_audit.derive.shaping import form_batches, shape_runs, time_span
from etl_audit.sources.base import Source, Window
from etl_audit.sources.feed_rows import show_held
from etl_audit.warehouse.raw import fetch_chunks, overlaps
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks
from etl_audit.warehouse.tables.star import batches, package_runs

log = logging.getLogger(__name__)

WINDOW_ROWS = 500_000
BEGINNING, END = datetime(1900, 1, 1), datetime(9000, 1, 1)
# A new row can change how the rows of a clock change's repeated hour are read.
_SLACK = timedelta(hours=2)


def earliest_effect(source: Source, row_time: datetime) -> datetime:
    """From when, in UTC, a row of this time can change facts."""
    return to_utc(source.row_zones, row_time) - _SLACK


@dataclass
class Rebuild:
    session: Session
    workspace: Workspace
    source: Source
    last_chunk: int  # later chunks may arrive meanwhile, and wait for the next derive
    keeps_tables: bool = False  # those of the kind of source, for a caller that inspects them

    # What came of it.
    changed_from: datetime = END
    newest: datetime | None = None
    names_changed: bool = False

    # What one window hands to the next: its rows, which are written while the next is shaped; up to when they
    # reach; and the start of the oldest of them that was open then.
    _unwritten: dict[sa.Table, pa.Table] = field(default_factory=dict)
    _settled_until: datetime = END
    _settled_open_since: datetime = END

    def run(self, touched: datetime, progress: Callable[[float], None]) -> None:
        """Rebuild all that rows from ``touched`` (UTC) on can have changed."""
        session, workspace, name = self.session, self.workspace, self.source.name
        ends = self._window_ends(touched)
        notices: set[str] = set()
        with session.writing_behind() as self._write_behind:
            for index, end in enumerate(ends):
                start = self._form(touched, end)
                touched = END if end == END else earliest_effect(self.source, end)
                settled = workspace.run("derive/settled", next_touched=touched, has_next=end != END)
                self._settled_until, self._settled_open_since = settled.fetchall()[0]
                self._unwritten = renew_facts(session, workspace, name, start)
                self.names_changed |= renew_names(session, workspace, name, start)
                self.changed_from = min(self.changed_from, start)
                notices.update(text for (text,) in workspace.run("derive/notices").fetchall())
                progress((index + 1) / len(ends))
            self._start_writing()
            self.newest = workspace.value("SELECT getvariable('newest')")
        for text in sorted(notices)[:10]:
            log.warning("Source %s: %s", name, text)

    def _start_writing(self) -> None:
        while self._unwritten:
            self._write_behind(*self._unwritten.popitem())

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

    def _form(self, touched: datetime, end: datetime) -> datetime:
        """Form runs and batches of the rows before ``end``. Returns from when they replace the stored ones.

        That is far enough back that every run that can change is whole.
        """
        while True:
            self.workspace.drop(self.workspace.tables())
            show_package_files(self.session, self.workspace, self.source.name)
            start = min(self._open_since(touched), self._settled_until)
            # What was open at the start is not rebuilt, but its children and members need it.
            context = (
                min(self._open_since(start), self._settled_open_since) - self.source.abandon_after - _SLACK
            )
            self._show_feeds(to_local(self.source.row_zones, context), end)
            self._start_writing()
            window = Window(self.session, start, *time_span(self.workspace, self.source))
            own_tables = shape_runs(self.workspace, self.source, window)

            revived = self._revived(touched, start)
            if revived is None:
                form_batches(self.workspace, self.source, window)
                self.workspace.drop(() if self.keeps_tables else own_tables)
                return start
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
