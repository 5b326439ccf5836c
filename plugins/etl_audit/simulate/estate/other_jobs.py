"""The server's other jobs. Each has one step, of the job's name."""

import datetime as dt
from collections.abc import Iterator, Sequence

import numpy as np

from etl_audit.simulate.estate.calendar import Calendar
from etl_audit.simulate.estate.design import POLL_JOB, REBUILD_JOB
from etl_audit.simulate.estate.options import Incident, Options, Stream
from etl_audit.simulate.estate.runs import Run

_BACKUP, _CHECK = "Log backup", "Integrity check"
COMMANDS = {
    _BACKUP: "EXEC dba.BackUpLogs",
    POLL_JOB: "EXEC etl.PollOrders",
    REBUILD_JOB: "EXEC dba.RebuildIndexes 'DW'",
    _CHECK: "DBCC CHECKDB ('DW') WITH NO_INFOMSGS",
}
# Seconds between starts, the usual duration, and the share of runs that fail.
_FREQUENT = {_BACKUP: (900, 18, 0), POLL_JOB: (300, 12, 1 / 3000)}
_REBUILD_SEC, _CHECK_SEC = 200 * 60, 95 * 60
_SATURDAY, _SUNDAY = 5, 6
_PASSING_ERROR = "Lock request time out period exceeded."
OUTAGE_ERROR = "Login failed for user 'orders_reader'. Reason: The password of the account has expired."


def scheduled_jobs(
    options: Options, calendar: Calendar, date: dt.date, incidents: Sequence[Incident]
) -> Iterator[Run]:
    """Those of one load date."""
    if not options.other_jobs:
        return
    random, pace = options.random(Stream.OTHER_JOBS, date), calendar.pace(date)
    first, last = calendar.eve(date), calendar.eve(date + dt.timedelta(1))
    outages = [outage_span(each, calendar) for each in incidents if each.kind == "outage"]
    for name, (every, usual, failures) in _FREQUENT.items():
        starts = np.arange(first - first % every + every, last, every)
        seconds = usual * pace * random.lognormal(0, 0.15, len(starts))
        slow, stalled, failed = random.random((3, len(starts)))
        if options.heavy_tails:
            seconds *= np.where(slow < 1 / 30, 1 + 60 * slow, 1)
            seconds += np.where(stalled < 1 / 500, random.uniform(60, 150, len(starts)), 0)
        for start, each, fails in zip(starts.tolist(), seconds.tolist(), failed < failures, strict=True):
            if name == POLL_JOB and any(begin <= start < end for begin, end in outages):
                yield _job(name, start, 1, OUTAGE_ERROR)
            else:
                yield _job(name, start, each, _PASSING_ERROR if fails else None)
    # In these nights the week's rebuild ran instead.
    moved = [each.date for each in incidents if each.kind == "contention"]
    noise = pace * random.lognormal(0, 0.08)
    if date.weekday() == _SUNDAY and not any(0 <= (date - night).days < 7 for night in moved):
        yield _job(REBUILD_JOB, calendar.at(date, dt.time(10)), _REBUILD_SEC * noise)
    if date.weekday() == _SATURDAY and date.day <= 7:
        yield _job(_CHECK, calendar.at(date, dt.time(14)), _CHECK_SEC * noise)


def outage_span(outage: Incident, calendar: Calendar) -> tuple[float, float]:
    begin = calendar.at(outage.date, outage.at)
    return begin, begin + outage.size * 3600


def moved_rebuild(slowed: list[Run], pace: float) -> Run:
    """It starts on a quarter hour before the work that it slows, and takes its usual time if that is enough."""
    start = min(run.start for run in slowed) // 900 * 900
    return _job(REBUILD_JOB, start, max(_REBUILD_SEC * pace, max(run.end for run in slowed) - start))


def _job(name: str, due: float, seconds: float, error: str | None = None) -> Run:
    step = Run("step", name, due + 0.4, due + 0.4 + seconds, error=error)
    return Run("job", name, due + 0.3, step.end + 0.02, (step,), error)
