"""Picks the runs of one series that stand far above both their baseline and the series' own noise."""

from collections.abc import Sized

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from etl_audit.analyze.stats.baseline import LOOK_BACK_DAYS
from etl_audit.analyze.stats.causes import MIN_EXTRA_ROWS, MIN_EXTRA_SEC, SLOW_RATIO
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, median, spread, streaks
from etl_audit.analyze.stats.history import Expected, History
from etl_audit.analyze.stats.trend import noise_of, persistence

_DEVIATIONS = 4.4
# The baseline knows only earlier runs and is noisier than the fit, so it need only roughly agree.
_BASELINE_RATIO = 1.3
WEEKDAYS_KNOWN_AFTER = 21
_NEIGHBOURS = 10
_LOCAL_WEIGHT = 0.8
_ENOUGH_FOR_TAILS = 40
_BEYOND_DOUBT_RATIO = 4.0


def spike_runs(
    history: History, is_expected: Expected, runs: Ints, place: Ints, fitted: Floats
) -> list[Ints]:
    """Spikes, with those that follow one another together. ``fitted[place]`` is each run's daily level."""
    seconds, usual = history.seconds[runs], history.baseline_seconds[runs]
    high = seconds >= np.maximum(usual * _BASELINE_RATIO, usual + MIN_EXTRA_SEC)
    high &= ~_as_last_week(history.day[runs], seconds) | (seconds >= usual * _BEYOND_DOUBT_RATIO)
    if not high.any():
        return []
    # The fit has one level a day, so the hours of a job that runs all day are held against their baselines.
    all_day = runs_all_day(runs, fitted)
    expected = _by_hour(np.log1p(usual), place, fitted) if all_day else fitted[place]
    excess = np.nan_to_num(np.log1p(seconds) - expected)
    judged = ~np.isnan(usual) if all_day else np.ones(len(runs), dtype=bool)
    surprise = _beyond_neighbours(excess[judged])
    far = np.fmax(excess[judged], surprise) >= np.log(SLOW_RATIO)
    stands_out = surprise >= _DEVIATIONS * _noise_around(surprise)
    if all_day:
        # The runs on either side are only hours away, so a slow day would pass for a rough spell.
        stands_out |= excess[judged] >= _DEVIATIONS * _noise(excess[judged])
    high[judged] &= far & (stands_out | _has_odd_rows(history, runs)[judged])
    high[high] = [not is_expected(run, history.seconds, history.baseline_seconds) for run in runs[high]]
    spikes = np.flatnonzero(high)
    if all_day:
        spikes = _bridged(spikes, excess)
    return [runs[spikes[part]] for part in streaks(spikes)]


def runs_all_day(runs: Sized, days: Sized) -> bool:
    return len(runs) > 1.5 * len(days)


def _has_odd_rows(history: History, runs: Ints) -> Flags:
    """Rows are often steadier than times, so they can show that a slow run is more than noise."""
    odd = np.zeros(len(runs), dtype=bool)
    if np.ptp(history.day[runs]) < LOOK_BACK_DAYS:  # a monthly peak in rows may not be known as one yet
        return odd
    for rows, usual in (
        (history.rows, history.baseline_rows),
        (history.rows_read, history.baseline_rows_read),
    ):
        excess = np.log1p(rows[runs].clip(0)) - np.log1p(usual[runs])
        if (known := ~np.isnan(excess)).any():
            least = max(_DEVIATIONS * _noise(excess[known]), np.log(SLOW_RATIO))
            odd |= (excess >= least) & (rows[runs] >= usual[runs] + MIN_EXTRA_ROWS)
    return odd


def _by_hour(usual: Floats, place: Ints, fitted: Floats) -> Floats:
    """Each run's baseline, raised on the days after a step that the baseline has not caught up with."""
    days = np.split(usual, np.flatnonzero(np.diff(place)) + 1)
    daily = np.repeat([median(day) for day in days], [len(day) for day in days])
    expected: Floats = usual + (fitted[place] - daily).clip(0)
    return expected


def _bridged(spikes: Ints, excess: Floats) -> Ints:
    """With the runs between two spikes, where those were slow too."""
    totals = np.cumsum(excess)
    first, last = spikes[:-1], spikes[1:] - 1
    slow = totals[last] - totals[first] > (last - first) * np.log(SLOW_RATIO) / 2
    return np.sort(np.concatenate([spikes, *map(np.arange, first[slow] + 1, last[slow] + 1)]))


def _as_last_week(days: Ints, seconds: Floats) -> Flags:
    """Before the baseline has learnt the weekdays: the runs that are much like the one a week earlier."""
    week_ago = np.searchsorted(days, days - 7)
    is_young = days - days[0] < WEEKDAYS_KNOWN_AFTER
    return np.asarray(is_young & (days[week_ago] == days - 7) & (seconds < seconds[week_ago] * SLOW_RATIO))


def _beyond_neighbours(excess: Floats) -> Floats:
    """Where noise comes in spells, the runs on either side say how high a run should be."""
    carry, limit = persistence(excess), 2.5 * noise_of(excess)
    beside = np.pad(excess.clip(-limit, limit), 1, mode="reflect")
    foreseen: Floats = carry / (1 + carry**2) * (beside[:-2] + beside[2:])
    return excess - foreseen


def _noise_around(surprise: Floats) -> Floats:
    """The series' noise, or more where the weeks around a run were rough."""
    if len(surprise) < _ENOUGH_FOR_TAILS:
        return np.full(len(surprise), _noise(surprise))
    local = spread(sliding_window_view(np.pad(surprise, _NEIGHBOURS, mode="reflect"), 2 * _NEIGHBOURS + 1))
    return np.maximum(_LOCAL_WEIGHT * local, _noise(surprise))


def _noise(excess: Floats) -> float:
    """The series' noise, or more where high runs are a habit."""
    habit = float(np.quantile(excess, 0.9)) / 1.5 if len(excess) >= _ENOUGH_FOR_TAILS else 0
    return max(noise_of(excess) * (1 + 4 / len(excess)), habit)
