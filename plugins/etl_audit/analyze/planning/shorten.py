"""What shorter work would gain at the batch's end."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.planning.model import Model, on_most_nights
from etl_audit.analyze.planning.parts import Case, Part

MOST_CANDIDATES = 20
# Bounds the memory and time of one replay.
_CASES_AT_ONCE = 200
# A plan cuts work to the first of these shares of its time that is enough.
_DEPTHS = (0.5, 0.25, 0.1)
MOST_IN_A_PLAN = 25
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
    """The mildest cut, of the fewest pieces of work, that is enough. Else the plan that comes closest."""
    pool = list(dict.fromkeys([*(each.part for each in ranked), *_longest_first(model)[:_LONGEST_TRIED]]))
    for share in _DEPTHS:
        if share == _DEPTHS[-1] or saving(model, dict.fromkeys(pool, share)) >= seconds:
            plan = _without_the_needless(model, _greedy(model, pool, share, seconds), seconds)
            if plan.saving_sec >= seconds:
                break
    while True:
        milder = _plan(model, plan.work, round(plan.share + _EASED_BY, 2))
        if milder.saving_sec < seconds:
            return plan
        plan = milder


def _plan(model: Model, work: list[Part], share: float) -> Plan:
    return Plan(work, share, saving(model, dict.fromkeys(work, share)))


def _longest_first(model: Model) -> list[Part]:
    return sorted(model.work, key=lambda part: -part.real.mean())


def _greedy(model: Model, pool: list[Part], share: float, seconds: float) -> Plan:
    plan = Plan([], share, 0.0)
    while plan.saving_sec < seconds and len(plan.work) < min(MOST_IN_A_PLAN, len(pool)):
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
    enough = seconds if plan.saving_sec >= seconds else plan.saving_sec * 0.99
    while len(plan.work) > 1:
        cut = {part: part.real * plan.share for part in plan.work}
        savings = on_most_nights(model.root.as_it_was - model.one_by_one({p: p.real for p in plan.work}, cut))
        if savings.max() < enough:
            break
        needless = plan.work[int(savings.argmax())]
        plan = Plan([part for part in plan.work if part is not needless], plan.share, float(savings.max()))
    return plan
