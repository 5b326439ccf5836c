"""Removes the raw rows of some load dates from a source after a bad load, or the attempts of one that never loaded."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from etl_audit.clock import datekey
from etl_audit.db.workspace import Workspace
from etl_audit.extract.rewrite import each_chunk, replace_chunk
from etl_audit.extract.state import ReadState
from etl_audit.extract.upgrade import upgraded
from etl_audit.sources.base import Source
from etl_audit.warehouse.history import delete_source, sources_with_rows
from etl_audit.warehouse.raw import overlaps
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import FACTS_LOCK, Warehouse, source_lock
from etl_audit.warehouse.tables.alerts import horizons
from etl_audit.warehouse.tables.loading import chunks, derivations, loads
from etl_audit.warehouse.tables.star import package_runs
from etl_audit.warehouse.unread import BEGINNING, END, Span

_INSIDE = "row_time >= getvariable('start') AND row_time < getvariable('until')"


def forget_never_loaded(warehouse: Warehouse, configured: Collection[str]) -> set[str]:
    """Delete the attempts of sources that left the configuration before they stored anything. Returns their names."""
    with warehouse.session() as session:
        tried = {name for (name,) in session.rows(sa.select(loads.c.Source).distinct())} - {*configured}
        names = tried - sources_with_rows(session) if tried else set()
    # SQL Server would delete the rows of a name that differs only in letter case, too.
    names = {name for name in names if name.lower() not in map(str.lower, configured)}
    for name in names:
        with warehouse.session(source_lock(name), FACTS_LOCK) as session:
            if name.lower() not in map(str.lower, sources_with_rows(session)):
                delete_source(session, name)
                session.commit()
    return names


@dataclass(frozen=True)
class LoadDates:
    """A source's load dates from one to another, both included."""

    source: Source
    first: date
    last: date

    def edges(self, session: Session) -> Span:
        """The wall-clock times between which rows go. They move so as to cut no run of the dates that stay."""
        start, end = self.source.load_date_start(self.first), self.source.load_date_end(self.last)
        first, last = self._datekeys
        runs, after = package_runs.c, timedelta(seconds=1)

        def found(time: Any, on_dates: Any) -> datetime | None:
            moment: datetime | None = session.value(
                sa.select(time).where(runs.Source == self.source.name, on_dates)
            )
            return moment

        earlier_end = found(sa.func.max(runs.EndTime), runs.LoadDatekey < first) or BEGINNING
        own_end = found(sa.func.max(runs.EndTime), runs.LoadDatekey.between(first, last)) or BEGINNING
        later_start = found(sa.func.min(runs.StartTime), runs.LoadDatekey > last) or END
        return max(start, earlier_end + after), max(end, min(own_end + after, later_start))

    def count_rows(self, session: Session, workspace: Workspace) -> int:
        inside = self._show(session, workspace)
        return sum(workspace.value(f"SELECT count(*) FROM chunk WHERE {_INSIDE}") for _ in inside)

    def count_runs(self, session: Session) -> int:
        on_dates = package_runs.c.LoadDatekey.between(*self._datekeys)
        return int(
            session.value(
                sa.select(sa.func.count()).where(package_runs.c.Source == self.source.name, on_dates)
            )
        )

    @property
    def _datekeys(self) -> tuple[int, int]:
        return datekey(self.first), datekey(self.last)

    def remove(self, session: Session, workspace: Workspace) -> None:
        """Delete the dates' raw rows, and reset the watermark so that the next load reads them again."""
        source, state = self.source, ReadState.of_all(session)[self.source.name]
        if state.is_outdated:
            state = upgraded(session, workspace, source, state)
        _, end = self.edges(session)
        state.watermark = {}
        state.unread = state.unread.including(source.load_date_start(self.first), end)
        state.save(session)
        for table in (derivations, horizons):
            session.delete(table, table.c.Source == source.name)
        for chunk in self._show(session, workspace):
            replace_chunk(session, workspace, chunk, f"FROM chunk WHERE NOT ({_INSIDE})")

    def _show(self, session: Session, workspace: Workspace) -> Iterator[Any]:
        start, end = (self.source.on_row_clock(session, edge) for edge in self.edges(session))
        workspace.set(start=start, until=end)
        return each_chunk(
            session, workspace, self.source.name, overlaps(chunks.c.FirstTime, chunks.c.LastTime, start, end)
        )
