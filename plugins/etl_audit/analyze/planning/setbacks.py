"""Lasting slowdowns that are no trend: steps, and creeps that ended. Where they were many, more will come."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.planning.growth import Growth
from etl_audit.analyze.planning.model import Model, on_most_nights
from etl_audit.analyze.planning.parts import Case, Part
from etl_audit.analyze.stats.causes import MATTERS_SEC
from etl_audit.analyze.stats.grid import Floats

_HABIT = 3
_LEAST_SEC = MATTERS_SEC / 2


class Setbacks(NamedTuple):
    """How many were ``seen``, how many to expect a day, and what each adds to the batch."""

    seen: int = 0
    daily: float = 0.0
    delay_sec: float = 0.0

    @property
    def monthly_sec(self) -> float:
        return self.daily * self.delay_sec * words.MONTH_DAYS

    def drawn(self, days_ahead: Floats) -> Floats:
        """What they have added by then, in one possible future each."""
        return np.asarray(np.random.default_rng(0).poisson(self.daily * days_ahead) * self.delay_sec)


def find_setbacks(model: Model, growth: Growth, history_days: int) -> Setbacks:
    delays = [_delay(model, shares) for shares in _slowdowns(model, growth)]
    if len(delays) < _HABIT:
        return Setbacks()
    # One less than were seen, since a run of bad luck is what made them count.
    return Setbacks(len(delays), (len(delays) - 1) / history_days, float(np.mean(delays)))


def _slowdowns(model: Model, growth: Growth) -> Iterator[dict[Part, float]]:
    """Of each, the share of today's time that it brought. Steps of one week are one; those that were undone, none."""
    rises = 1 - 1 / growth.steps.clip(1)
    left = 1 - 1 / growth.steps.prod(axis=1).clip(1)
    rises *= (left / rises.sum(axis=1).clip(1e-9)).clip(max=1)[:, None]
    for shares in rises.T:
        if shares @ growth.now >= _LEAST_SEC:
            yield {model.work[row]: shares[row] for row in np.flatnonzero(shares).tolist()}
    for row in np.flatnonzero(growth.ended >= _LEAST_SEC).tolist():
        yield {model.work[row]: growth.ended[row] / growth.now[row]}


def _delay(model: Model, shares: dict[Part, float]) -> float:
    """Between what undoing it would gain, and what it would cost to happen again. Other lanes hide part of the first."""
    undone, again = (
        model.saved(Case({part: part.real * (1 + sign * share) for part, share in shares.items()}))
        for sign in (-1, 1)
    )
    return float(on_most_nights((undone - again) / 2))
