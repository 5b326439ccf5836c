"""Describes one series as a level that moves in steps and ramps. Values are logarithms, less their rhythm.

Changes are added one at a time, by least squares, for as long as each explains far more than noise could.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from etl_audit.analyze.stats.grid import Floats, Ints, spread

# A level counts once it has held for this many runs. Anything shorter is a spike.
MIN_RUNS = 5
MIN_RAMP_DAYS = 14
# Ramps this near to each other are one stretch of growth.
PAUSE_DAYS = 28
_MAX_CHANGES = 12
_KNOTS = 32
# What a change must explain, and a ramp more than a step, in variances of the noise.
_WORTH = 24.0
_RAMP_PRICE = 3.0
_PROBABLY = 0.85
# Logs have whole seconds, and no job is steadier than this.
MIN_NOISE = 0.01
_SPELL_LAG = 10
_ENOUGH_FOR_SPELLS = 60
_YOUNG_CAUTION = 1.7, 5.0


class Change(NamedTuple):
    """Positions in the series: the last run at the old level, and the first at the new one.

    A ramp adds the same percentage each day or, with a ``bend``, the same seconds, to ``1 + bend`` times.
    """

    before: int
    after: int
    bend: float = 0.0

    @property
    def is_step(self) -> bool:
        return self.after == self.before + 1


@dataclass(frozen=True)
class Trend:
    changes: list[Change]
    sizes: Floats
    level: Floats


def noise_of(residuals: Floats) -> float:
    """A standard deviation that leaves outliers out."""
    near = residuals[np.abs(residuals) <= 3.5 * max(float(spread(residuals)), MIN_NOISE)]
    return max(float(np.sqrt(np.mean(near**2))), MIN_NOISE)


def persistence(values: Floats) -> float:
    """How much of one night's noise carries over to the next: 0 for none, near 1 for long spells."""
    if len(values) < _ENOUGH_FOR_SPELLS:
        return 0.0
    near, far = (noise_of(values[lag:] - values[:-lag]) for lag in (1, _SPELL_LAG))
    return float(np.clip(1 - (near / far) ** 2, 0, 0.9))


def fit_trend(days: Ints, values: Floats) -> Trend:
    """``days`` rise, and no value is NaN."""
    if len(values) < 2 * MIN_RUNS:
        return Trend([], np.zeros(0), np.full(len(values), np.median(values)))
    search = _Search(days, _without_spikes(values))
    changes = _one_by_one(search.best)
    # Steps up and down can pass for one ramp at first, which further ramps then only patch.
    if len(changes) > 2 and not all(change.is_step for change in changes):
        changes = min(changes, _one_by_one(search.best_step), key=search.cost)
    for ramps in _stretches_of_growth(search.trend(sorted(changes)), days):
        if len(ramps) > 1:
            others = [change for change in changes if change not in ramps]
            changes = [*others, *search.straightened(ramps, others)]
    return search.trend(sorted(changes))


def _one_by_one(best: Callable[[list[Change]], Change | None]) -> list[Change]:
    changes: list[Change] = []
    for _ in range(_MAX_CHANGES):
        if not (change := best(changes)):
            break
        # The earlier ones were placed without knowing of this one.
        earlier, changes = changes, [*changes, change]
        for old in [*earlier, change] if earlier else []:
            changes.remove(old)
            if better := best(changes):
                changes.append(better)
    return changes


def _stretches_of_growth(trend: Trend, days: Ints) -> list[list[Change]]:
    stretches: list[list[Change]] = []
    for change, size in zip(trend.changes, trend.sizes, strict=True):
        if size > 0 and not change.is_step:
            if not stretches or days[change.before] - days[stretches[-1][-1].after] > PAUSE_DAYS:
                stretches.append([])
            stretches[-1].append(change)
    return stretches


def _without_spikes(values: Floats) -> Floats:
    middles = np.sort(sliding_window_view(values, 2 * MIN_RUNS - 1), axis=1)[:, MIN_RUNS - 1]
    local = middles[(np.arange(len(values)) - MIN_RUNS + 1).clip(0, len(middles) - 1)]
    noise = noise_of(np.diff(values)) / np.sqrt(2)
    return np.where(np.abs(values - local) > 3.5 * noise, local, values)


class _Search:
    def __init__(self, days: Ints, values: Floats) -> None:
        self._days = (days - days[0]).astype(np.float64)
        self._carry = persistence(values)
        self._values = self._whitened(values)
        self._variance = noise_of(np.diff(values)) ** 2 * (1 + self._carry) / 2
        if len(values) < _ENOUGH_FOR_SPELLS:
            self._variance *= self._young_caution()
        self._knots = np.unique(np.linspace(0, len(days) - 1, _KNOTS).astype(np.int64))

    def best(self, others: list[Change]) -> Change | None:
        """The change that explains most of what the others leave, if that is worth having."""
        basis, rest = self._left_by(others)
        step_gain, step = self._best_step(basis, rest, others)
        ramp_gain, ramp = self._best_ramp(basis, rest, self._knots)
        if max(step_gain, ramp_gain) < _WORTH:
            return None
        near = np.linspace(-1, 1, 15) * len(rest) / _KNOTS
        finer = np.add.outer(ramp[:2], near).round().astype(np.int64).clip(0, len(rest) - 1)
        ramp_gain, ramp = self._best_ramp(basis, rest, np.unique(finer))
        gain, change = max((step_gain, step), (ramp_gain - _RAMP_PRICE, ramp))
        if gain < _WORTH:
            return None
        return change if change.is_step else self.straightened([change], others)[0]

    def best_step(self, others: list[Change]) -> Change | None:
        gain, step = self._best_step(*self._left_by(others), others)
        return step if gain >= _WORTH else None

    def cost(self, changes: list[Change]) -> float:
        """A ramp has two ends to place, and so costs more than a step."""
        _, rest = self._left_by(changes)
        return float(rest @ rest) / self._variance + sum(
            _WORTH * (1 if each.is_step else 1.5) for each in changes
        )

    def _young_caution(self) -> float:
        """Too few runs to take spells out, so allow for them: the more, the more one step leaves of them."""
        _, step = self._best_step(*self._left_by([]), [])
        _, rest = self._left_by([step])
        carry = np.clip(float(rest[1:] @ rest[:-1]) / max(float(rest @ rest), 1e-9), 0, 0.9)
        return float(np.clip((1 + carry) / (1 - carry) ** 2, *_YOUNG_CAUTION))

    def straightened(self, ramps: list[Change], others: list[Change]) -> list[Change]:
        """One ramp that is straight in seconds, where that fits better than these do."""
        fit, last = self.trend([*ramps, *others]), len(self._days) - 1
        bend = float(np.expm1(fit.sizes[: len(ramps)].sum()))
        if bend <= 0:
            return ramps
        first, final = ramps[0].before, max(ramp.after for ramp in ramps)
        reach = (final - first) / 4
        starts, ends = (
            np.unique(places.round().clip(0, last)).astype(int)
            for places in (first + reach * np.linspace(-1, 2, 25), final + reach * np.linspace(-1, 1, 9))
        )
        at = self._days
        grown = ((at[:, None, None] - at[starts, None]) / (at[ends] - at[starts, None]).clip(1)).clip(0, 1)
        shapes = self._whitened(np.log1p(bend * grown).reshape(len(at), -1))
        basis, rest = self._left_by(others)
        length = (shapes**2).sum(axis=0) - ((basis.T @ shapes) ** 2).sum(axis=0)
        unexplained = rest @ rest - (rest @ shapes) ** 2 / np.maximum(length, 1e-9)
        _, as_it_is = self._left_by([*ramps, *others])
        if (
            unexplained.min()
            > as_it_is @ as_it_is + ((len(ramps) - 1) * _WORTH + _RAMP_PRICE) * self._variance
        ):
            return ramps
        # Growth begins too gently to date, and a spell of noise before it passes for its start.
        # So take the day by which it had probably begun, not the one that happens to fit best.
        likelihood = np.exp((unexplained.min() - unexplained) / (2 * self._variance)).reshape(grown.shape[1:])
        begun = np.cumsum(likelihood.sum(axis=1)) / likelihood.sum()
        start = np.searchsorted(begun, _PROBABLY)
        end = likelihood[start].argmax()
        return [Change(int(starts[start]), int(ends[end]), bend)]

    def trend(self, changes: list[Change]) -> Trend:
        shapes = self._shapes(changes)
        sizes = np.linalg.lstsq(self._whitened(shapes), self._values)[0].astype(np.float64)
        return Trend(changes, sizes[1:], shapes @ sizes)

    def _whitened(self, values: Floats) -> Floats:
        """With the carry-over taken out, noise that comes in spells looks like any other."""
        white: Floats = values * np.sqrt(1 - self._carry**2)
        white[1:] = values[1:] - self._carry * values[:-1]
        return white

    def _shapes(self, changes: list[Change]) -> Floats:
        shapes = [np.ones(len(self._days))]
        for before, after, bend in changes:
            grown = np.interp(self._days, self._days[[before, after]], (0, 1))
            shapes.append(np.log1p(bend * grown) / np.log1p(bend) if bend else grown)
        return np.column_stack(shapes)

    def _left_by(self, changes: list[Change]) -> tuple[Floats, Floats]:
        """An orthonormal basis of what these changes can explain, and the values that they leave."""
        basis = np.linalg.qr(self._whitened(self._shapes(changes)))[0].astype(np.float64)
        return basis, self._values - basis @ (basis.T @ self._values)

    def _best_step(self, basis: Floats, rest: Floats, others: list[Change]) -> tuple[float, Change]:
        # A whitened step is 1 on its first run and 1 - carry on each later one.
        both, kept = np.column_stack([rest, basis]), 1 - self._carry
        along = kept * np.cumsum(both[::-1], axis=0)[::-1] + self._carry * both
        length = 1 + kept**2 * np.arange(len(rest))[::-1] - (along[:, 1:] ** 2).sum(axis=1)
        gains = along[:, 0] ** 2 / np.maximum(length, 1e-6)
        for edge in (0, len(rest), *(other.after for other in others if other.is_step)):
            gains[max(edge - MIN_RUNS + 1, 0) : edge + MIN_RUNS] = 0
        first = int(gains.argmax())
        return float(gains.max()) / self._variance, Change(first - 1, first)

    def _best_ramp(self, basis: Floats, rest: Floats, knots: Ints) -> tuple[float, Change]:
        # A ramp is the difference of two hinges, so one product gives every pair of knots.
        at = self._days[knots]
        hinges = self._whitened(np.maximum(self._days[:, None] - at, 0))
        hinges -= basis @ (basis.T @ hinges)
        products, along = hinges.T @ hinges, rest @ hinges
        length = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
        long_enough = (at - at[:, None] >= MIN_RAMP_DAYS) & (knots - knots[:, None] >= MIN_RUNS)
        gains = np.subtract.outer(along, along) ** 2 / np.maximum(length, 1e-3) * long_enough
        start, end = np.unravel_index(gains.argmax(), gains.shape)
        return float(gains.max()) / self._variance, Change(int(knots[start]), int(knots[end]))
