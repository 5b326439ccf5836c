"""Decides what became of an open finding that the analysis no longer finds, or finds to be over."""

from collections.abc import Sequence

import numpy as np

from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import SLOWDOWNS, Finding
from etl_audit.analyze.life_cycle.matching import is_same_work
from etl_audit.analyze.runs import Level
from etl_audit.analyze.stats.grid import datekey_of, day_of, median

# A week of runs has each weekday once.
_WEEK = 7
_SAME_START_DAYS = 28
# A forecast comes and goes with a few nights.
_TREND_HOLDS_DAYS = 14


def unseen(evidence: Evidence, old: Finding, lasting: Sequence[Finding]) -> Finding:
    """A change near a threshold is found on some nights only, so it is the runs that must end it."""
    if old.Kind in SLOWDOWNS:
        return by_its_runs(evidence, old, lasting)
    if old.Kind in ("volume", "dropped", "faster", "shrank", "stalled"):
        return old.ended("lapsed")
    nights, first = evidence.nights_of(old.SeriesKey), day_of(old.Datekey)
    own = nights.of_series(old.SeriesKey)
    if not len(own):
        return old.ended("lapsed")
    if old.is_trend:
        if nights.day[own[-1]] <= day_of(old.LastDatekey) + _TREND_HOLDS_DAYS:
            return old
        has_come_true = (nights.end[own[-_WEEK:]] > nights.deadline[own[-_WEEK:]]).any()
        return old.ended("lapsed" if has_come_true else "recovered")
    since = own[nights.day[own] >= first]
    if old.Kind == "stuck" and (place := nights.place_of(old.PhaseBatchKey)) is not None:
        since = own[own >= place]
    is_back = len(since) > 0 if old.Kind == "missing" else nights.succeeded[since].any()
    return old.ended("recovered") if is_back else old


def _takes_over(later: Finding, old: Finding) -> bool:
    """A step's first nights are a spike, and a fast creep's a step. Growth that began long before is neither."""
    is_longer = old.Kind == "spike" or (old.Kind, later.Kind) == ("step", "creep")
    began_with_it = day_of(old.Datekey) - _SAME_START_DAYS <= day_of(later.Datekey) <= day_of(old.LastDatekey)
    return is_longer and began_with_it and is_same_work(old, later)


def by_its_runs(evidence: Evidence, old: Finding, lasting: Sequence[Finding]) -> Finding:
    """A spike that later runs have not undone has become the usual, which is no recovery."""
    is_spike = old.Kind == "spike"
    if any(_takes_over(each, old) for each in lasting):
        return old.ended("lapsed")
    for history in map(evidence.history, Level):
        own = history.entries_of(old.SeriesKey)
        if len(own := own[history.clean[own]]):
            days = np.unique(history.day[own])
            latest = own[-1:] if is_spike else own[history.day[own] >= days[-_WEEK:][0]]
            if median(history.seconds[latest]) ** 2 < (old.BaselineSec or 0) * (old.ObservedSec or 0):
                return old.ended("recovered")
            if is_spike:
                return old.ended("lapsed") if old.is_resolved or days[-1] > day_of(old.LastDatekey) else old
            return old._replace(LastDatekey=datekey_of(days[-1]))
    return old.ended("lapsed")
