"""Reads a table that has no rising id, by walking through its times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from etl_audit.clock import FURTHEST_AHEAD, utc_now
from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.errors import AuditError
from etl_audit.sources.pieces import Pace, Rows, in_pieces
from etl_audit.sources.reading import EARLIEST, LATEST, Chunk, Held, Watermark

# Rows can commit late and change in place, so each load reads this much again.
OVERLAP = timedelta(days=7)
_SAMPLE = timedelta(days=90)
_HOUR, _SECOND = timedelta(hours=1), timedelta(seconds=1)
# How many rows there are, and the times of the first and the last.
_Bounds = tuple[int, datetime, datetime]


@dataclass(frozen=True)
class _Stretch:
    """From one whole hour up to, and without, another."""

    start: datetime
    end: datetime
    first: datetime  # the times of its first and last rows
    last: datetime


@dataclass(frozen=True)
class TimedReader:
    db: SourceDatabase
    log: Table
    time: str  # SQL for a row's time
    # Fetches the feeds' rows that meet a condition. It cuts through an hour only where the result is too large.
    read: Callable[[str], Rows]
    since: datetime | None = None
    rows_per_chunk: int = 250_000
    # Whether it is normal for the table to be emptied between two loads.
    is_transient: bool = False

    def new_rows(self, watermark: Watermark, held: Held) -> Iterator[Chunk]:
        mark = datetime.fromisoformat(watermark["time"]) if "time" in watermark else None
        start = max(_whole_hour(self.since or EARLIEST), _whole_hour(mark - OVERLAP) if mark else EARLIEST)
        for number, (stretch, done) in enumerate(self._walk(start, LATEST)):
            lost = None
            if number == 0 and mark and start <= mark < stretch.first and not self.is_transient:
                lost = (
                    f"{self.log.label} was purged past the newest row read. "
                    "Any rows written between the load before and that moment are lost."
                )
            for reached, rows in self._rows(stretch):
                advanced = None
                # A mistyped year must not carry the watermark past all rows to come.
                if stretch.first <= reached and stretch.last < _horizon():
                    mark = max(mark or EARLIEST, min(reached, stretch.last))
                    advanced = {"time": mark.isoformat()}
                yield Chunk(rows, advanced, done, lost)
                lost = None

    def newest_rows(self) -> Iterator[Chunk]:
        if bounds := self._as_bounds(self._count(EARLIEST, _horizon())):
            for stretch in list(self._cut(_whole_hour(bounds[2] - _SAMPLE), LATEST))[-3:]:
                yield from (Chunk(rows) for _, rows in self._rows(stretch))

    def rows_between(self, start: datetime, end: datetime) -> Iterator[Chunk]:
        start, end = _whole_hour(max(start, EARLIEST)), _whole_hour(min(end, LATEST) - _SECOND) + _HOUR
        for stretch, done in self._walk(start, end):
            for _, rows in self._rows(stretch):
                yield Chunk(rows, done=done)

    @cached_property
    def _pace(self) -> Pace:
        return Pace(self.db, unit=_HOUR // _SECOND)

    @cached_property
    def _search_pace(self) -> Pace:
        return Pace(self.db)

    def _rows(self, stretch: _Stretch) -> Iterator[tuple[datetime, Rows]]:
        """Each piece, after the time up to which it reaches."""

        def read(first: int, last: int) -> Rows:
            return self.read(
                self._during(stretch.start + first * _SECOND, stretch.start + (last + 1) * _SECOND)
            )

        seconds = (stretch.end - stretch.start) // _SECOND
        for _, last, rows in in_pieces(self._pace, 0, seconds - 1, read):
            yield stretch.start + (last + 1) * _SECOND, rows

    def _walk(self, start: datetime, end: datetime) -> Iterator[tuple[_Stretch, float]]:
        stretches = list(self._cut(start, end))
        return ((stretch, number / len(stretches)) for number, stretch in enumerate(stretches, 1))

    def _cut(self, start: datetime, end: datetime) -> Iterator[_Stretch]:
        """Stretches that hold rows, and not too many. Few statements, since each may scan the table."""

        def count(first: int, last: int) -> Rows:
            return self._count(start + first * _HOUR, start + (last + 1) * _HOUR)

        for first, last, rows in in_pieces(self._search_pace, 0, (end - start) // _HOUR - 1, count):
            if bounds := self._as_bounds(rows):
                yield from self._cut_counted(start + first * _HOUR, start + (last + 1) * _HOUR, bounds)

    def _cut_counted(self, start: datetime, end: datetime, bounds: _Bounds) -> Iterator[_Stretch]:
        total, first, last = bounds
        start, end = max(start, _whole_hour(first)), min(end, _whole_hour(last) + _HOUR)
        if first < (horizon := _horizon()) <= last:
            yield from self._cut(start, horizon)
            yield from self._cut(horizon, end)
            return
        if total <= self.rows_per_chunk * 1.25 or end - start <= _HOUR:
            yield _Stretch(start, end, first, last)
            return
        hours = max((end - start) // _HOUR * self.rows_per_chunk // total, 1)
        while start < end:
            yield from self._cut(start, min(start + hours * _HOUR, end))
            start += hours * _HOUR

    def _count(self, start: datetime, end: datetime) -> Rows:
        where = self._during(start, end)
        return {"bounds": self.db.query("sources/time_bounds", log=self.log, time=self.time, where=where)}

    def _as_bounds(self, rows: Rows) -> _Bounds | None:
        found = rows["bounds"].to_pylist()[0]
        total = int(found["row_total"])
        return (total, self._moment(found["first_time"]), self._moment(found["last_time"])) if total else None

    def _during(self, start: datetime, end: datetime) -> str:
        return f"{self.time} >= {self.db.time_literal(start)} AND {self.time} < {self.db.time_literal(end)}"

    def _moment(self, value: object) -> datetime:
        try:
            return datetime.fromisoformat(str(value))
        except ValueError:
            raise AuditError(
                f"Column {self.time} of {self.log.label} must hold a date and time. Name another column."
            ) from None


def _horizon() -> datetime:
    return _whole_hour(utc_now() + FURTHEST_AHEAD)


def _whole_hour(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)
