"""Whether series changed from some nights to others, by robust regression of logarithms on rows and weekdays."""

from math import comb, erfc
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.stats.grid import Flags, Floats, Ints, median, spread
from etl_audit.analyze.stats.trend import MIN_NOISE

WEEK = 7
# What is believed before the nights are seen, as a mean and a standard deviation: time follows rows in part.
_BY_ROWS, _BY_WEEKDAY = (0.6, 0.4), (0.0, 0.3)
_OUTLIER = 3.5
# How often a night is far slower, or far faster, than usual for no lasting reason.
_SLOW_NIGHTS, _FAST_NIGHTS = 0.05, 0.02
# A holiday's few rows say nothing of how time follows rows on other nights.
_ODD_ROWS = np.log(3)
# A change came at the date if the weeks on either side of it show this share of its size.
_AT_DATE_SHARE = 0.4


class Difference(NamedTuple):
    """A value per series. ``size`` and its standard ``error`` are logarithms.

    ``by_noise`` is the chance that noise gives such a size, and ``by_spikes`` that so many nights are odd ones.
    """

    size: Floats
    error: Floats
    by_noise: Floats
    by_spikes: Floats
    is_at_date: Flags


def difference(days: Ints, is_after: Flags, seconds: Floats, rows: Floats | None = None) -> Difference:
    """A row per series and a column per night, with NaN where unknown. Each series ran before and after."""
    values = np.log1p(seconds)
    volume = np.log1p(rows) if rows is not None else np.full(values.shape, np.nan)
    is_known = ~np.isnan(values)
    for side in (is_after, ~is_after):
        is_odd = side & (np.abs(volume - median(volume[:, side])[:, None]) > _ODD_ROWS)
        is_known &= ~is_odd | ~(is_known & side & ~is_odd).any(axis=1, keepdims=True)
    volume = np.nan_to_num(volume - median(volume[:, ~is_after])[:, None])
    shared = np.column_stack([np.ones(len(days)), is_after, days[:, None] % 7 == np.arange(7)])
    terms = np.concatenate([np.broadcast_to(shared, (len(values), *shared.shape)), volume[..., None]], axis=2)
    means, deviations = np.array([(0, 1e3), (0, 1e3), *[_BY_WEEKDAY] * 7, _BY_ROWS]).T
    floor = np.maximum(MIN_NOISE, 0.5 / np.exp(median(values)))

    levels = np.where(is_after, median(values[:, is_after])[:, None], median(values[:, ~is_after])[:, None])
    values, rest = np.nan_to_num(values), np.where(is_known, values - levels, np.nan)
    noise = np.fmax(spread(rest), floor)
    # Outliers first count for less, and in the last rounds for nothing.
    for is_last in (False, False, False, False, True, True):
        far = np.abs(np.nan_to_num(rest, nan=np.inf)) / noise[:, None]
        weights = (far <= _OUTLIER).astype(float) if is_last else 1 / np.maximum(far, 1)
        weighted = terms.transpose(0, 2, 1) * weights[:, None] / noise[:, None, None] ** 2
        products = weighted @ terms
        covariance = np.linalg.inv(products + np.diag(deviations**-2))
        sizes = covariance @ (weighted @ values[..., None] + (means / deviations**2)[:, None])
        rest = np.where(is_known, values - (terms @ sizes)[..., 0], np.nan)
        count = np.where(is_last, weights.sum(axis=1), is_known.sum(axis=1))
        freedom = (count - np.einsum("skl,slk->s", covariance, products)).clip(1)
        used = noise
        noise = (
            np.sqrt(np.nansum(weights * rest**2, axis=1) / freedom)
            if is_last
            else spread(rest) * np.sqrt(count / freedom)
        )
        noise = np.fmax(noise, floor)

    size = sizes[:, 1, 0]
    error = (
        np.sqrt(covariance[:, 1, 1] * _spells(np.where(weights > 0, rest, np.nan) / noise[:, None]))
        * noise
        / used
    )
    # Student's t as a normal deviate. Leaving outliers out makes the noise less sure than its count says.
    freedom = (freedom * 0.7).clip(1)
    deviate = np.sqrt((freedom - 0.5) * np.log1p((size / error) ** 2 / freedom))
    by_noise = np.array([erfc(z / 2**0.5) for z in deviate])
    # How far each night lies from the earlier level, in the direction of the change.
    moved = (rest + size[:, None] * is_after) * np.sign(size)[:, None]
    before, after = moved[:, ~is_after], moved[:, is_after]
    agreeing, nights = (after > np.abs(size)[:, None] / 2).sum(axis=1), is_known[:, is_after].sum(axis=1)
    rates = np.where(size > 0, _SLOW_NIGHTS, _FAST_NIGHTS)
    by_spikes = np.fromiter(map(at_least, agreeing.tolist(), nights.tolist(), rates.tolist()), float)
    is_elsewhen = median(after[:, :WEEK]) - median(before[:, -WEEK:]) < np.abs(size) * _AT_DATE_SHARE
    return Difference(size, error, by_noise, by_spikes, ~is_elsewhen)


def _spells(rest: Floats) -> float:
    """By what factor noise that lasts for nights adds to the variance of a mean. One series has too few to tell."""
    pairs = rest[:, 1:] * rest[:, :-1]
    # The fit takes a little off what the residuals show.
    carry = float(np.clip(np.nansum(pairs) / max((~np.isnan(pairs)).sum(), 1) * 1.15 + 0.07, 0, 0.9))
    return (1 + carry) / (1 - carry)


def at_least(hits: int, tries: int, rate: float) -> float:
    """The chance of so many hits or more."""
    return sum(comb(tries, n) * rate**n * (1 - rate) ** (tries - n) for n in range(hits, tries + 1))
