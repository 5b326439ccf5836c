"""Durations have heavy tails. Among hundreds of tasks, some run is slow on most nights."""

from collections import defaultdict

import numpy as np

from etl_audit.analyze.findings.incidents import Incident
from etl_audit.analyze.stats.grid import median, spread
from etl_audit.analyze.stats.nights import Nights

# A spike is held against the nights up to so many days before and after it.
TAIL_DAYS = 60
# It is usual if its batch has one much like it on this share of those nights, and on a few at least.
_SHARE, _FEW = 0.08, 4
# Much like it: these shares of its ratio, and of its extra time.
_LIKE_RATIO, _LIKE_EXTRA = 0.85, 0.5
_ENOUGH_NIGHTS, _DEVIATIONS = 14, 3.0


def without_usual_spikes(incidents: list[Incident], nights: Nights) -> list[Incident]:
    by_batch, usual = defaultdict(list), set()
    for each in incidents:
        if each.slowdown.kind == "spike" and each.top:
            by_batch[each.top.series].append(each)
    for series, spikes in by_batch.items():
        all_days = np.unique(nights.day[nights.of_series(series)])
        day = np.array([each.slowdown.full_day for each in spikes])
        extra = np.array([each.slowdown.extra_sec for each in spikes])
        ratio = np.array([each.slowdown.observed_sec / (each.slowdown.baseline_sec + 1) for each in spikes])
        for number, each in enumerate(spikes):
            is_like = (ratio >= ratio[number] * _LIKE_RATIO) & (extra >= extra[number] * _LIKE_EXTRA)
            others = np.unique(day[is_like & (np.abs(day - day[number]) <= TAIL_DAYS) & (day != day[number])])
            around = np.count_nonzero(np.abs(all_days - day[number]) <= TAIL_DAYS)
            if (
                len(others) >= max(_FEW, _SHARE * around)
                and each.slowdown.first_day == each.slowdown.last_day
            ):
                usual.add(each)
    return [each for each in incidents if each not in usual]


def is_unusual_night(incident: Incident, nights: Nights) -> bool:
    """Whether its batch was further over its baseline than that batch's own scatter explains."""
    place = nights.place_of(incident.run.top_key)
    if place is None or np.isnan(nights.seconds[place] - nights.baseline[place]):
        return True
    own = nights.of_series(nights.series[place])
    own = own[nights.clean[own] & (nights.day[own] < nights.day[place]) & ~np.isnan(nights.baseline[own])]
    own = own[nights.day[own] >= nights.day[place] - TAIL_DAYS]
    if len(own) < _ENOUGH_NIGHTS:
        return True
    excess = nights.seconds[own] - nights.baseline[own]
    middle = median(excess)
    return bool(
        nights.seconds[place] - nights.baseline[place] >= middle + _DEVIATIONS * spread(excess - middle)
    )
