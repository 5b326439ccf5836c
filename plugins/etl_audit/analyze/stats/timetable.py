"""When a batch usually starts, on the source's wall clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from etl_audit.analyze.stats.grid import DAY_SEC, Flags, Floats, Ints, median, middle_pair, spread

# A start is worth calling late from this on.
LATE_START_SEC = 60
_MIN_PATIENCE_SEC = 30 * 60
_MAX_STARTS_A_DAY = 288
_WEEKS_BEFORE = 7 * np.arange(1, 5)
_DAYS_BEFORE = np.arange(1, 8)


@dataclass(frozen=True)
class Timetable:
    """Every expected start of one batch, in order. The times are ``datetime64`` on the wall clock.

    After ``overdue`` a start counts as missing, unless it ``started``.
    """

    day: Ints
    usual: Any
    overdue: Any
    started: Flags

    def late_start_sec(self, day: int, start: datetime) -> float | None:
        """How long after the nearest usual start this one came; negative if early."""
        usual = self.usual[self.day == day].tolist()
        return min(((start - each).total_seconds() for each in usual), key=abs, default=None)


def timetable(
    load_days: Sequence[int] | Ints, starts: Any, through_day: int, is_promised: bool = False
) -> Timetable:
    """From one batch's load days and ``StartTime`` values, whatever their status, up to a load day.

    A day is due if the batch ran on three of the last four such weekdays, on each of the last seven days, or
    on that day of the last three months. Each day looks only at earlier ones. One that ``is_promised`` is due
    in its first week too, after two days in a row.
    """
    day, seconds = np.asarray(load_days, np.int64), np.asarray(starts, "datetime64[s]").astype(np.int64)
    days = np.arange(day.min(initial=through_day), max(day.max(initial=through_day), through_day) + 1)
    actual = _starts_by_day(day - days[0], seconds - day * DAY_SEC, len(days))
    usual, jitter = _usual_starts(actual, days)
    for young in range(2, min(len(days), 7)) if is_promised else ():
        if not np.isnan(actual[:young, 0]).any():
            usual[young, 0] = median(actual[:young, 0])

    # Several starts a day are expected only where they keep to the clock. Else only the first is.
    gap = np.fmin.reduce(np.diff(usual, axis=1, append=np.nan), axis=1)
    regular = jitter < gap / 4
    usual[~regular, 1:] = np.nan
    row, slot = np.nonzero(~np.isnan(usual))
    due = days[row] * DAY_SEC + usual[row, slot]
    in_order = np.append(np.sort(seconds), np.inf)
    started = np.where(
        regular[row],
        in_order[np.searchsorted(in_order[:-1], due - gap[row] / 2)] <= due + gap[row] / 2,
        ~np.isnan(actual[row, 0]),
    )
    patience = np.maximum(4 * jitter[row], _MIN_PATIENCE_SEC)
    patience += np.where(regular[row], 0, _moved_start(actual[:, 0])[row] - usual[row, 0]).clip(0)
    usual_time, overdue = np.array([due, due + patience]).astype(np.int64).astype("datetime64[s]")
    return Timetable(days[row], usual_time, overdue, started)


def _moved_start(first_starts: Floats) -> Floats:
    """For each day, the time at which the last two runs before it both started, or else minus infinity.

    So a schedule that was moved raises two alarms at most, and one night that was started by hand excuses nothing.
    """
    ran = np.flatnonzero(~np.isnan(first_starts))
    starts = np.append([np.nan, np.nan], first_starts[ran])
    runs_before = np.searchsorted(ran, np.arange(len(first_starts)))
    last, one_before = starts[runs_before + 1], starts[runs_before]
    return np.asarray(np.where(np.abs(last - one_before) <= _MIN_PATIENCE_SEC, last, -np.inf))


def _starts_by_day(row: Ints, offset: Ints, height: int) -> Floats:
    """A row per day, holding its starts in order."""
    order = np.lexsort((offset, row))
    row, offset = row[order], offset[order]
    place = np.arange(len(row)) - np.searchsorted(row, row)
    kept = place < _MAX_STARTS_A_DAY
    starts = np.full((height, place[kept].max(initial=0) + 1), np.nan)
    starts[row[kept], place[kept]] = offset[kept]
    return starts


def _usual_starts(actual: Floats, days: Ints) -> tuple[Floats, Floats]:
    """Each day's usual first, second ... start, and how far the starts stray from them."""
    dates = days.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    earlier_months = (months[:, None] - np.arange(1, 4)).astype("datetime64[D]")
    same_date = (earlier_months + (dates - months)[:, None]).astype(np.int64)
    usual, jitter = np.full(actual.shape, np.nan), np.zeros(len(days))
    for earlier, needed in (
        (days[:, None] - _WEEKS_BEFORE, 3),
        (days[:, None] - _DAYS_BEFORE, 7),
        (same_date, 3),
    ):
        seen = np.where((earlier >= days[0])[..., None], actual[(earlier - days[0]).clip(0)], np.nan)
        seen = seen.transpose(0, 2, 1)
        low, high, count = middle_pair(seen)
        fits = (count[:, 0] >= needed) & np.isnan(usual[:, 0])
        if earlier is same_date:
            # A job that runs on working days also meets the same date three times running.
            ran = np.cumsum(~np.isnan(actual[:, 0]))
            fits &= ran[np.arange(len(days)) - 1] - ran[(same_date[:, -1] - days[0]).clip(0)] <= 6
        middle = np.where(count >= needed, (low + high) / 2, np.nan)
        usual[fits] = middle[fits]
        jitter[fits] = median(spread(seen - middle[..., None]))[fits]
    return usual, jitter
