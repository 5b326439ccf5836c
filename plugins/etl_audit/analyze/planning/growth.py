"""The level and growth of thousands of series at once, from their weekly medians.

Each is a straight line in seconds that may step or bend. A step is no growth, and only the last slope goes on.
A series that has grown by a steady percentage for half a year goes on so.
"""

from typing import NamedTuple

import numpy as np

from etl_audit.analyze.stats.grid import Flags, Floats, Ints, median, spread
from etl_audit.analyze.stats.trend import MIN_NOISE

FEWEST_WEEKS = 4
_MOST_CHANGES = 4
# What a change must explain, and a bend more than a step, in variances of the noise.
_WORTH, _BEND_PRICE = 25.0, 4.0
# Most creeps end, so a second bend needs less proof.
_NEXT_BEND_CREDIT = 18.0
# By how much a curve must beat a straight line, and what it may lack against each change that it makes needless.
_CURVE_WORTH, _CHANGE_PRICE = 12.0, 6.0
_COMPOUNDS_FOR_DAYS = 365
# A young slope is often a few steps, or a creep that will end. At this age it is carried on for as long again.
# At twice this age, for four times as long as that.
_YOUNG_DAYS = 56
_STANDARD_ERRORS = 3.0


class Growth(NamedTuple):
    """A row per series. ``past`` is its level on each night, and ``steps`` the factor of its step in each week.

    ``ended`` is the seconds that it gained by a creep which has stopped. ``rate`` is 0 unless its growth compounds.
    ``reach`` is for how many days its slope goes on.
    """

    past: Floats
    now: Floats
    daily: Floats
    since_day: Ints
    steps: Floats
    ended: Floats
    rate: Floats
    reach: Floats

    def after(self, days: Floats) -> Floats:
        """Nothing shrinks for ever, nor compounds."""
        rise = self.daily[:, None] * np.minimum(days, self.reach[:, None])
        later = np.maximum(self.now[:, None] + rise, self.now[:, None] / 2)
        rows, curved = np.flatnonzero(self.rate), days.clip(max=_COMPOUNDS_FOR_DAYS)
        rate = self.rate[rows, None]
        later[rows] = self.now[rows, None] * np.exp(rate * curved) * (1 + rate * (days - curved))
        return np.asarray(later)


def fit_growth(days: Ints, seconds: Floats) -> Growth:
    """``days`` rise, and ``seconds`` has a column for each, with NaN where a series did not run."""
    weeks = int(days[-1] - days[0]) // 7 + 1
    column = days - days[-1] + weeks * 7 - 1
    grid = np.full((len(seconds), weeks, 7), np.nan)
    grid[:, column // 7, column % 7] = seconds
    values, counts = median(grid), (~np.isnan(grid)).sum(axis=2)
    # A part of a week lacks some weekdays, and one bad night can sway it.
    values[counts < median(np.where(counts > 0, counts, np.nan))[:, None] / 2] = np.nan
    noise = _noise(grid, values, counts)
    weights = np.nan_to_num(1 / (noise[:, None] * (values + 1)))
    line = _Line(np.nan_to_num(values), weights)
    line.find_changes()
    curves, curve, weekly_rate = line.compound_growth()
    steps = line.take_out_steps()
    level, slope, error = line.last_stretch()
    now, first = level[:, -1].clip(0), np.argmax(weights > 0, axis=1)
    ended = (now - level[np.arange(len(level)), first] - slope.clip(0) * (weeks - 1 - first)).clip(0, now)
    is_known = (weights > 0).sum(axis=1) >= FEWEST_WEEKS
    share = np.where(is_known, slope / (now + 1), np.nan)
    slope = _beyond_noise(share, error / (now + 1), now, values) * (now + 1)
    now = np.where(is_known, now, np.nan_to_num(median(line.known_values)))
    level = np.where(is_known[:, None], level, now[:, None]) / _later(steps)
    level[curves], now[curves], slope[curves] = curve, curve[:, -1], curve[:, -1] * weekly_rate
    steps[curves], ended[curves] = 1, 0
    rate = np.zeros(len(now))
    rate[curves] = weekly_rate / 7
    past = _nearest_level(level.clip(0), steps, column // 7, seconds)
    since = days[-1] - 7 * (weeks - line.last_bend) + 1
    has_quickened = line.bends_upwards() & (slope > 0)
    reach = np.where(has_quickened, (days[-1] - since + 1) ** 2 / _YOUNG_DAYS, np.inf)
    # A week's median stands for its middle.
    return Growth(
        past,
        (now + slope * 3 / 7).clip(0),
        slope / 7,
        since.clip(days[0]),
        steps,
        ended * is_known,
        rate,
        reach,
    )


def _noise(grid: Floats, values: Floats, counts: Ints) -> Floats:
    """Of a week's median, as a share: by how nights differ from a week before, or weeks from each other, if more."""
    if values.shape[1] < 3:
        return np.ones(len(values))
    nights = np.diff(np.log1p(grid[:, -14:]), axis=1).reshape(len(grid), -1)
    by_nights = (
        spread(nights - median(nights)[:, None]) / np.sqrt(2) * 1.25 / np.sqrt(counts.max(axis=1).clip(1))
    )
    by_weeks = spread(np.diff(np.log1p(values), 2)) / np.sqrt(6)
    rounding = 0.3 / (median(values) + 1)
    return np.asarray(np.fmax.reduce([by_nights, by_weeks, rounding, np.full(len(values), MIN_NOISE / 2)]))


def _later(steps: Floats) -> Floats:
    """The product of all steps after each week."""
    return np.asarray(np.cumprod(steps[:, ::-1], axis=1)[:, ::-1] / steps)


def _nearest_level(level: Floats, steps: Floats, week: Ints, seconds: Floats) -> Floats:
    """Within a week of a step, a night belongs to the side that it is closer to."""
    past = level[:, week]
    for other in (level[:, week] / steps[:, week], level[:, week] * np.roll(steps, -1, axis=1)[:, week]):
        past = np.where(np.abs(other - seconds) < np.abs(past - seconds), other, past)
    return past


def _beyond_noise(slopes: Floats, errors: Floats, sizes: Floats, values: Floats) -> Floats:
    """Draws each doubtful slope towards that of all work together, which is 0 unless it is clear. All are shares."""
    known = ~np.isnan(slopes) & (sizes > 0)
    if not known.any():
        return np.zeros(len(slopes))
    weights = (sizes / errors)[known] / (sizes / errors)[known].sum()
    order = np.argsort(slopes[known])
    common = slopes[known][order[np.searchsorted(weights[order].cumsum(), 0.5)]]
    # Work on one server is slow on the same nights, so it is the noise of the sum that counts.
    together = np.log1p(np.nansum(values[known], axis=0))
    weeks = len(together)
    shared_error = 1.25 * spread(np.diff(together, 2)) / np.sqrt(6) * np.sqrt(12 / (weeks**3 - weeks))
    if abs(common) < _STANDARD_ERRORS * max(
        float(shared_error), float(np.sqrt(weights**2 @ errors[known] ** 2))
    ):
        common = 0.0
    apart = np.nan_to_num(slopes - common)
    is_clear = np.abs(apart) > _STANDARD_ERRORS * errors
    variance = max(
        float(weights @ (np.minimum(apart**2, (_STANDARD_ERRORS * errors) ** 2) - 2 * errors**2)[known]), 0
    )
    kept = np.where(is_clear, 1, variance / (variance + errors**2))
    return np.where(known, common + apart * kept, 0)


class _Line:
    """Weighted least squares for all rows at once. A change is a number: a step at that week, or past those a bend."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self._values, self._weights = values, weights
        self._weeks = weeks = values.shape[1]
        since = np.arange(weeks) - np.arange(weeks)[:, None]
        # The first is a constant, which as a change means none.
        self._shapes = np.concatenate([since >= 0, since.clip(0)]).astype(float)
        self._changes = np.zeros((len(values), _MOST_CHANGES), np.int64)

    @property
    def known_values(self) -> Floats:
        return np.where(self._weights > 0, self._values, np.nan)

    @property
    def last_bend(self) -> Ints:
        return np.asarray((self._changes - self._weeks).max(axis=1).clip(0))

    def find_changes(self) -> None:
        rows = np.arange(len(self._values))
        for count in range(_MOST_CHANGES):
            self._place(rows, count)
            rows = rows[self._changes[rows, count] > 0]
            # The earlier ones were placed without knowing of this one.
            for number in [*range(count + 1)] * 2 if count else ():
                self._place(rows, number)

    def compound_growth(self) -> tuple[Ints, Floats, Floats]:
        """The rows that a steady percentage explains as well as their changes do, with their levels and weekly rates."""
        shapes, sizes, _ = self._fit(slice(None))
        by_line = (((self._values - np.einsum("skw,sk->sw", shapes, sizes)) * self._weights) ** 2).sum(axis=1)
        shares = (self._weights > 0) / (self._weights > 0).sum(axis=1, keepdims=True).clip(1)
        logs, week = np.log1p(self._values), np.arange(self._weeks)
        week = week - (shares @ week)[:, None]
        rate = (shares * week * logs).sum(axis=1) / (shares * week**2).sum(axis=1).clip(1e-9)
        curve = np.expm1(((shares * logs).sum(axis=1, keepdims=True) + rate[:, None] * week).clip(0, 20))
        by_curve = (((self._values - curve) * self._weights) ** 2).sum(axis=1)
        changes = (self._changes > 0).sum(axis=1)
        allowed = np.where(changes > 0, changes * _CHANGE_PRICE, -_CURVE_WORTH)
        is_long = (self._weights > 0).sum(axis=1) >= 6 * FEWEST_WEEKS
        rows = np.flatnonzero(is_long & (curve[:, -1] > 1.5 * curve[:, 0]) & (by_curve < by_line + allowed))
        self._changes[rows] = 0
        return rows, curve[rows], rate[rows]

    def take_out_steps(self) -> Floats:
        """Scales the weeks before each step to the level after it, so that work which was halved grows half as fast."""
        shapes, sizes, _ = self._fit(slice(None))
        level, steps = np.einsum("skw,sk->sw", shapes, sizes), np.ones(self._values.shape)
        for number, weeks in enumerate(self._changes.T):
            rows = np.flatnonzero((weeks > 0) & (weeks < self._weeks))
            after = level[rows, weeks[rows]]
            steps[rows, weeks[rows]] = (after.clip(0) + 1) / ((after - sizes[rows, 2 + number]).clip(0) + 1)
        self._values, self._weights = (self._values + 1) * _later(steps) - 1, self._weights / _later(steps)
        return steps

    def last_stretch(self) -> tuple[Floats, Floats, Floats]:
        """The level of each week, and the last slope with its standard error."""
        shapes, sizes, covariance = self._fit(slice(None))
        rise = shapes[..., -1] - shapes[..., max(self._weeks - 2, 0)]
        rise[:, 2:] *= self._changes >= self._weeks
        error = np.sqrt(np.einsum("sk,skl,sl->s", rise, covariance, rise).clip(1e-12))
        return np.einsum("skw,sk->sw", shapes, sizes), (rise * sizes).sum(axis=1), error

    def bends_upwards(self) -> Flags:
        """Whether the last bend made it steeper."""
        _, sizes, _ = self._fit(slice(None))
        last = sizes[np.arange(len(sizes)), 2 + self._changes.argmax(axis=1)]
        return np.asarray((self.last_bend > 0) & (last > 0))

    def _fit(self, rows: Ints | slice) -> tuple[Floats, Floats, Floats]:
        changes, weights = self._changes[rows], self._weights[rows]
        shapes = self._shapes[np.column_stack([np.tile([0, self._weeks], (len(changes), 1)), changes])]
        shapes[:, 2:] *= (changes > 0)[..., None]
        weighted = shapes * weights[:, None]
        products = weighted @ weighted.transpose(0, 2, 1)
        # A trace of ridge keeps unused and empty shapes from making it singular.
        ridge = np.diagonal(products, axis1=1, axis2=2) * 1e-9 + 1e-18
        covariance = np.linalg.inv(products + ridge[..., None] * np.eye(shapes.shape[1]))
        sizes = covariance @ (weighted @ (self._values[rows] * weights)[..., None])
        return shapes, sizes[..., 0], covariance

    def _place(self, rows: Ints, number: int) -> None:
        """Sets one change of these rows to that which explains most of what the others leave, or to none."""
        self._changes[rows, number] = 0
        shapes, sizes, covariance = self._fit(rows)
        squares = self._weights[rows] ** 2
        rest = self._values[rows] - np.einsum("skw,sk->sw", shapes, sizes)
        shared, whole = (shapes * squares[:, None]) @ self._shapes.T, squares @ self._shapes.T**2
        length = whole - (shared * (covariance @ shared)).sum(axis=1)
        gains = ((rest * squares) @ self._shapes.T) ** 2 / np.maximum(length, whole * 1e-6 + 1e-18)
        has_bend = (self._changes[rows] > self._weeks).any(axis=1, keepdims=True)
        gains[:, self._weeks :] -= _BEND_PRICE
        worth = np.full(gains.shape, _WORTH)
        worth[:, self._weeks :] -= _NEXT_BEND_CREDIT * has_bend
        gains[gains <= worth] = 0
        gains[~self._is_allowed(rows)] = 0
        self._changes[rows, number] = gains.argmax(axis=1)

    def _is_allowed(self, rows: Ints) -> Flags:
        """A slope needs some weeks on either side of its bend, and from the next bend."""
        is_known = self._weights[rows] > 0
        before = is_known.cumsum(axis=1) - is_known
        from_then = is_known.sum(axis=1, keepdims=True) - before
        bends = self._changes[rows, :, None] - self._weeks
        is_apart = ((bends <= 0) | (np.abs(bends - np.arange(self._weeks)) >= FEWEST_WEEKS)).all(axis=1)
        may_bend = (before >= FEWEST_WEEKS - 1) & (from_then > FEWEST_WEEKS) & is_apart
        return np.concatenate([is_known & (before > 0), may_bend], axis=1)
