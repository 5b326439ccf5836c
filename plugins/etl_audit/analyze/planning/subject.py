"""The batch that a plan is about, and those of its nights that can be learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.runs import STOPPED, Condition, Level, Run, in_trees
from etl_audit.analyze.stats.baseline import MIN_DAYS
from etl_audit.analyze.stats.grid import DAY_SEC, Floats, Ints, datekey_of, day_of, to_date, to_day
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.trend import fit_trend
from etl_audit.analyze.stats.turns import Role
from etl_audit.analyze.tree.nodes import MOMENT_SEC, typical
from etl_audit.config import Config
from etl_audit.days import holiday_dates
from etl_audit.settings import Holidays
from etl_audit.warehouse.session import Session, in_chunks

RECENT_NIGHTS = 28
HISTORY_DAYS = 364
# A batch that has not run in so many days, while others have, is retired.
ACTIVE_DAYS = 35
# Of a batch that runs seldom, older nights are recent only if there would else be too few.
_RECENT_DAYS = 91
# So many nights in a row, each by this factor outside the usual range, are a new level.
_NEW_LEVEL_NIGHTS, _FAR = 4, 1.15


@dataclass
class Subject:
    """``latest`` is the last batch of its series. Places are those of ``nights``."""

    session: Session
    nights: Nights
    latest: Run
    holidays: Holidays

    @cached_property
    def own(self) -> Ints:
        return self.nights.of_series(self.latest.series)

    @cached_property
    def whole(self) -> Ints:
        """The nights that succeeded at the first attempt. Of a job that runs all day, each day's first success.

        Holidays are left out, since a few tiny loads in a row would pass for a fix.
        """
        own, nights = self.own, self.nights
        own = own[nights.succeeded[own] & np.isin(nights.role[own], (Role.FIRST, Role.ONE_OF_MANY))]
        own = own[~np.isnan(nights.seconds[own])]
        days, first = np.unique(nights.day[own], return_index=True)
        holidays = holiday_dates(self.holidays, {to_date(day).year for day in days})
        is_ordinary = ~np.isin(days, list(map(to_day, holidays)))
        return np.asarray(own[first[is_ordinary] if is_ordinary.any() else first])

    @cached_property
    def recent(self) -> Ints:
        """The last whole nights. Those before a fix or a new start time no longer say what the batch is like."""
        last = self.whole[-2 * RECENT_NIGHTS :]
        measures = self.nights.seconds[last], self.start_as_duration(last)
        changes = [
            each for values in measures for each in fit_trend(self.nights.day[last], np.log1p(values)).changes
        ]
        first = max((change.after for change in changes if change.is_step), default=0)
        if self._unusual_nights >= _NEW_LEVEL_NIGHTS:
            first = max(first, len(last) - self._unusual_nights)
        is_recent = self.nights.day[last] > self.today - _RECENT_DAYS
        return last[first:][-int(np.clip(is_recent.sum(), MIN_DAYS, RECENT_NIGHTS)) :]

    @cached_property
    def _unusual_nights(self) -> int:
        """How many of the last whole nights, under a week, were all far longer or all far shorter than those before."""
        seconds = self.nights.seconds[self.whole[-RECENT_NIGHTS:]]
        for count in range(min(MIN_DAYS - 1, len(seconds) - MIN_DAYS), 0, -1):
            (low, high), last = np.quantile(seconds[:-count], [0.1, 0.9]), seconds[-count:]
            if (last * _FAR + MOMENT_SEC < low).all() or (last > high * _FAR + MOMENT_SEC).all():
                return count
        return 0

    @property
    def today(self) -> int:
        """That of its last whole night."""
        return int(self.nights.day[self.whole[-1]])

    @property
    def about(self) -> dict[str, Any]:
        """How JSON names it."""
        return {"source": self.latest.source, "phase": self.latest.phase, "system": self.latest.system}

    @property
    def without_history(self) -> str:
        """What there is to say where it has no whole night."""
        nights = words.counted(len(np.unique(self.nights.day[self.own])), "night")
        return (
            f"{self.latest.title} has {nights} in the log, and none that ran from start to end without a failure. "
            "There is nothing to plan from until one has. etl-audit why says what happened last."
        )

    @cached_property
    def caveats(self) -> list[str]:
        """Each goes on from the batch's name. An answer from earlier nights must not hide how the last ones went."""
        nights, own, found = self.nights, self.own, []
        days, successes = nights.day[own], own[nights.succeeded[own]]
        newest = day_of(self.session.value(sa.select(sa.func.max(Level.BATCH.c.LoadDatekey))))
        if newest - days[-1] > max(ACTIVE_DAYS, 2 * typical(np.diff(np.unique(days)).astype(float))):
            found.append(f"has not run since {words.on(days[-1])}, so this is as of then")
        failed = np.unique(days[np.isin(nights.status[own], STOPPED) & (days > nights.day[successes[-1]])])
        on_time = successes[~(nights.end[successes] > nights.deadline[successes])]
        late = np.unique(nights.day[successes][nights.day[successes] > nights.day[on_time].max(initial=0)])
        if len(failed):
            found.append(f"has not succeeded on its {_last(len(failed))}")
        elif len(late):
            found.append(f"missed its deadline on its {_last(len(late))}")
        if (count := self._unusual_nights) > 1:
            took = words.duration(typical(nights.seconds[self.whole[-count:]]))
            meaning = "is taken to last" if count >= _NEW_LEVEL_NIGHTS else "is not yet taken to last"
            found.append(f"took an unusual {took} on its last {count} good nights, which {meaning}")
        return found

    def start_of_day(self, places: Ints) -> Floats:
        """Seconds on the wall clock, from the midnight of the load date."""
        return (self.nights.local_start[places].astype(np.int64) - self.nights.day[places] * DAY_SEC).astype(
            float
        )

    def deadline_of_day(self, places: Ints) -> Floats:
        """Likewise, and NaN with none. A night on which the clocks changed gets that of the others."""
        allowed = (self.nights.deadline[places] - self.nights.start[places]) / np.timedelta64(1, "s")
        deadlines = ((self.start_of_day(places) + allowed) / 60).round() * 60
        is_alone = (deadlines[:, None] == deadlines).sum(axis=1) == 1
        for shift in (3600, -3600):
            is_shifted = is_alone & np.isin(deadlines + shift, deadlines[~is_alone])
            deadlines = deadlines + shift * is_shifted
        return np.asarray(deadlines)

    def start_as_duration(self, places: Ints) -> Floats:
        """Counted from an hour before the earliest, a start has steps and trends as a duration has."""
        starts = self.start_of_day(places)
        return np.asarray(starts - starts.min() + 3600)

    def troubled_nights(self, first_day: int, last_day: int | None) -> int:
        """How many stopped, whether or not a restart made up for it."""
        days = self.nights.day[self.own[np.isin(self.nights.status[self.own], STOPPED)]]
        days = np.setdiff1d(days, self.nights.day[self.whole])
        return int(((days >= first_day) & (days <= (last_day or np.inf))).sum())

    def amounts(self, places: Ints, work: Sequence[Run]) -> tuple[Floats, Floats]:
        """The seconds for which each of these series worked on each night, and its rows. NaN if it did not run."""
        keys, series = self.nights.key[places], np.array([run.series for run in work], np.int64)
        sums, counts = np.zeros((2, 2, len(work) * len(places)))
        for level in Level:
            for some in in_chunks(run.series for run in work if run.level is level):
                own, batch, top, *measures = self._read(level, some, places)
                night = np.where(np.isin(batch, keys), batch, top)
                kept = np.isin(night, keys)
                cell = _places(series, own[kept]) * len(places) + _places(keys, night[kept])
                for number, values in enumerate(measure[kept] for measure in measures):
                    sums[number] += np.bincount(cell, np.nan_to_num(values), sums.shape[1])
                    counts[number] += np.bincount(cell, ~np.isnan(values), sums.shape[1])
        seconds, rows = np.where(counts > 0, sums, np.nan).reshape(2, len(work), len(places))
        return seconds, rows

    def inside(self, level: Level, places: Ints) -> Condition:
        """Finds the runs of these nights."""
        return in_trees(level, self.nights.runs(places))

    def _read(self, level: Level, series: list[int], places: Ints) -> list[Any]:
        fields, coalesce, days = level.fields, sa.func.coalesce, self.nights.day[places]
        columns = (
            coalesce(level.c.PhaseBatchKey, 0),
            coalesce(fields["top_key"], 0),
            sa.cast(coalesce(fields["busy_sec"], fields["seconds"]), sa.Double),
            sa.cast(coalesce(fields["rows_read"], fields["rows"]), sa.Double),
        )
        query = level.select(
            "series", *(column.label(f"value{n}") for n, column in enumerate(columns))
        ).where(
            level.c.SeriesKey.in_(series),
            level.c.LoadDatekey.between(datekey_of(days.min() - 1), datekey_of(days.max() + 2)),
            fields["status"] == "Succeeded",
        )
        return [column.to_numpy() for column in self.session.read(query).columns]


def _last(count: int) -> str:
    return "last night" if count == 1 else f"last {count:,} nights"


def _places(keys: Ints, wanted: Ints) -> Ints:
    order = np.argsort(keys)
    return np.asarray(order[np.searchsorted(keys[order], wanted)])


def main_series(session: Session, condition: Condition, last_day: int) -> int:
    """Of the batches that still run, one with a deadline, else that which takes longest, night after night."""
    level, func = Level.BATCH, sa.func
    c = level.c
    is_top = sa.cast(sa.case((level.fields["top_key"] == c.PhaseBatchKey, 1), else_=0), sa.Integer)
    days = level.select(
        c.SeriesKey,
        func.count(c.DeadlineUtc).label("deadlines"),
        func.max(is_top).label("is_top"),
        func.max(sa.cast(level.fields["seconds"], sa.Double)).label("longest"),
    ).where(condition, c.LoadDatekey > datekey_of(last_day - ACTIVE_DAYS))
    day = days.group_by(c.SeriesKey, c.LoadDatekey).subquery().c
    totals = sa.select(
        day.SeriesKey, func.max(day.deadlines), func.sum(day.is_top), func.count(), func.sum(day.longest)
    )
    ranks = [
        (deadlines > 0, 2 * as_top > count, seconds or 0, key)
        for key, deadlines, as_top, count, seconds in session.rows(totals.group_by(day.SeriesKey))
    ]
    return int(max(ranks)[-1])


def read_subject(config: Config, session: Session, series: int) -> Subject:
    nights = Nights(session, Level.BATCH.c.SeriesKey == series)
    latest, _ = next(nights.each_series())
    return Subject(session, nights, latest, config.holidays_of(latest.source))
