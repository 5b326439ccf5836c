"""What is read from times alone: who waits for whom, and how work grows."""

import numpy as np
import pytest

from etl_audit.analyze.planning import lanes
from etl_audit.analyze.planning.growth import fit_growth
from support.nights import noisy

DAYS = np.arange(280)


def waits(*runs, around=None):
    """Each run is its seconds, and the places of those that it really waits for."""
    starts, ends = np.zeros((2, len(runs), 28))
    for place, (seconds, after) in enumerate(runs):
        starts[place] = ends[list(after)].max(axis=0, initial=0)
        ends[place] = starts[place] + noisy(seconds, 28, seed=place)
    assert not lanes.is_queue(starts, ends, are_items=False)
    return [
        sorted(each)
        for each in lanes.forerunners(starts, ends, around or [set()] * len(runs), [False] * len(runs))
    ]


def test_the_next_stage_waits_for_a_lane_that_is_always_early():
    assert waits((300, ()), (900, ()), (600, (0, 1))) == [[], [], [0, 1]]


def test_lanes_that_never_join_do_not_wait_for_each_other():
    assert waits((100, ()), (900, ()), (200, (0,)), (600, (1,))) == [[], [], [0], [1]]
    assert waits((300, ()), (900, ()), (600, (1,)), around=[set(), {1}, {1}]) == [[], [], [1]]


def test_a_start_by_the_clock_is_told_from_a_wait():
    before = noisy(1000, 28)
    assert lanes.starts_by_clock(np.full(28, 1800.0), 1800 - before)
    assert not lanes.starts_by_clock(before + 800, np.full(28, 800.0))


def test_only_the_last_slope_goes_on():
    shapes = {
        "flat": (np.full(280, 600), 600),
        "growing": (600 + DAYS, 1060),
        "a step": (np.where(DAYS < 200, 600, 1200), 1200),
        "a step last week": (np.where(DAYS < 273, 600, 1200), 1200),
        "growing, then halved": ((600 + DAYS) * np.where(DAYS < 250, 1, 0.5), 530),
        "growing of late": (600 + 4 * (DAYS - 180).clip(0), 1720),
        "growing for eight weeks": (600 + 10 * (DAYS - 223).clip(0), 1720),
        "growth that ended": (600 + 6 * (DAYS - 60).clip(0, 90), 1140),
        "new": (np.where(DAYS < 270, np.nan, 600), 600),
        "weekly": (np.where(DAYS % 7, np.nan, 600), 600),
        "no time": (np.zeros(280), 0),
    }
    seconds = np.array([noisy(shape, 280, seed=seed) for seed, (shape, _) in enumerate(shapes.values())])
    found = dict(zip(shapes, fit_growth(DAYS, seconds).after(np.array([180.0]))[:, 0], strict=True))
    assert found == pytest.approx({name: later for name, (_, later) in shapes.items()}, rel=0.06, abs=0.1)
