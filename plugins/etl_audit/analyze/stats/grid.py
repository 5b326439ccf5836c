"""Runs as a grid: a row per series, a column per day, and NaN where there is no value.

A day is a whole number of days since 1970-01-01.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from etl_audit import clock

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

DAY_SEC = 86_400
_EPOCH = date(1970, 1, 1)
LAST_DAY = (date.max - _EPOCH).days
# Bounds the memory of a grid, however many series and years there are.
_CELLS_AT_ONCE = 1_000_000


def to_date(day: int) -> date:
    return _EPOCH + timedelta(days=int(day))


def to_day(when: date) -> int:
    return (when - _EPOCH).days


def days_of(datekeys: Any) -> Ints:
    """The days of ``yyyymmdd`` keys."""
    encoded = pa.array(datekeys, pa.int64()).dictionary_encode()
    days = np.array([day_of(key) for key in encoded.dictionary.to_pylist()], np.int64)
    return np.asarray(days[encoded.indices.to_numpy()])


def date_of(datekey: int) -> date:
    return date(datekey // 10000, datekey // 100 % 100, datekey % 100)


def day_of(datekey: int) -> int:
    return to_day(date_of(datekey))


def datekey_of(day: int) -> int:
    return clock.datekey(to_date(day))


def middle_pair(values: Floats) -> tuple[Floats, Floats, Ints]:
    """The two middle values along the last axis, ignoring NaN, and how many values there are."""
    width = values.shape[-1]
    ordered = np.array(values, order="C").reshape(-1, width)
    ordered.sort()
    count = np.full(len(ordered), width)
    gappy = np.flatnonzero(np.isnan(ordered[:, -1]))  # NaN sorts last
    count[gappy] = np.isnan(ordered[gappy]).argmax(axis=1)
    starts = np.arange(len(ordered)) * width
    low = ordered.take(starts + (np.maximum(count - 1, 0) >> 1))
    high = ordered.take(starts + (count >> 1))
    shape = values.shape[:-1]
    return low.reshape(shape), high.reshape(shape), count.reshape(shape)


def median(values: Floats) -> Floats:
    """Along the last axis, ignoring NaN. Many times faster than ``np.nanmedian``, and silent on no values."""
    if values.ndim == 1:  # half the overhead, for the code that goes series by series
        ordered = np.sort(values[~np.isnan(values)])
        return np.asarray(
            (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2 if len(ordered) else np.nan
        )
    low, high, _ = middle_pair(values)
    return (low + high) / 2


def spread(residuals: Floats) -> Floats:
    """A standard deviation that outliers do not move, along the last axis."""
    return 1.4826 * median(np.abs(residuals))


def streaks(numbers: Ints, gap: int = 1) -> list[Ints]:
    """The places of rising numbers, split wherever two are further apart than this."""
    return (
        np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(numbers) > gap) + 1) if len(numbers) else []
    )


def numbered(keys: Ints) -> Ints:
    """0, 1, 2 for each distinct key."""
    numbers: Ints = pa.array(keys).dictionary_encode().indices.to_numpy().astype(np.int64)
    return numbers


@dataclass(frozen=True)
class Grid:
    """Where some of the runs lie. The columns are whole weeks, from a Monday."""

    runs: Ints  # positions in the caller's arrays
    row: Ints
    column: Ints
    days: Ints
    height: int

    def counts(self, chosen: Flags) -> Ints:
        """How many of the chosen runs each cell holds."""
        cells = self._cells()[chosen[self.runs]]
        return np.bincount(cells, minlength=self.height * len(self.days)).reshape(self.height, -1)

    def medians(self, values: Floats) -> Floats:
        """The median in each cell of those values that are not NaN."""
        known = ~np.isnan(values[self.runs])
        cells, values = self._cells()[known], values[self.runs][known]
        filled = np.full(self.height * len(self.days), np.nan)
        filled[cells] = values
        shared = np.bincount(cells)[cells] > 1
        order = np.lexsort((values[shared], cells[shared]))
        values = values[shared][order]
        cells, first, count = np.unique(cells[shared][order], return_index=True, return_counts=True)
        filled[cells] = (values[first + (count - 1) // 2] + values[first + count // 2]) / 2
        return filled.reshape(self.height, -1)

    def _cells(self) -> Ints:
        return self.row * len(self.days) + self.column


def grids(series: Ints, day: Ints) -> Iterator[Grid]:
    """Lay the runs out, as many series at a time as fit."""
    if not len(series):
        return
    row = numbered(series)
    first_monday, last_monday = (each - (each + 3) % 7 for each in (day.min(), day.max()))
    days = np.arange(first_monday, last_monday + 7)
    height = max(_CELLS_AT_ONCE // len(days), 1)
    for top in range(0, row.max() + 1, height):
        runs = np.flatnonzero((row >= top) & (row < top + height))
        yield Grid(runs, row[runs] - top, day[runs] - days[0], days, int(row[runs].max()) - top + 1)
