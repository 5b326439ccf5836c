"""The batches of every series with their times, and which of them are attempts at one night."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze.runs import Condition, Level, Run, in_order, runs_with
from etl_audit.analyze.stats.grid import Flags, Ints, days_of
from etl_audit.analyze.stats.history import in_reach, known, read_history
from etl_audit.analyze.stats.timetable import Timetable, timetable
from etl_audit.analyze.stats.turns import Role
from etl_audit.config import Config
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.base import Time

# Enough to tell what waits for what from a coincidence, and to meet each weekday.
EARLIER_NIGHTS = 8
_FIELDS = ("series", "first_seen", "key", "top_key", "status", "end_utc", "failed_runs", "datekey")


class Nights:
    """Arrays with an entry per batch, by series and then time. Times are ``datetime64``, or NaT.

    The arguments are those of ``read_history``.
    """

    level = Level.BATCH

    def __init__(self, session: Session, *conditions: Condition, days: tuple[int, int] | None = None) -> None:
        self._session, level = session, self.level
        self.history = history = read_history(session, level, *conditions, days=days)
        deadline = level.c.get("DeadlineUtc", sa.cast(sa.null(), Time)).label("deadline")
        query = level.select(*_FIELDS, deadline).where(*conditions, *in_reach(level, days))
        rows = session.read(query).sort_by([(f"run_{name}", "ascending") for name in _FIELDS[:3]])
        arrays = [column.to_numpy() for column in rows.columns]
        self.series, self.start, self.key, self.top = arrays[:4]
        self.status, self.end, self.failed_runs, datekeys, self.deadline = arrays[4:]
        self.succeeded, self.is_top = self.status == "Succeeded", self.top == self.key
        self._by_key = np.argsort(self.key)
        runs = np.flatnonzero(history.is_run)
        same = np.empty(len(runs), np.int64)
        same[self._by_key] = runs[np.argsort(history.key[runs])]
        self.entry = same  # in the history
        self.day, self.role, self.clean = history.day[same], history.role[same], history.clean[same]
        # One that counts for the night before its load date has that night's deadline.
        self.deadline = self.deadline + (self.day - days_of(datekeys)).astype("timedelta64[D]")
        self.local_start = history.started[same].astype("datetime64[s]")
        self.seconds, self.baseline = history.seconds[same], history.baseline_seconds[same]
        if days:  # those of the look-back are void
            self.baseline[self.day < days[0]] = np.nan
        is_tried_again = np.roll(self.role == Role.RESTART, -1)
        self.ends_its_night = (self.role != Role.RERUN) & ~is_tried_again
        # The place of the first attempt at each one's night.
        self.began = np.maximum.accumulate(np.where(self.role == Role.RESTART, 0, np.arange(len(self.key))))

    def place(self, batch: Run) -> int | None:
        return self.place_of(batch.key)

    def place_of(self, key: int | None) -> int | None:
        found = self._by_key[np.searchsorted(self.key, key or 0, sorter=self._by_key) :][:1]
        return int(found[0]) if len(found) and self.key[found[0]] == key else None

    def has(self, keys: Ints) -> Flags:
        first, last = (np.searchsorted(self.key, keys, side, self._by_key) for side in ("left", "right"))
        return np.asarray(first < last)

    def places_of(self, keys: Ints) -> Ints:
        """Of batches that it has."""
        return np.asarray(self._by_key[np.searchsorted(self.key, keys, sorter=self._by_key)])

    def of_series(self, series: int) -> Ints:
        return np.arange(np.searchsorted(self.series, series), np.searchsorted(self.series, series, "right"))

    def each_series(self) -> Iterator[tuple[Run, Ints]]:
        """Each series' latest batch, and the places of all its batches."""
        for latest in self._latest:
            yield latest, self.of_series(latest.series)

    def runs(self, places: Any) -> list[Run]:
        found = runs_with(self._session, self.level, "key", self.key[places])
        return sorted(
            (run._replace(deadline_utc=self.deadline[self.place(run)].item()) for run in found), key=in_order
        )

    def baseline_sec(self, batch: Run) -> float | None:
        place = self.place(batch)
        return None if place is None else known(self.baseline[place])

    def day_of(self, batch: Run) -> int:
        place = self.place(batch)
        return batch.day if place is None else int(self.day[place])

    def attempts(self, batch: Run) -> list[Run]:
        """The night of a batch: every attempt up to the first success. A frequent job's run stands alone."""
        place = self.place(batch)
        if place is None or self.role[place] == Role.ONE_OF_MANY:
            return [batch]
        own = self.of_series(batch.series)
        own = own[(self.day[own] == self.day[place]) & (self.role[own] <= Role.RESTART)]
        return self.runs(own) if len(own) and own.tolist() != [place] else [batch]

    def night_sec(self, place: int) -> float:
        """From the first attempt's start to the last one's end."""
        first, last = self.began[place], np.searchsorted(self.began, self.began[place], "right") - 1
        return float((self.start[last] - self.start[first]) / np.timedelta64(1, "s") + self.seconds[last])

    def day_of_run(self, run: Run) -> int:
        """The night that a run of any level counts for."""
        place = self.place_of(run.top_key)
        return run.day if place is None else int(self.day[place])

    def top_series(self, run: Run) -> int | None:
        """Of the outermost batch around a run."""
        place = self.place_of(run.top_key)
        return None if place is None else int(self.series[place])

    def succeeded_after(self, batch: Run) -> bool:
        """Whether a later batch of the same date made up for this one."""
        own = self.of_series(batch.series)
        later = (self.day[own] == self.day_of(batch)) & (self.start[own] > batch.first_seen)
        return bool(self.succeeded[own][later].any())

    def clean_before(self, series: int, day: int) -> list[Run]:
        """The nights to compare with."""
        own = self.of_series(series)
        is_fit = self.succeeded[own] if series in self.history.totalled else self.clean[own]
        return self.runs(own[is_fit & (self.day[own] < day)][-EARLIER_NIGHTS:])

    def outer_series(self, series: int) -> int | None:
        """The series in whose batches this one's mostly lay of late."""
        own = self.of_series(series)
        own = own[np.isin(self.day[own], np.unique(self.day[own])[-EARLIER_NIGHTS:])]
        inner = own[~self.is_top[own]]
        if 2 * len(np.unique(self.day[inner])) <= len(np.unique(self.day[own])):
            return None
        return next((int(series) for series in self.series[self.key == self.top[inner[-1]]]), None)

    def is_scheduled(self, run: Run) -> bool:
        """Whether its series can have starts to miss. An unknown system is no job."""
        return run.system != "Unknown"

    def timetable(self, series: int, through_day: int, is_promised: bool = False) -> Timetable:
        own = self.of_series(series)
        if series in self.history.totalled:  # only the first of a burst starts by the clock
            own = own[np.unique(self.day[own], return_index=True)[1]]
        return timetable(self.day[own], self.local_start[own], through_day, is_promised)

    @cached_property
    def _latest(self) -> list[Run]:
        return self.runs(np.searchsorted(self.series, np.unique(self.series), "right") - 1)


class Packages(Nights):
    """The same for package runs, each as if it were a batch."""

    level = Level.PACKAGE


class Loners(Packages):
    """The packages that have run outside any batch."""

    def __init__(self, session: Session, config: Config, days: tuple[int, int] | None = None) -> None:
        level, fields = self.level, self.level.fields
        # In any other source, every run has a batch.
        sources = [name for name, source in config.sources.items() if source.batches]
        is_alone = [fields[name].is_(None) for name in ("top_key", "parent_key", "same_as")]
        alone = level.select("key", "series").where(
            level.c.Source.in_(sources), level.c.PhaseBatchKey.is_(None), *is_alone, *in_reach(level, days)
        )
        keys, series = (column.to_numpy() for column in session.read(alone).columns)
        own = sa.select(alone.subquery().c.run_series)
        super().__init__(session, level.c.SeriesKey.in_(own) if len(series) else sa.false(), days=days)
        self.is_top, self.failed_runs = np.isin(self.key, keys), np.zeros(len(self.key), int)

    def is_scheduled(self, run: Run) -> bool:
        """Not so a batch's package that is only run again by itself."""
        own = self.of_series(run.series)
        own = own[np.isin(self.day[own], np.unique(self.day[own])[-EARLIER_NIGHTS:])]
        return bool(2 * self.is_top[own].sum() > len(own))

    def outer_series(self, series: int) -> None:
        return None
