"""Tells a run that waits for something outside the batch, such as a file, from one that works."""

import re
from collections.abc import Iterable

import numpy as np

from etl_audit.analyze.planning.lanes import LONG_WAIT_SEC
from etl_audit.analyze.stats.grid import Floats, median, spread

# Narrow, because LoadWaitingList and SensorReadings are work.
_WAIT_NAME = re.compile(
    r"(wait(s|ing)?|poll(s|ing)?)[ _-]?(for|on\b|until)|file[ _-]?(watch|sensor)|\bwait$", re.IGNORECASE
)
_FEWEST_NIGHTS, _STANDARD_ERRORS = 7, 3.2
# An end that ignores the start varies about as much as the duration, if the start hardly varies.
_AS_STEADY = 1.3


def is_wait(names: Iterable[str], start: Floats, end: Floats) -> bool:
    """Its end ignores its start: the later it begins, the less it takes. Times are on the wall clock.

    Where the start varies too little to show that, its name decides.
    """
    start, end = start[~np.isnan(start)], end[~np.isnan(start)]
    seconds = end - start
    if not len(start) or seconds.mean() < LONG_WAIT_SEC:
        return False
    of_end, of_seconds = (float(spread(each - median(each))) for each in (end, seconds))
    if any(map(_WAIT_NAME.search, names)):
        return of_end <= of_seconds * _AS_STEADY
    if len(start) < _FEWEST_NIGHTS or of_end >= of_seconds or not np.ptp(start):
        return False
    correlation = np.corrcoef(_ranks(start), _ranks(seconds))[0, 1]
    return bool(-correlation * np.sqrt(len(start) - 2) > _STANDARD_ERRORS * np.sqrt(1 - correlation**2))


def _ranks(values: Floats) -> Floats:
    """Equal values share one."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2
