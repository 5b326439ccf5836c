"""Plays the parts of one run again. ``why``, the expected end, ``tune`` and ``forecast`` differ only in the durations.

A time is a number, or an array that plays many nights and cases at once.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from etl_audit.analyze.stats.grid import Floats, Ints

Time = Any


class Turn(NamedTuple):
    """It starts ``gap`` after those that it ``waits_for`` have ended and, if it is queued, a worker is free."""

    place: int
    waits_for: Sequence[int] = ()
    gap: Time = 0.0
    is_queued: bool = False


def replay(
    turns: Iterable[Turn], start: Time, finish: Callable[[int, Time], Time], workers: int = 0
) -> dict[int, Time]:
    """The end of each turn, by its place. ``finish`` gives that from the place and the start.

    The turns come in an order in which they can start. A place that has not had its turn holds nothing up.
    """
    ends: dict[int, Time] = {}
    busy_until = [start] * workers  # the latest ends so far, rising
    for place, waits_for, gap, is_queued in turns:
        awaited = [ends[other] for other in waits_for if other in ends]
        awaited += busy_until[:1] if is_queued else []
        ends[place] = end = finish(place, (latest(awaited) if awaited else start) + gap)
        if workers:
            busy_until[0] = np.maximum(busy_until[0], end)
        for low in range(workers - 1):
            pair = busy_until[low : low + 2]
            busy_until[low : low + 2] = np.minimum(*pair), np.maximum(*pair)
    return ends


def latest(times: Iterable[Time]) -> Time:
    return reduce(np.maximum, times)


def most_at_once(starts: Floats, ends: Floats) -> Ints:
    """Along the first axis, ignoring NaN. One second of each run is left out, as logs round."""
    moments = np.concatenate([np.maximum(ends - 1, starts), starts])
    steps = np.where(
        np.isnan(moments), 0, np.repeat([-1, 1], len(starts)).reshape(-1, *[1] * (starts.ndim - 1))
    )
    under_way = np.take_along_axis(steps, np.argsort(moments, axis=0, kind="stable"), axis=0).cumsum(axis=0)
    return np.asarray(under_way.max(axis=0, initial=1))
