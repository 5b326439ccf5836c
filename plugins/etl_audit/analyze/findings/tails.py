"""Durations have heavy tails. Among hundreds of tasks, some run is slow on most nights."""

from collections import defaultdict

import numpy as np

from etl_audit.analyze.findings.incidents import Incident
from etl_audit.analyze.stats.history import History
from etl_audit.analyze.stats.nights import Nights

# A spike is held against the nights up to so many days before and after it.
TAIL_DAYS = 60
# It is usual if its batch has one much like it on this share of those nights, and on a few at least.
_SHARE, _FEW = 0.08, 4
# Much like it: these shares of its ratio, and of its extra time.
_LIKE_RATIO, _LIKE_EXTRA = 0.85, 0.5
# A site's tail reaches this far. It has one if so many of its runs of a minute or more, and this share, lie in it.
_TAIL_RATIO, _TAIL_RUNS, _TAIL_SHARE = 3.3, 6, 0.005


def without_usual_spikes(incidents: list[Incident], nights: Nights) -> list[Incident]:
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
            if len(others) >= max(_FEW, _SHARE * around):
                usual.add(each)
    return [each for each in incidents if each not in usual]


def in_the_tail(incidents: list[Incident], packages: History) -> set[Incident]:
    """The spikes that chance explains, at a site where one run or another often takes up to three times as long."""
    modest = [each for each in incidents if _is_one_night(each) and _ratio(each) <= _TAIL_RATIO]
    spike_days = np.sort([each.slowdown.first_day for each in modest])
    run_days = np.sort(packages.day[packages.clean & (packages.baseline_seconds >= 60)])

    def around(days: np.ndarray, day: int) -> int:
        return int(np.searchsorted(days, day + TAIL_DAYS, "right") - np.searchsorted(days, day - TAIL_DAYS))

    def has_tail(day: int) -> bool:
        other_nights = around(spike_days, day) - np.count_nonzero(spike_days == day)
        return bool(other_nights >= max(_TAIL_RUNS, _TAIL_SHARE * around(run_days, day)))

    return {each for each in modest if has_tail(each.slowdown.first_day)}


def _is_one_night(incident: Incident) -> bool:
    return incident.slowdown.kind == "spike" and incident.slowdown.first_day == incident.slowdown.last_day


def _ratio(incident: Incident) -> float:
    return incident.slowdown.observed_sec / (incident.slowdown.baseline_sec + 1)
