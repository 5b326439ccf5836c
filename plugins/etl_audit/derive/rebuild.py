"""Rebuilds one source's facts from a time on.

A long stretch goes window by window, each as if the log ended there. That bounds memory, and it is the very
step of a nightly load, so any slicing gives the same tables.
"""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import TypeVar

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.clock import FURTHEST_AHEAD, to_local, to_utc
from etl_audit.db.workspace import Workspace
from etl_audit.derive.facts import replace_facts, replace_names
from etl_audit.derive.open_work import oldest_open
from etl_audit.derive.package_files import show_package_files
from etl_audit.derive.shaping import define_shape, draw_verdicts, form_batches, settle_runs, time_span
from etl_audit.derive.stray_clocks import find_present
from etl_audit.derive.systems import assign_systems
from etl_audit.sources.base import Source, Window
from etl_audit.sources.feed_rows import show_held
from etl_audit.sources.verdicts import Verdict
from etl_audit.warehouse.raw import fetch_chunks, has_long_texts, overlaps
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks
from etl_audit.warehouse.tables.star import package_runs
from etl_audit.warehouse.unread import END, Unread

log = logging.getLogger(__name__)

T = TypeVar("T")

# The most rows in a window, each weighted by Source.row_weight. Two windows are in memory at once.
WINDOW_ROWS = 720_000
# Each window reads a day of the one before again, so a shorter one saves no memory.
SHORTEST_WINDOW = timedelta(days=1)
# A heavier chunk is cut by time, as if its rows were evenly spread.
PART_ROWS = 260_000
# A new row can change how the rows of a clock change's repeated hour are read.
_SLACK = timedelta(hours=2)
# One finds the renames, one the sites of the renamed, and one applies both. See sources/verdicts.py.
_MOST_PASSES = 4


def earliest_effect(source: Source, row_time: datetime) -> datetime:
    """From when, in UTC, a row of this time can change facts."""
    return to_utc(source.row_zones, row_time) - _SLACK


@dataclass(frozen=True)
class _Formed:
    """A window whose runs and batches are ready to be stored. The times are UTC."""

    workspace: Workspace
    start: datetime  # its facts replace those from here on
    until: datetime  # and reach up to here, where the next window starts
    open_since: datetime  # the start of the oldest of them that is open then


@dataclass
class Rebuild:
    session: Session
    workspace: Workspace  # gets the last window
    source: Source
    last_chunk: int  # later chunks may arrive meanwhile, and wait for the next derive
    keeps_tables: bool = False  # those of the kind of source, for a caller that inspects them
    unread: Unread = field(default_factory=lambda: Unread(()))

    # The results, which `run` sets.
    present: datetime = END
    changed_from: datetime = END
    newest: datetime | None = None
    names_changed: bool = False
    notices: set[str] = field(default_factory=set)

    _has_long_texts: bool = False
    _verdicts: frozenset[Verdict] = frozenset()

    def run(self, touched: datetime, progress: Callable[[float], None]) -> None:
        """Rebuild all that rows from ``touched`` (UTC) on can have changed."""
        self.present = find_present(self.session, self.workspace, self.source)
        self._verdicts = draw_verdicts(self.session, self.source)
        for _ in range(_MOST_PASSES):
            self._build(touched, progress)
            used, self._verdicts = self._verdicts, draw_verdicts(self.session, self.source)
            if used == self._verdicts:
                break
            # If a verdict was withdrawn, the new rows were built under it, so they are rebuilt too.
            touched = touched if used - self._verdicts else END
            touched = min(touched, *(verdict.since for verdict in used ^ self._verdicts))
        self.newest = self.workspace.value("SELECT getvariable('newest')")
        for text in sorted(self.notices)[:10]:
            log.warning("Source %s: %s", self.source.name, text)

    def _build(self, touched: datetime, progress: Callable[[float], None]) -> None:
        """Each window is read, formed and stored. Only this thread uses the session."""
        ends, before = self._window_ends(touched), None
        with ExitStack() as workspaces:
            for index, end in enumerate(ends):
                workspace = self.workspace if end == END else workspaces.enter_context(Workspace(threads=1))
                before = self._form(workspace, touched, end, before)
                touched = earliest_effect(self.source, end)
                progress((index + 1) / len(ends))
            assert before
            self._store(before)

    @property
    def _horizon(self) -> datetime:
        """The row_time from which rows are left out."""
        return to_local(self.source.row_zones, self.present) + FURTHEST_AHEAD

    def _window_ends(self, touched: datetime) -> list[datetime]:
        later = chunks.c.FirstTime.between(to_local(self.source.row_zones, touched), self._horizon)
        query = sa.select(*chunks.c["FirstTime", "LastTime", "RowTotal", "ByteTotal"]).where(
            chunks.c.Source == self.source.name, chunks.c.ChunkNumber <= self.last_chunk, later
        )
        parts = []
        for first, last, rows, size in self.session.rows(query):
            last = min(last, self._horizon)
            self._has_long_texts |= has_long_texts(rows, size or 0)
            weight = rows * self.source.row_weight
            count = weight // PART_ROWS + 1
            parts += [(last - (last - first) * number / count, weight / count) for number in range(count)]
        ends: list[datetime] = []
        total = 0.0
        parts.sort()
        for (last, weight), (_, next_weight) in pairwise(parts):
            total += weight
            if (
                total + next_weight > WINDOW_ROWS
                and last - (ends[-1] if ends else parts[0][0]) >= SHORTEST_WINDOW
            ):
                ends.append(last)
                total = 0
        return [*ends, END]

    def _form(
        self, workspace: Workspace, touched: datetime, end: datetime, before: _Formed | None
    ) -> _Formed:
        """Form the rows before ``end``, from far enough back that every run that can change is whole."""
        while True:
            start, context = self._reach(touched, before)
            self._show_rows(workspace, context, min(end, self._horizon))
            first, last = time_span(workspace, self.source, self.present)
            window = Window(start, first, last, self.present, self.unread, self._verdicts)
            own_tables = self._shape_runs(workspace, window, before)
            revived = self._revived(workspace, touched, start)
            if revived is None:
                break
            touched, before = revived, None
        form_batches(workspace, self.source, window)
        assign_systems(self.session, workspace, self.source, window)
        workspace.drop(() if self.keeps_tables else own_tables)
        next_touched = None if end == END else earliest_effect(self.source, end)
        settled = workspace.run("derive/settled", next_touched=next_touched, no_end=END)
        return _Formed(workspace, start, *settled.fetchall()[0])

    def _shape_runs(self, workspace: Workspace, window: Window, before: _Formed | None) -> frozenset[str]:
        """Fill the table ``run``, and store the window before. Returns the tables that the kind of source made."""
        source = self.source
        common = define_shape(workspace, source, window)

        def shape_and_settle() -> frozenset[str]:
            source.shape(workspace, window)
            return settle_runs(workspace, window) - common

        if not source.needs_history:
            return self._while_storing(before, shape_and_settle)
        self._while_storing(before, lambda: source.shape(workspace, window))
        source.shape_with_history(self.session, workspace, window)
        return settle_runs(workspace, window) - common

    def _while_storing(self, formed: _Formed | None, work: Callable[[], T]) -> T:
        """Store a window, and meanwhile have a second thread do work that needs no warehouse."""
        if not formed:
            return work()
        if self._has_long_texts:
            self._store(formed)
            return work()
        with ThreadPoolExecutor(1) as thread:
            working = thread.submit(work)
            self._store(formed)
            return working.result()

    def _reach(self, touched: datetime, before: _Formed | None) -> tuple[datetime, datetime]:
        """From when to rebuild, and from when to read.

        What was open at the start is not rebuilt, but its children and members need it.
        """
        if before:
            start = before.until
            open_since = min(self._open_since(start, kept_until=before.start), before.open_since)
        else:
            start = self._open_since(touched)
            open_since = self._open_since(start)
        return start, open_since - self.source.abandon_after - _SLACK

    def _store(self, formed: _Formed) -> None:
        session, workspace, name = self.session, formed.workspace, self.source.name
        replace_facts(session, workspace, name, formed.start)
        self.names_changed |= replace_names(session, workspace, name, formed.start)
        self.changed_from = min(self.changed_from, formed.start)
        self.notices.update(text for (text,) in workspace.run("derive/notices").fetchall())
        if workspace is not self.workspace:
            workspace.close()

    def _revived(self, workspace: Workspace, touched: datetime, start: datetime) -> datetime | None:
        """The start of the oldest run before ``start`` that the new rows turn out to belong to."""
        executions = [
            name for (name,) in workspace.run("derive/partial_executions", touched=touched).fetchall()
        ]
        conditions = [package_runs.c.Status == "Abandoned"]
        conditions += [
            package_runs.c.executionid.in_(executions[at : at + 5000])
            for at in range(0, len(executions), 5000)
        ]
        earlier = sa.select(*package_runs.c["executionid", "FirstSeenUtc"]).where(
            package_runs.c.Source == self.source.name, package_runs.c.FirstSeenUtc < start
        )
        workspace.put(
            "earlier_run", pa.concat_tables(self.session.read(earlier.where(each)) for each in conditions)
        )
        revived: datetime | None = workspace.run("derive/revived").fetchall()[0][0]
        return revived

    def _open_since(self, moment: datetime, kept_until: datetime = END) -> datetime:
        """The start of the oldest stored batch or run that a row of this time could still change."""
        starts = oldest_open(self.session, [self.source.name], moment)
        return min([moment, *(start for start in starts if start < kept_until)])

    def _show_rows(self, workspace: Workspace, since: datetime, end: datetime) -> None:
        workspace.clear()
        show_package_files(self.session, workspace, self.source.name)
        start = to_local(self.source.row_zones, since)
        held = (
            chunks.c.ChunkNumber <= self.last_chunk,
            overlaps(chunks.c.FirstTime, chunks.c.LastTime, start, end),
        )
        for feed in self.source.feeds:
            files = fetch_chunks(self.session, workspace, self.source.name, feed.name, *held)
            show_held(workspace, feed.name, feed, files, f"row_time >= '{start}' AND row_time < '{end}'")
