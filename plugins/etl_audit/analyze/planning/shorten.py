"""What shorter work would gain at the batch's end."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.planning.model import Model, on_most_nights
from etl_audit.analyze.planning.parts import Case, Part

MOST_CANDIDATES = 20
# Bounds the memory and time of one replay.
_CASES_AT_ONCE = 200
# A plan cuts work to the first of these shares of its time that is enough.
_HALF = 0.5
_DEPTHS = (_HALF, 0.25, 0.1)
_FEW, _NEARLY_ALL = 25, 0.95
_LONGEST_TRIED, _EASED_BY = 100, 0.05


class Candidate(NamedTuple):
    part: Part
    critical_share: float
    max_saving_sec: float


class Plan(NamedTuple):
    """Each of ``work`` takes ``share`` of its time."""

    work: list[Part]
    share: float
    saving_sec: float


def saving(model: Model, shares: Mapping[Part, float]) -> float:
    return float(
        on_most_nights(model.saved(Case({part: part.real * share for part, share in shares.items()})))
    )


def candidates(model: Model) -> list[Candidate]:
    """By what the batch gains if that work takes no time. None gains more than it lasts, so the short are not tried."""
    left, gains = _longest_first(model), dict[Part, float]()
    best: list[Part] = []
    while left and (len(best) < MOST_CANDIDATES or left[0].real.mean() > gains[best[-1]]):
        some, left = left[:_CASES_AT_ONCE], left[_CASES_AT_ONCE:]
        nights = model.root.as_it_was - model.one_by_one({part: part.real * 0 for part in some})
        gains |= zip(some, on_most_nights(nights).round(1).tolist(), strict=True)
        best = sorted((part for part in gains if gains[part] >= 1), key=lambda part: -gains[part])[
            :MOST_CANDIDATES
        ]
    shares = model.critical_shares(best).tolist()
    return [Candidate(part, share, gains[part]) for part, share in zip(best, shares, strict=True)]


def plan_to_save(model: Model, seconds: float, ranked: Sequence[Candidate]) -> Plan:
    """The mildest cut of a few pieces of work that is enough, else of many. Failing that, nearly all that can be had."""
    work = _longest_first(model)
    pool = _worth_trying(model, ranked)
    limits = {share: _plan(model, work, share).saving_sec for share in _DEPTHS}
    depths = [share for share, limit in limits.items() if limit >= seconds]
    if not depths:
        return _in_bulk(model, work, _DEPTHS[-1], limits[_DEPTHS[-1]] * _NEARLY_ALL)
    most = sum(part.real.mean() for part in work[:_FEW])
    plans = (_greedy(model, pool, share, seconds) for share in depths if most * (1 - share) >= seconds)
    plan = next((each for each in plans if each.saving_sec >= seconds), None)
    plan = _without_the_needless(model, plan, seconds) if plan else _in_bulk(model, work, depths[0], seconds)
    while (milder := _plan(model, plan.work, round(plan.share + _EASED_BY, 2))).saving_sec >= seconds:
        plan = milder
    return plan


def best_three(model: Model, ranked: Sequence[Candidate]) -> Plan:
    """To halve together. The first three candidates often share a lane, and then gain little more than one."""
    pool = _worth_trying(model, ranked)
    plans = _greedy(model, pool, _HALF, np.inf, most=3), _plan(model, _longest_first(model)[:3], _HALF)
    best = max(plans, key=lambda plan: plan.saving_sec)
    return _without_the_needless(model, best, best.saving_sec - 1)


def _worth_trying(model: Model, ranked: Sequence[Candidate]) -> list[Part]:
    return list(dict.fromkeys([*(each.part for each in ranked), *_longest_first(model)[:_LONGEST_TRIED]]))


def _in_bulk(model: Model, work: list[Part], share: float, seconds: float) -> Plan:
    """Takes what decides the end, longest first, until that is enough. Other lanes follow as they take over."""
    plan = Plan([], share, 0.0)
    while plan.saving_sec < seconds:
        cut = {part: part.real * share for part in plan.work}
        left, critical = [part for part in work if part not in cut], list[Part]()
        for first in range(0, len(left), _CASES_AT_ONCE):
            some = left[first : first + _CASES_AT_ONCE]
            if critical := list(compress(some, model.critical_shares(some, cut) > 0)):
                break
        order = critical or left
        enough = np.cumsum([part.real.mean() * (1 - share) for part in order]) >= seconds - plan.saving_sec
        plan = _plan(model, [*plan.work, *order[: int((~enough).sum()) + 1]], share)
    return plan


def _plan(model: Model, work: list[Part], share: float) -> Plan:
    return Plan(work, share, saving(model, dict.fromkeys(work, share)))


def _longest_first(model: Model) -> list[Part]:
    return sorted(model.work, key=lambda part: -part.real.mean())


def _greedy(model: Model, pool: list[Part], share: float, seconds: float, most: int = _FEW) -> Plan:
    plan = Plan([], share, 0.0)
    while plan.saving_sec < seconds and len(plan.work) < min(most, len(pool)):
        cut = {part: part.real * share for part in plan.work}
        left = [part for part in pool if part not in cut]
        savings = on_most_nights(
            model.root.as_it_was - model.one_by_one({p: p.real * share for p in left}, cut)
        )
        gains = savings - plan.saving_sec
        # Where lanes are level, work gains nothing until the other lane's is cut too. So its length counts a little.
        promise = model.critical_shares(left, cut) * [part.real.mean() * (1 - share) for part in left]
        best = int(np.argmax(gains + promise / 4))
        plan = Plan([*plan.work, left[best]], share, float(savings[best]))
    return plan


def _without_the_needless(model: Model, plan: Plan, seconds: float) -> Plan:
    while len(plan.work) > 1:
        cut = {part: part.real * plan.share for part in plan.work}
        savings = on_most_nights(model.root.as_it_was - model.one_by_one({p: p.real for p in plan.work}, cut))
        if savings.max() < seconds:
            break
        needless = plan.work[int(savings.argmax())]
        plan = Plan([part for part in plan.work if part is not needless], plan.share, float(savings.max()))
    return plan
