"""Durations have heavy tails. Among hundreds of tasks, some run is slow on most nights."""

from collections import defaultdict

import numpy as np

from etl_audit.analyze.findings.incidents import Incident
from etl_audit.analyze.stats.causes import SLOW_RATIO
from etl_audit.analyze.stats.history import History
from etl_audit.analyze.stats.nights import Nights

# A spike is held against the nights up to so many days before and after it.
TAIL_DAYS = 60
# It is usual if its batch has one much like it on a few of those nights, and on a share that depends on the tail.
_FEW, _SHARE, _SHARE_WITH_TAIL = 4, 0.3, 0.08
# Much like it: these shares of its ratio, and of its extra time.
_LIKE_RATIO, _LIKE_EXTRA = 0.85, 0.5
# A site's tail reaches this far. It has one if so many of its runs of a minute or more, and this share, lie in it.
_TAIL_RATIO, _TAIL_RUNS, _TAIL_SHARE = 3.3, 6, 0.005
_PROVING_DAYS = 10


class Tail:
    """A site has one where one run or another often takes up to three times as long."""

    def __init__(self, incidents: list[Incident], packages: History) -> None:
        self._spike_days = np.array([each.slowdown.first_day for each in incidents if _is_modest(each)])
        self._run_days = np.sort(packages.day[packages.clean & (packages.baseline_seconds >= 60)])

    def explains(self, incident: Incident) -> bool:
        """One modest spike, or a few in a row, which can pass for a small step in its first days."""
        slowdown = incident.slowdown
        is_young_step = slowdown.kind == "step" and slowdown.last_day - slowdown.first_day < _PROVING_DAYS
        is_modest = _is_modest(incident) or (is_young_step and _ratio(incident) < SLOW_RATIO)
        return is_modest and self.shows_around(incident.slowdown.first_day)

    def shows_around(self, day: int) -> bool:
        spikes = np.count_nonzero((np.abs(self._spike_days - day) <= TAIL_DAYS) & (self._spike_days != day))
        first, last = np.searchsorted(self._run_days, [day - TAIL_DAYS, day + TAIL_DAYS + 1])
        return bool(spikes >= max(_TAIL_RUNS, _TAIL_SHARE * (last - first)))


def usual_spikes(incidents: list[Incident], nights: Nights, tail: Tail) -> set[Incident]:
    by_batch, usual = defaultdict(list), set()
    for each in incidents:
        if _is_one_night(each) and each.top:
            by_batch[each.top.series].append(each)
    for series, spikes in by_batch.items():
        all_days = np.unique(nights.day[nights.of_series(series)])
        day = np.array([each.slowdown.first_day for each in spikes])
        extra, ratio = np.array([(each.slowdown.extra_sec, _ratio(each)) for each in spikes]).T
        for number, each in enumerate(spikes):
            is_like = (ratio >= ratio[number] * _LIKE_RATIO) & (extra >= extra[number] * _LIKE_EXTRA)
            others = np.unique(day[is_like & (np.abs(day - day[number]) <= TAIL_DAYS) & (day != day[number])])
            around = np.count_nonzero(np.abs(all_days - day[number]) <= TAIL_DAYS)
            share = _SHARE_WITH_TAIL if tail.shows_around(day[number]) else _SHARE
            if len(others) >= max(_FEW, share * around):
                usual.add(each)
    return usual


def _is_modest(incident: Incident) -> bool:
    return _is_one_night(incident) and _ratio(incident) <= _TAIL_RATIO


def _is_one_night(incident: Incident) -> bool:
    return incident.slowdown.kind == "spike" and incident.slowdown.first_day == incident.slowdown.last_day


def _ratio(incident: Incident) -> float:
    return incident.slowdown.observed_sec / (incident.slowdown.baseline_sec + 1)
