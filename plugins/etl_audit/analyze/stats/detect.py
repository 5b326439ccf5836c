"""Finds spikes, steps, creeps and lasting improvements in the history of many series."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from etl_audit.analyze.stats.causes import MIN_EXTRA_SEC, Neighbour, Verdict, classify
from etl_audit.analyze.stats.grid import Flags, Floats, Grid, Ints, grids, median, streaks
from etl_audit.analyze.stats.history import Baseline, Expected, History, known
from etl_audit.analyze.stats.rhythm import rhythm
from etl_audit.analyze.stats.spikes import runs_all_day, spike_runs
from etl_audit.analyze.stats.trend import (
    MIN_RAMP_DAYS,
    MIN_RUNS,
    PAUSE_DAYS,
    Change,
    Trend,
    fit_trend,
    noise_of,
)

STEP_RATIO = 1.2
CREEP_RATIO = 1.25
# Rows, and the batch, are compared over this many days with runs on either side of a lasting change.
_COMPARED_DAYS = 14
# A rise may only undo a fall of the last so many days.
_RECOVERY_DAYS = 120
# So many runs that are clearly back to normal end a slowdown. An improvement must hold for a week.
_MENDED_RUNS, _FASTER_RUNS = 3, 7


@dataclass(frozen=True)
class Slowdown:
    """It began on ``first_day``, reached its size on ``full_day`` and was last seen on ``last_day``.

    ``before`` and ``after`` are runs, as positions in the history. A spike has only its worst run.
    The figures of a lasting change are those of real runs, and ``daily_sec`` is how fast a creep grows.
    """

    kind: Literal["spike", "step", "creep", "faster"]
    series: int
    first_day: int
    full_day: int
    last_day: int
    baseline_sec: float
    observed_sec: float
    first_run: int
    before: Ints
    after: Ints
    is_over: bool = False
    runs_in_a_row: int = 1
    daily_sec: float = 0
    latest_sec: float = 0

    @property
    def extra_sec(self) -> float:
        """Of an improvement, what it saves."""
        return (self.observed_sec - self.baseline_sec) * (-1 if self.kind == "faster" else 1)

    def verdict(
        self, history: History, neighbour: Neighbour | None = None, borrowed_rows: bool = False
    ) -> Verdict:
        """Whether rows explain it."""
        seconds, *rows = (
            known(median(values[self.after])) for values in (history.seconds, history.rows, history.rows_read)
        )
        if self.kind == "spike":
            usual = history.baseline(self.after[0])
        else:
            before = (known(median(values[self.before])) for values in (history.rows, history.rows_read))
            usual = Baseline(float(median(history.seconds[self.before])), *before)
        assert usual is not None and seconds is not None
        return classify(seconds, rows[0], rows[1], usual, neighbour, borrowed_rows)


class _Fit(NamedTuple):
    """An entry per day with a run."""

    trend: Trend
    days: Ints
    values: Floats


def long_enough(history: History) -> Ints:
    """The series that have ever run for long enough to matter."""
    return np.unique(history.series[history.clean & (history.seconds >= MIN_EXTRA_SEC)])


# The matrices are small, and threads that wait for each other make them four times slower.
@threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
def detect(history: History, is_expected: Expected = lambda *_: False) -> list[Slowdown]:
    """Only clean runs count."""
    runs = np.flatnonzero(history.clean & np.isin(history.series, long_enough(history)))
    runs = runs[np.argsort(history.started[runs], kind="stable")]
    logs, found = np.log1p(history.seconds[runs]), list[Slowdown]()
    for grid in grids(history.series[runs], history.day[runs]):
        values = grid.medians(logs)
        effect = rhythm(values, grid.days, grid.days)
        values -= effect
        may_move = _may_have_moved(values)
        may_spike = _may_have_spiked(history, runs, grid)
        by_row = np.argsort(grid.row, kind="stable")
        bounds = np.searchsorted(grid.row[by_row], np.arange(grid.height + 1))
        for row in np.flatnonzero(may_move | may_spike):
            own = runs[grid.runs[by_row[bounds[row] : bounds[row + 1]]]]
            seen = ~np.isnan(values[row])
            found += _in_series(
                history, is_expected, own, grid.days[seen], values[row, seen], effect[row, seen]
            )
    return found


def _may_have_moved(values: Floats) -> Flags:
    """A quick test that spares most series the fit: do any two weeks differ by enough?"""
    weeks = np.expm1(median(values.reshape(len(values), -1, 7)))
    lowest, highest = np.fmin.reduce(weeks, axis=1), np.fmax.reduce(weeks, axis=1)
    return np.asarray(highest >= np.maximum(lowest * STEP_RATIO, lowest + MIN_EXTRA_SEC))


def _may_have_spiked(history: History, runs: Ints, grid: Grid) -> Flags:
    seconds, usual = history.seconds[runs[grid.runs]], history.baseline_seconds[runs[grid.runs]]
    high = seconds >= np.maximum(usual * STEP_RATIO, usual + MIN_EXTRA_SEC)
    return np.bincount(grid.row[high], minlength=grid.height) > 0


def _in_series(
    history: History, is_expected: Expected, runs: Ints, days: Ints, values: Floats, effect: Floats
) -> Iterator[Slowdown]:
    """``runs`` are in order of time. The other arrays have an entry per day with a run."""
    trend = fit_trend(days, values)
    place = np.searchsorted(days, history.day[runs])
    series = int(history.series[runs[0]])
    before_steps: set[int] = set()
    for change, size in _changes(trend, days):
        if lasting := _lasting(history, runs, place, _Fit(trend, days, values), change, size):
            if lasting.kind == "step" and runs_all_day(runs, days):
                before_steps.update(runs[place <= change.before][-MIN_RUNS:])
            yield lasting

    for streak in spike_runs(history, is_expected, runs, place, trend.level + effect):
        if streak[-1] in before_steps:  # a job that runs all day began its step late on the day before
            continue
        worst = streak[np.argmax(history.seconds[streak] - history.baseline_seconds[streak])]
        yield Slowdown(
            "spike",
            series,
            first_day=int(history.day[streak[0]]),
            full_day=int(history.day[worst]),
            last_day=int(history.day[streak[-1]]),
            baseline_sec=float(history.baseline_seconds[worst]),
            observed_sec=float(history.seconds[worst]),
            first_run=int(streak[0]),
            before=runs[:0],
            after=np.array([worst]),
            is_over=bool(streak[-1] != runs[-1]),
            runs_in_a_row=len(streak),
        )


def _lasting(
    history: History, runs: Ints, place: Ints, fit: _Fit, change: Change, size: float
) -> Slowdown | None:
    level, days, (before, after, _) = fit.trend.level, fit.days, change
    old, unrelieved = np.expm1(level[before] + np.array([0, size])).clip(0)
    # A new server can take back some of a creep's growth while that goes on.
    new = min(unrelieved, np.expm1(level[after])) if size > 0 else unrelieved
    if (
        abs(size) < np.log(STEP_RATIO if change.is_step else CREEP_RATIO)
        or (new - old) * np.sign(size) < MIN_EXTRA_SEC
    ):
        return None
    if size > 0 and _only_recovers(fit.trend, days, before, size):
        return None
    last = _last_held(fit, after, (level[before] + np.log1p(new)) / 2, np.sign(size))
    # What rose within a few days is a step, however it was fitted.
    is_step = change.is_step or days[after] - days[before] < MIN_RAMP_DAYS
    if last - before < (_FASTER_RUNS if size < 0 else MIN_RUNS):
        return None
    compared = min(after + _COMPARED_DAYS - 1, last)
    earlier_steps = [each.before for each in fit.trend.changes if each.is_step and each.before < before]
    runs_before = runs[(place <= before) & (place > max([before - _COMPARED_DAYS, *earlier_steps]))]
    runs_after = runs[(place <= compared) & (place > max(compared - _COMPARED_DAYS, before))]
    return Slowdown(
        "faster" if size < 0 else "step" if is_step else "creep",
        int(history.series[runs[0]]),
        first_day=int(days[before + 1]),
        full_day=int(days[after]),
        last_day=int(days[last]),
        baseline_sec=_nearest(history.seconds[runs_before], old),
        observed_sec=_nearest(history.seconds[runs_after], new),
        first_run=int(runs[place > before][0]),
        before=runs_before,
        after=runs_after,
        is_over=last < len(days) - 1,
        latest_sec=_nearest(
            history.seconds[runs[(place <= last) & (place > last - MIN_RUNS)]], np.expm1(level[last])
        ),
        daily_sec=float(unrelieved - old) / int(days[after] - days[before]),
    )


def _nearest(seconds: Floats, level: float) -> float:
    return float(seconds[np.argmin(np.abs(seconds - level))])


def _last_held(fit: _Fit, after: int, halfway: float, sign: float) -> int:
    """The last day on the far side of halfway. The fit takes five runs to see a return, and a clear one needs fewer."""
    level, last = fit.trend.level, len(fit.days) - 1
    if len(back := np.flatnonzero((level[after:] - halfway) * sign < 0)):
        return after + max(int(back[0]) - 1, 0)
    far = np.flatnonzero((fit.values - halfway) * sign >= 0)
    since = max(int(far[-1]), after) if len(far) else last
    drop = (level - fit.values)[since + 1 :] * sign
    is_mended = len(drop) >= _MENDED_RUNS and drop.mean() >= 3 * noise_of(fit.values - level)
    return since if is_mended else last


def _changes(trend: Trend, days: Ints) -> Iterator[tuple[Change, float]]:
    """Each step, and each stretch of growth. Growth that bends is fitted as several ramps."""
    steps = [pair for pair in zip(trend.changes, trend.sizes.tolist(), strict=True) if pair[0].is_step]
    yield from steps
    smooth = trend.level.copy()
    for change, size in steps:
        if abs(size) >= np.log(STEP_RATIO):
            smooth[change.after :] -= size
    growing = np.flatnonzero(np.diff(smooth) > 1e-9)
    for stretch in (growing[part] for part in streaks(days[growing], PAUSE_DAYS)):
        if len(stretch) > 2:
            before, after = int(stretch[0]), int(stretch[-1]) + 1
            yield Change(before, after), float(smooth[after] - smooth[before])


def _only_recovers(trend: Trend, days: Ints, before: int, size: float) -> bool:
    """A return to normal after some quiet weeks is no slowdown. A relapse is: there, the year began as quiet."""
    level, age = trend.level[: before + 1], days[before] - days[: before + 1]
    is_back = level[-1] + size < np.median(level[age < _RECOVERY_DAYS]) + np.log(STEP_RATIO) / 2
    return bool(is_back and level[age < 365][0] > level[-1] + size / 2)
