"""When a batch that still runs counts as stuck."""

from datetime import datetime

import numpy as np

from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.calendar import Calendar
from etl_audit.analyze.stats.causes import SLOW_RATIO
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.occasions import is_holiday_load

GRACE_SEC = 600
_RECENT_DAYS = 60
# For the load after a holiday, and where the first weekend or month end may be yet to come.
_LEEWAY = 2
_FIRST_RUN_SEC = 12 * 3600


def is_hung(nights: Nights, calendar: Calendar, batch: Run, now: datetime) -> bool:
    """Well over its baseline, and over what it has taken more than once of late. ``now`` is UTC."""
    place, own = nights.place(batch), nights.of_series(batch.series)
    if batch.status != "Running" or place is None:
        return False
    earlier = own[nights.clean[own] & (nights.day[own] >= batch.day - _RECENT_DAYS)]
    longest, usual = np.sort(nights.seconds[earlier])[::-1], nights.baseline_sec(batch)
    if usual is not None:
        limit = max([usual * SLOW_RATIO, *longest[1:2]])
    else:
        limit = longest[0] * _LEEWAY if len(longest) else _FIRST_RUN_SEC
    if is_holiday_load(calendar, nights.history, nights.entry[place]):
        limit *= _LEEWAY
    return bool((now - batch.first_seen).total_seconds() > limit + GRACE_SEC)
