"""Days on which a heavy or a light load is to be expected: holidays, period ends and monthly peaks."""

import numpy as np

from etl_audit.analyze.stats.calendar import Calendar
from etl_audit.analyze.stats.grid import DAY_SEC, Floats, median
from etl_audit.analyze.stats.history import History

# Easter leaves five days' work to one load. No holiday explains more than this many times the usual.
_MOST_AFTER_HOLIDAY = 6
_LIGHT = 0.5
# By the months in a period: how heavy its end can be where the history has no earlier one to learn from.
_FIRST_TIME = {1: 4.0, 3: 2.0, 12: 2.0}
# A period's end is its last three days and the next one's first five. Weekends move its peak by two.
_EDGE, _MOVED_DAYS = range(-3, 5), 2
_HEAVY = 1.3
_MONDAY = 4  # day 0 was a Thursday


def is_expected(calendar: Calendar | None, history: History, run: int, values: Floats, usual: Floats) -> bool:
    """Whether the calendar explains a run's seconds or rows. The arrays are the history's."""
    ratio = (values[run] + 1) / (usual[run] + 1)
    if calendar and ratio < _MOST_AFTER_HOLIDAY and is_holiday_load(calendar, history, run):
        return bool(ratio >= _LIGHT) or _may_be_light(calendar, history, run, values, usual)
    return ratio > 1 and (
        any(_is_as_last_time(history, run, values, usual, months) for months in _FIRST_TIME)
        or _is_monthly_peak(history, run, values, usual)
    )


def is_holiday_load(calendar: Calendar, history: History, run: int) -> bool:
    """On a holiday, or the first after one. Where that loads the holiday's own few rows, the next is too."""
    day = int(history.day[run])
    if (holiday := calendar.last_holiday(day)) is None:
        return False
    own = history.runs_of(int(history.series[run]))
    earlier = own[history.day[own] < day]
    for measure, usual in (
        (history.rows, history.baseline_rows),
        (history.seconds, history.baseline_seconds),
    ):
        earlier = earlier[~(measure[earlier] < usual[earlier] * _LIGHT)]
    # An evening's run carries the next day's load date, and works on the day of its start.
    last = min(history.day[earlier[-1]], history.started[earlier[-1]] // DAY_SEC) if len(earlier) else day
    return bool(holiday >= last)


def _may_be_light(calendar: Calendar, history: History, run: int, values: Floats, usual: Floats) -> bool:
    """On the holiday itself; or after it, for work that loads the day before's rows."""
    day = history.day[run]
    if any(map(calendar.is_holiday, (day, history.started[run] // DAY_SEC))):
        return True
    own = history.entries_of(int(history.series[run]))
    earlier = own[history.day[own] < day]
    is_light = values[earlier] < usual[earlier] * _LIGHT
    if any(
        calendar.is_holiday(each - 1) and not calendar.is_holiday(each)
        for each in history.day[earlier[is_light]]
    ):
        return True
    # Work that has little to load on Mondays loads the day before's rows.
    mondays = earlier[history.day[earlier] % 7 == _MONDAY]
    if calendar.is_holiday(day - 1) and median(values[mondays]) < usual[run] * _LIGHT:
        return True
    # The first time, a full load on the holiday shows as much. That does not excuse an empty one.
    return bool(
        values[run] > 0
        and len(earlier)
        and calendar.is_holiday(history.day[earlier[-1]])
        and not is_light[-1]
    )


def _is_as_last_time(history: History, run: int, values: Floats, usual: Floats, months: int) -> bool:
    """At the end of a period of so many months, whether the run is no heavier than at the end before."""
    day = history.day[run]
    month = (day - _EDGE[0]).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    month -= month % months
    start, start_before = (
        np.array([month, month - months], "datetime64[M]").astype("datetime64[D]").astype(np.int64)
    )
    if day - start not in _EDGE:
        return False
    own = history.entries_of(int(history.series[run]))
    offsets = history.day[own] - start_before
    is_same_place = (np.abs(offsets - (day - start)) <= _MOVED_DAYS) & ((offsets < 0) == (day < start))
    then = own[is_same_place & history.clean[own] & ~np.isnan(usual[own])]
    ratio = (values[run] + 1) / (usual[run] + 1)
    if not len(then):
        return bool(day - start in (-1, 0) and ratio < _FIRST_TIME[months])
    before = np.fmax.reduce((values[then] + 1) / (usual[then] + 1))
    return bool(before >= _HEAVY and ratio <= before * _HEAVY)


def _is_monthly_peak(history: History, run: int, values: Floats, usual: Floats) -> bool:
    """Whether the same date was about as heavy in each of the two months before.

    Those are compared with the days around them, since ``status`` has no baselines that far back.
    """
    date = history.day[run].astype("datetime64[D]")
    month = date.astype("datetime64[M]")
    own = history.entries_of(int(history.series[run]))
    own, ratio = own[history.clean[own]], (values[run] + 1) / (usual[run] + 1)
    for earlier in (month - 1, month - 2):
        distance = np.abs(history.day[own] - (earlier + (date - month)).astype(np.int64))
        before = (median(values[own[distance == 0]]) + 1) / (median(values[own[distance <= 7]]) + 1)
        if not (before >= _HEAVY and ratio <= before * _HEAVY):
            return False
    return True
