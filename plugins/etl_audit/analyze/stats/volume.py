"""Finds the runs that succeeded with no rows, far fewer or more than usual, or an unusual share rejected."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from etl_audit.analyze.stats.baseline import LOOK_BACK_DAYS
from etl_audit.analyze.stats.causes import MIN_EXTRA_ROWS
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, median, streaks
from etl_audit.analyze.stats.history import Expected, History
from etl_audit.analyze.stats.spikes import WEEKDAYS_KNOWN_AFTER
from etl_audit.analyze.stats.trend import noise_of

Way = Literal["empty", "fewer", "more", "rejected", "brief"]

_RATIO, _DEVIATIONS = 1.7, 5.0
# Below this, counts vary by chance alone.
_LEAST_DIFFERENCE = 100
# An odd volume is a habit if it has happened on this many occasions, and this share of the runs.
_OFTEN, _OFTEN_SHARE = 2, 0.05
# Two or three empty loads in a short history can be as many faults, unless they are this share of it.
_OFTEN_EMPTY, _MOSTLY_SHARE = 4, 0.15
# A table that is often empty is still told when it stays empty for longer than chance would have it once in a thousand.
_CHANCE = 0.001
_MORE_REJECTED = _NEARLY_NONE = 0.1
# Work that usually takes this long has done nothing in this share of it.
_LONG_SEC, _NO_TIME = 600, 0.05
_ENOUGH_RUNS = 5


@dataclass(frozen=True)
class OddVolume:
    """``runs`` follow one another, as positions in the history.

    ``rows`` are those of each, and ``usual`` is for the first. Where rows were rejected, both are shares.
    """

    way: Way
    runs: Ints
    rows: Floats
    usual: float
    is_written: bool
    is_over: bool


class _Counts:
    """The rows by which each run is judged: those written, or else those read."""

    def __init__(self, history: History) -> None:
        self.is_written = ~np.isnan(history.rows)
        self.rows = np.where(self.is_written, history.rows, history.rows_read)
        self.usual = np.where(self.is_written, history.baseline_rows, history.baseline_rows_read)
        self.offered = np.where(
            history.rows_failed > 0, history.rows + history.rows_failed, history.rows_read
        )
        self.is_judged = history.clean & ~np.isnan(self.rows)
        self.is_far = _is_far(self.rows, self.usual)
        least_loss = np.maximum(self.offered * _MORE_REJECTED, MIN_EXTRA_ROWS)
        self.has_lost = (self.offered - history.rows >= least_loss) & (self.rows > 0)
        self.is_odd = self.is_judged & (self.is_far | self.has_lost)


def with_odd_rows(history: History, since: int) -> Ints:
    """The series in which ``odd_volumes`` may find something from a day on. That takes no earlier baseline."""
    return np.unique(history.series[_Counts(history).is_odd & (history.day >= since)])


def odd_volumes(history: History, is_expected: Expected, since: int) -> Iterator[OddVolume]:
    """Of the series that had an odd run from a day on."""
    counts = _Counts(history)
    rows, usual, is_far = counts.rows, counts.usual, counts.is_far
    for own, each in _suspects(
        history, counts.is_judged, counts.is_odd, is_far, is_expected, rows, usual, since
    ):
        lost = 1 - rows[own] / np.fmax(counts.offered[own], rows[own].clip(1))
        ways: dict[Way, Flags] = {
            "empty": each.empty(),
            "rejected": _rejected(lost, counts.has_lost[own] & (usual[own] > 0)),
        }
        beyond = (
            is_far[own]
            & _is_far(each.rows, each.usual)
            & each.beyond_noise()
            & (each.rows > 0)
            & ~ways["rejected"]
        )
        ways |= {
            "fewer": each.lasting(beyond & (each.rows < each.usual)),
            "more": beyond & (each.rows > each.usual),
        }
        for way, is_odd in ways.items():
            values = lost if way == "rejected" else each.rows
            for streak, is_over in each.spells(way, is_odd):
                run = own[streak[0]]
                expected = float(median(lost)) if way == "rejected" else each.usual[streak[0]]
                parts = [(np.arange(len(streak)), False)]
                if way in ("empty", "fewer"):
                    parts = list(_parted_by_reruns(history, rows, own[streak], expected))
                for part, is_refilled in parts:
                    spell = streak[part]
                    yield OddVolume(
                        way,
                        own[spell],
                        values[spell],
                        expected,
                        counts.is_written[run],
                        is_over or is_refilled,
                    )


def _is_far(rows: Floats, usual: Floats) -> Flags:
    is_far: Flags = (rows >= usual * _RATIO) | (rows <= usual / _RATIO)
    is_far &= (usual >= MIN_EXTRA_ROWS) & ((np.abs(rows - usual) >= _LEAST_DIFFERENCE) | (rows == 0))
    return is_far


def _parted_by_reruns(
    history: History, rows: Floats, runs: Ints, usual: float
) -> Iterator[tuple[Ints, bool]]:
    """A rerun is in no baseline, but it does bring the rows that were missing.

    Gives the places in ``runs`` up to each such rerun, and whether one followed.
    """
    own = history.entries_of(history.series[runs[0]])
    refills = history.started[own[history.succeeded[own] & (rows[own] >= usual / _RATIO)]]
    before = np.searchsorted(refills, history.started[runs], "right")
    return ((part, before[part[-1]] < len(refills)) for part in streaks(before, 0))


def brief_runs(history: History, is_expected: Expected, since: int) -> Iterator[OddVolume]:
    """Where no rows are logged, only its time shows that a run did nothing. So the seconds stand in for rows."""
    is_judged = np.isnan(history.rows) & np.isnan(history.rows_read) & history.clean
    is_brief = (
        is_judged
        & (history.baseline_seconds >= _LONG_SEC)
        & (history.seconds <= history.baseline_seconds * _NO_TIME)
    )
    seconds, usual = history.seconds + 1, history.baseline_seconds  # none is empty
    for own, each in _suspects(history, is_judged, is_brief, is_brief, is_expected, seconds, usual, since):
        for streak, _ in each.spells("brief", each.lasting(is_brief[own] & each.beyond_noise())):
            runs, entries = own[streak], history.entries_of(history.series[own[0]])
            # A later run that logs its rows ends it too.
            is_over = bool(history.clean[entries[history.started[entries] > history.started[runs[-1]]]].any())
            yield OddVolume("brief", runs, history.seconds[runs], usual[runs[0]], False, is_over)


def _suspects(
    history: History,
    is_judged: Flags,
    is_odd: Flags,
    is_far: Flags,
    is_expected: Expected,
    values: Floats,
    usual: Floats,
    since: int,
) -> Iterator[tuple[Ints, "_Series"]]:
    """The series with an odd run from a day on, less the runs that are far off for a reason in the calendar."""
    for series in np.unique(history.series[is_odd & (history.day >= since)]):
        own = history.entries_of(series)
        own = own[is_judged[own]]
        own = np.array(
            [run for run in own if not (is_far[run] and is_expected(run, values, usual))], np.int64
        )
        yield own, _Series(history.day[own], values[own].clip(0), usual[own])


def _without_zeros(rows: Floats, usual: Floats) -> Floats:
    """The baseline of a table that is often empty can be a figure that no run has had."""
    loads = rows[rows > 0]
    if len(loads) in (0, len(rows)):
        return usual
    is_unreal = (usual < np.quantile(loads, _OFTEN_SHARE) / _RATIO) | (usual > loads.max() * _RATIO)
    return np.asarray(np.where(is_unreal & (usual >= MIN_EXTRA_ROWS), median(loads), usual))


class _Series:
    """The clean runs of one series that have row counts, in order."""

    def __init__(self, days: Ints, rows: Floats, usual: Floats) -> None:
        usual = _without_zeros(rows, usual)
        self.days, self.rows, self.usual = days, rows, usual
        self._excess = np.log1p(rows) - np.log1p(usual)
        known = self._excess[(rows > 0) & ~np.isnan(usual)]
        if len(known) < 2 * _ENOUGH_RUNS:  # then the runs before the first baseline must tell
            logs = np.log1p(rows[rows > 0])
            known = logs - median(logs)
        self._noise = noise_of(known) * (1 + 4 / len(known)) if len(known) else np.inf

    def beyond_noise(self) -> Flags:
        return np.asarray(np.abs(self._excess) >= _DEVIATIONS * self._noise)

    def empty(self) -> Flags:
        """A table that stays empty stays odd, also when its baseline has come down to nothing."""
        is_odd: Flags = (self.rows == 0) & (self.usual >= MIN_EXTRA_ROWS) & self.beyond_noise()
        zeros = np.flatnonzero(self.rows == 0)
        for streak in (zeros[part] for part in streaks(zeros)):
            is_odd[streak] = np.logical_or.accumulate(is_odd[streak])
        return is_odd

    def lasting(self, is_odd: Flags) -> Flags:
        """So does one that stays nearly empty."""
        for first in np.flatnonzero(is_odd & (self.rows <= self.usual * _NEARLY_NONE)):
            later = self.rows[first:]
            is_odd[first:] |= np.logical_and.accumulate(
                (later > 0) & (later <= self.usual[first] * _NEARLY_NONE)
            )
        return is_odd

    def spells(self, way: Way, is_odd: Flags) -> Iterator[tuple[Ints, bool]]:
        """The odd runs in a row that are news, and whether each spell is over."""
        odd = np.flatnonzero(is_odd)
        for streak in (odd[part] for part in streaks(odd)):
            if way == "rejected" or self._is_news(way, streak[0], len(streak)):
                yield streak, streak[-1] < len(self.days) - 1

    def _is_news(self, way: Way, first: int, length: int) -> bool:
        """Whether the runs before had no habit of it, or of staying empty for so many runs."""
        day = self.days[first]
        earlier = np.flatnonzero(self.days[:first] >= day - LOOK_BACK_DAYS)
        week_ago = earlier[self.days[earlier] == day - 7]
        # The baseline takes weeks to learn the weekdays, and can misplace a month's end.
        if len(week_ago) and (way in ("fewer", "more") or day - self.days[0] < WEEKDAYS_KNOWN_AFTER + 7):
            then = np.log1p(median(self.rows[week_ago]))
            if abs(np.log1p(self.rows[first]) - then) < np.log(_RATIO):
                return False
        if way == "empty":
            weekdays = self.days[earlier] % 7
            is_empty_weekday = np.bincount(weekdays, self.rows[earlier], 7) == 0
            is_empty_weekday &= np.bincount(weekdays, minlength=7) > 1
            alike = earlier[(self.rows[earlier] == 0) & ~is_empty_weekday[weekdays]]
            empty = earlier[self.rows[earlier] == 0]
            longest = max(map(len, streaks(empty)), default=0)
            if length > 2 * longest and (len(empty) / max(len(earlier), 1)) ** length < _CHANCE:
                return True
            if len(streaks(alike)) < min(_OFTEN_EMPTY, _MOSTLY_SHARE * len(earlier)):
                return True
        else:
            alike = earlier[(self._excess[earlier] / self._excess[first] >= 0.7) & (self.rows[earlier] > 0)]
        return len(streaks(alike)) < max(_OFTEN, _OFTEN_SHARE * len(earlier))


def _rejected(lost: Floats, suspects: Flags) -> Flags:
    """Work that drops most of what it reads is a filter or a sum, and one whose share varies rejects by habit."""
    usual = float(median(lost))
    if usual >= 0.5 or len(lost) < _ENOUGH_RUNS:
        return np.zeros(len(lost), bool)
    is_odd: Flags = suspects & (lost >= usual + max(_MORE_REJECTED, _DEVIATIONS * noise_of(lost - usual)))
    return is_odd & (len(streaks(np.flatnonzero(is_odd))) <= max(_OFTEN, _OFTEN_SHARE * len(lost)))
