"""When work that still runs counts as stuck."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np

from etl_audit.analyze.runs import Level, Run, among, read_runs
from etl_audit.analyze.stats.calendar import Calendar
from etl_audit.analyze.stats.causes import SLOW_RATIO
from etl_audit.analyze.stats.grid import LAST_DAY
from etl_audit.analyze.stats.nights import Nights, Packages
from etl_audit.analyze.stats.occasions import is_holiday_load
from etl_audit.warehouse.session import Session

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


def left_open(session: Session, nights: Nights, calendars: Mapping[str, Calendar]) -> list[Run]:
    """Package runs with no end, far over their usual time, in a batch that went on to succeed without them.

    In many logs that is the only sign of a crash.
    """
    if not (reads := [each.read for each in calendars.values() if each.read]):
        return []
    level = Level.PACKAGE
    is_recent = level.c.FirstSeenUtc >= min(reads) - timedelta(_RECENT_DAYS)
    unended = [
        run
        for run in read_runs(session, level, level.c.Status == "Running", is_recent)
        if run.source in calendars and not run.same_as
        if (place := nights.place_of(run.batch_key or run.top_key)) is not None and nights.succeeded[place]
    ]
    if not unended:
        return []
    series = among(level.c.SeriesKey, sorted({run.series for run in unended}))
    packages = Packages(session, series, days=(min(run.day for run in unended), LAST_DAY))
    return [
        run
        for run in unended
        if (read := calendars[run.source].read) and is_hung(packages, calendars[run.source], run, read)
    ]
