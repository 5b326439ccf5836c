"""The baseline of a run: what comparable earlier runs took. NumPy over many series at once.

It is the median of the last 15 days on which the series ran cleanly, corrected for the weekday and for the
start or end of the month. It depends on nothing but the ``LOOK_BACK_DAYS`` before the run's load date, so a
caller that passes only those gets exactly the figure that ``analyze`` stores.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from etl_audit.analyze.stats.grid import Flags, Floats, Grid, Ints, grids, middle_pair, numbered
from etl_audit.analyze.stats.rhythm import rhythm

RECENT_DAYS = 15
MIN_DAYS = 7
HISTORY_NEEDED = f"clean runs on {MIN_DAYS} earlier days"
# A monthly job never has seven runs in reach. Three do, where one is this many days old.
_MIN_RARE_DAYS, _RARE_AGE = 3, 56
# Rhythms are learnt each Monday from the 14 weeks before, which hold three starts and ends of months.
_LEARNING_DAYS = 14 * 7
LOOK_BACK_DAYS = _LEARNING_DAYS + 6
_HABIT_DAYS = 28
# NumPy works on several weeks at once, where each has enough series to outweigh Python's share.
_THREADS, _WORTH_THREADS = min(os.cpu_count() or 1, 4), 500


def baselines(
    series: Ints, day: Ints, hour: Ints, clean: Flags, measures: Sequence[Floats], since: int | None = None
) -> list[Floats]:
    """For each measure (seconds, rows), the baseline of every run; NaN where history is too short.

    The arrays hold one entry per run, in any order. Only ``clean`` runs count as history, but every run gets
    a baseline. ``since`` saves the work for days before it, whose figures must then be ignored.
    """
    history = [np.where(clean, np.log1p(np.maximum(measure, 0)), np.nan) for measure in measures]
    found = [np.full(len(series), np.nan) for _ in measures]
    frequent = np.zeros(len(series), dtype=bool)
    for grid in grids(series, day):
        frequent[grid.runs] = _runs_all_day(grid.counts(clean))[grid.row, grid.column]
        for result, expected in zip(found, _expected(grid, history, since), strict=True):
            result[grid.runs] = expected

    # A job that runs several times a day is compared with the same hour of earlier days.
    runs = np.flatnonzero(np.isin(series, np.unique(series[frequent])))
    history = [values[runs] for values in history]
    for grid in grids(numbered(series[runs]) * 24 + hour[runs], day[runs]):
        own = runs[grid.runs]
        for result, by_hour in zip(found, _expected(grid, history, since), strict=True):
            result[own] = np.where(frequent[own] & ~np.isnan(by_hour), by_hour, result[own])
    return [np.maximum(np.expm1(result), 0).round(3) for result in found]


def _runs_all_day(counts: Ints) -> Flags:
    """Whether a series ran more than once on most of its days in the four weeks before each day."""
    votes = np.cumsum(np.where(counts > 1, 1, -counts), axis=1)
    votes = np.pad(votes, ((0, 0), (_HABIT_DAYS + 1, 0)))
    return votes[:, _HABIT_DAYS:-1] > votes[:, : -_HABIT_DAYS - 1]


def _expected(grid: Grid, measures: list[Floats], since: int | None) -> Floats:
    """A row per measure, and a column per run of the grid. Each measure of a series is a series of its own."""
    values = np.concatenate([grid.medians(logs) for logs in measures])
    expected = np.full(values.shape, np.nan)
    logged = np.flatnonzero(~np.isnan(values).all(axis=1))
    values = np.pad(values[logged], ((0, 0), (_LEARNING_DAYS, 0)), constant_values=np.nan)
    days = np.arange(grid.days[0] - _LEARNING_DAYS, grid.days[-1] + 1)

    def fill_week(monday: int) -> None:
        reach = slice(monday, monday + _LEARNING_DAYS + 7)
        rows = np.flatnonzero(~np.isnan(values[:, reach]).all(axis=1))
        if len(rows):
            expected[logged[rows], monday : monday + 7] = _one_week(values[rows, reach], days[reach])

    mondays = [day for day in range(0, len(grid.days), 7) if since is None or grid.days[day] + 7 > since]
    with ThreadPoolExecutor(_THREADS if len(logged) >= _WORTH_THREADS else 1) as threads:
        list(threads.map(fill_week, mondays))
    return expected.reshape(len(measures), grid.height, -1)[:, grid.row, grid.column]


def _one_week(values: Floats, days: Ints) -> Floats:
    """What to expect on each of the last seven days, from the days before it."""
    effect = rhythm(values[:, :-7], days[:-7], days)
    levels = values - effect
    recent = levels[:, -7 - RECENT_DAYS : -7].copy()
    gappy = np.flatnonzero(np.isnan(recent).any(axis=1))
    before = levels[gappy, :-7]
    newest = np.argsort(~np.isnan(before), axis=1, kind="stable")[:, -RECENT_DAYS:]
    recent[gappy] = np.take_along_axis(before, newest, axis=1)
    is_old = ~np.isnan(levels[:, : -7 - _RARE_AGE + 6]).all(axis=1)
    needed = np.where(is_old, _MIN_RARE_DAYS, MIN_DAYS)

    expected = effect[:, -7:].copy()
    oldest = np.zeros(len(values), dtype=np.int64)
    for weekday, level in enumerate(levels[:, -7:].T):
        low, high, count = middle_pair(recent)
        expected[:, weekday] += np.where(count >= needed, (low + high) / 2, np.nan)
        ran = np.flatnonzero(~np.isnan(level))
        recent[ran, oldest[ran]] = level[ran]
        oldest[ran] += 1
    return expected
