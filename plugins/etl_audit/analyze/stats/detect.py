"""Finds spikes, steps and creeps in the history of many series."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from etl_audit.analyze.stats.causes import MIN_EXTRA_SEC, Neighbour, Verdict, classify
from etl_audit.analyze.stats.grid import Flags, Floats, Grid, Ints, grids, median, streaks
from etl_audit.analyze.stats.history import Baseline, History, known
from etl_audit.analyze.stats.rhythm import rhythm
from etl_audit.analyze.stats.spikes import runs_all_day, spike_runs
from etl_audit.analyze.stats.trend import MIN_RUNS, PAUSE_DAYS, Change, Trend, fit_trend

STEP_RATIO = 1.2
CREEP_RATIO = 1.25
# Rows, and the batch, are compared over this many days with runs on either side of a lasting change.
_COMPARED_DAYS = 14
# A rise may only undo a fall of the last so many days.
_RECOVERY_DAYS = 120


@dataclass(frozen=True)
class Slowdown:
    """It began on ``first_day``, reached its size on ``full_day`` and was last seen on ``last_day``.

    ``before`` and ``after`` are runs, as positions in the history. A spike has only its worst run.
    """

    kind: Literal["spike", "step", "creep"]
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

    @property
    def extra_sec(self) -> float:
        return self.observed_sec - self.baseline_sec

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


# The matrices are small, and threads that wait for each other make them four times slower.
@threadpool_limits.wrap(limits=1)  # type: ignore[untyped-decorator]
def detect(history: History) -> list[Slowdown]:
    """Only clean runs count, and only series that have ever run for long enough to matter."""
    long_enough = np.unique(history.series[history.clean & (history.seconds >= MIN_EXTRA_SEC)])
    runs = np.flatnonzero(history.clean & np.isin(history.series, long_enough))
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
            found += _in_series(history, own, grid.days[seen], values[row, seen], effect[row, seen])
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
    history: History, runs: Ints, days: Ints, values: Floats, effect: Floats
) -> Iterator[Slowdown]:
    """``runs`` are in order of time. The other arrays have an entry per day with a run."""
    trend = fit_trend(days, values)
    place = np.searchsorted(days, history.day[runs])
    series = int(history.series[runs[0]])
    before_steps: set[int] = set()
    for change, size in _rises(trend, days):
        before, after, is_step = change.before, change.after, change.is_step
        old, new = np.expm1(trend.level[before] + np.array([0, size])).clip(0)
        if size < np.log(STEP_RATIO if is_step else CREEP_RATIO) or new - old < MIN_EXTRA_SEC:
            continue
        if _only_recovers(trend, days, before, size):
            continue
        fallen = np.flatnonzero(trend.level[after:] < trend.level[before] + size / 2)
        held = after + int(fallen[0]) - 1 if len(fallen) else len(days) - 1
        last = max(held, after)
        compared = min(after + _COMPARED_DAYS - 1, last)
        if is_step and runs_all_day(runs, days):
            before_steps.update(runs[place <= before][-MIN_RUNS:])
        yield Slowdown(
            "step" if is_step else "creep",
            series,
            first_day=int(days[before + 1]),
            full_day=int(days[after]),
            last_day=int(days[last]),
            baseline_sec=float(old),
            observed_sec=float(new),
            first_run=int(runs[place > before][0]),
            before=runs[(place <= before) & (place > before - _COMPARED_DAYS)],
            after=runs[(place <= compared) & (place > max(compared - _COMPARED_DAYS, before))],
            is_over=bool(len(fallen)),
        )

    for streak in spike_runs(history, runs, place, trend.level + effect):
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
            runs_in_a_row=len(streak),
        )


def _rises(trend: Trend, days: Ints) -> Iterator[tuple[Change, float]]:
    """Each step up, and each stretch of growth. Growth that bends is fitted as several ramps."""
    steps = [pair for pair in zip(trend.changes, trend.sizes.tolist(), strict=True) if pair[0].is_step]
    yield from ((change, size) for change, size in steps if size > 0)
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
    """A return to normal after some quiet weeks is no slowdown."""
    lately = trend.level[: before + 1][days[: before + 1] > days[before] - _RECOVERY_DAYS]
    return bool(trend.level[before] + size < np.median(lately) + np.log(STEP_RATIO) / 2)
