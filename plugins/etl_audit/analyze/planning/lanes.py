"""What the times of many nights say about runs that lie side by side: which share a queue, and which wait for which.

``starts`` and ``ends`` have a row per run, in the order of one night, and a column per night. NaN did not run.
"""

from collections.abc import Sequence, Set
from itertools import pairwise

import numpy as np

from etl_audit.analyze.stats.grid import Flags, Floats, Ints, median, spread
from etl_audit.analyze.tree.nodes import MOMENT_SEC, typical
from etl_audit.analyze.tree.order import OVERLAP_SEC
from etl_audit.analyze.tree.replay import most_at_once

# For what share of their work the workers of a queue can stand idle while it is not empty.
_IDLE_SHARE, _IDLE_SHARE_IN_FIXED_ORDER = 0.15, 0.03
# In a queue, at least this share of starts follow no run that always comes before them.
_BY_CHANCE = 0.15
_FEWEST_QUEUED = 3
LONG_WAIT_SEC = 60


def always_before(starts: Floats, ends: Floats) -> Flags:
    """Whether the run of each row was over, on every night, when the later one of each column began."""
    return np.triu(np.array([~(end > starts + OVERLAP_SEC).any(axis=1) for end in ends]), 1)


def stages(before: Flags) -> list[range]:
    """Splits the runs wherever all so far are over before any of the rest begins."""
    last_beside = len(before) - 1 - np.argmax(~before[:, ::-1], axis=1)
    cuts = np.flatnonzero(np.maximum.accumulate(last_beside) == np.arange(len(before))) + 1
    return [range(*pair) for pair in pairwise([0, *cuts.tolist()])]


def queue_gaps(starts: Floats, ends: Floats) -> tuple[Floats, Ints]:
    """If they are a queue: for how long a worker had been free when each began, and each night's workers."""
    workers, rank = most_at_once(starts, ends), np.argsort(np.argsort(starts, axis=0), axis=0)
    freed = np.take_along_axis(np.sort(ends, axis=0), (rank - workers).clip(0), axis=0)
    return np.nan_to_num(starts - np.where(rank < workers, np.fmin.reduce(starts), freed)), workers


def is_queue(starts: Floats, ends: Floats, are_items: bool) -> bool:
    """Each began when a worker was free. Lanes of equal length look the same, but each run has its own forerunner."""
    if len(starts) < _FEWEST_QUEUED:
        return False
    gaps, workers = queue_gaps(starts, ends)
    # A worker takes a moment for each, however short.
    idle = typical((gaps - MOMENT_SEC).clip(0).sum(axis=0) / np.nansum(ends - starts, axis=0).clip(1))
    if are_items and idle <= _IDLE_SHARE_IN_FIXED_ORDER:
        return True
    if idle > _IDLE_SHARE or typical(workers.astype(float)) >= len(starts):
        return False
    before, first = always_before(starts, ends), np.fmin.reduce(starts)
    ready = np.array([np.fmax.reduce([first, *ends[earlier]]) for earlier in before.T])
    return bool((starts - ready > gaps + MOMENT_SEC).sum() >= _BY_CHANCE * (~np.isnan(starts)).sum())


def is_constrained(starts: Floats, ends: Floats) -> bool:
    """A free queue has one order each night, or a random one. Runs that overtake only some others wait for the rest."""
    is_ever_later = np.array([(start > starts + LONG_WAIT_SEC).any(axis=1) for start in starts])
    pairs = len(starts) * (len(starts) - 1) / 2
    return bool(
        (is_ever_later & is_ever_later.T).any() and always_before(starts, ends).sum() > pairs * _BY_CHANCE
    )


def forerunners(
    starts: Floats, ends: Floats, around: Sequence[Set[int]], is_task: Sequence[bool]
) -> list[list[int]]:
    """By run, those that it waits for. Times count from the start of their owner. ``around`` has its containers."""
    before = always_before(starts, ends)
    waits: list[list[int]] = []
    is_followed = np.zeros(len(starts), bool)
    for place, start in enumerate(starts):
        others = np.flatnonzero(before[:, place])
        if len(others) > 1:
            shared = np.array([len(around[place] & around[other]) for other in others.tolist()])
            others = others[_directly_before(start, ends[others], shared, ~is_followed[others])]
        waits.append(others.tolist())
        is_followed[others] = True
    _join_short_lanes(waits, before, around, is_task)
    return waits


def _directly_before(start: Floats, ends: Floats, shared: Ints, is_free: Flags) -> list[int]:
    """The fewest that explain each night's start, so that a run in another lane does not count by coincidence."""
    gaps = start - ends
    shortest = np.fmin.reduce(gaps)
    usual = typical(shortest)
    explains = gaps <= usual + MOMENT_SEC + 3 * np.nan_to_num(spread(shortest - usual))
    nearness = -np.nan_to_num(median(gaps), nan=np.inf)
    found: list[int] = []
    while not found or explains.any():
        found.append(int(np.lexsort((nearness, is_free, shared, explains.sum(axis=1)))[-1]))
        explains &= ~explains[found[-1]]
    return found


def _join_short_lanes(
    waits: list[list[int]], before: Flags, around: Sequence[Set[int]], is_task: Sequence[bool]
) -> None:
    """No night shows what waits for a lane that always ends early. It is taken to be what looks like the next stage.

    That is a run which starts when all else is over, and leaves a container, is one of several, or makes its
    own lane longer than the short one.
    """
    depths: list[int] = []
    for earlier in waits:
        depths.append(1 + max((depths[other] for other in earlier), default=0))
    loose = set(range(len(waits))) - {other for earlier in waits for other in earlier}
    for stage in stages(before)[1:]:
        heads = [place for place in stage if max(waits[place], default=0) < stage.start]
        head, lanes = heads[0], [place for place in sorted(loose) if place < stage.start]
        for lane in lanes:
            last = waits[head][0]
            is_in_own_lane = bool(around[head] & around[last] - around[lane])
            is_next = around[last] - around[head] or len(heads) > 1 or is_task[head] != is_task[last]
            if not is_in_own_lane and (is_next or depths[head] > max(depths[other] for other in lanes)):
                loose.remove(lane)
                for place in heads:
                    waits[place].append(lane)


def starts_by_clock(start: Floats, gap: Floats) -> bool:
    """It waits for long, and its start is steadier than its wait."""
    return typical(gap) > LONG_WAIT_SEC and bool(
        spread(start - median(start)) < spread(gap - median(gap)) / 2
    )
