"""What sort of work a series is, as far as that decides how much its troubles matter."""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze.runs import Level, Run
from etl_audit.analyze.stats.grid import DAY_SEC, Ints, day_of, median
from etl_audit.analyze.stats.history import History
from etl_audit.config import Config
from etl_audit.settings import Batch, plain_name
from etl_audit.warehouse.session import Session

_HOUR = 3600
_RECENT_DAYS = 28
# A frequent job starts about hourly or more often, for a good part of the day.
_FREQUENT_GAP_SEC, _FREQUENT_STARTS = 65 * 60, 6
# It keeps failing from so many runs in a row, or when it has been down for so long.
_OUTAGE_RUNS, _OUTAGE_SEC = 3, 90 * 60
_OFFICE_HOURS = range(8, 18)
_HUNG_RATIO, _MOSTLY = 3, 0.75
_ENOUGH_DAYS, _SETTLED_LOG_DAYS = 4, 14
# How far from their usual time starts can lie: by the clock, and each day when a file arrives.
_BY_CLOCK_SEC, _BY_ARRIVAL_SEC = 45 * 60, 3 * _HOUR
_TO_THE_MINUTE_SEC = 10 * 60
_HOUSEKEEPING = re.compile(
    r"back ?up|(re-?|rebuild|reorg\w*|defrag\w*)[ _-]*index|index\w*[ _-]*(rebuild|reorg|defrag|optim|maint)"
    r"|integrity[ _-]*check|checkdb|dbcc|update[ _-]*stat(istic)?s|subplan_\d"
    r"|(^|db|dba|database|index)[ _-]*maintenance|maintenance[ _-]*plan|clean[ _-]?up|purge",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Routine:
    """``entry`` is where the configuration names it. ``notice_sec`` is the least delay that is worth a warning."""

    entry: Batch | None
    notice_sec: float
    gap_sec: float  # between its starts
    is_frequent: bool
    is_on_demand: bool
    is_housekeeping: bool

    @property
    def is_unwatched(self) -> bool:
        """Work with no timetable matters if the configuration names it."""
        return self.is_on_demand and self.entry is None

    def minds_delay(self, seconds: float) -> bool:
        return seconds >= self.notice_sec and not (self.is_on_demand or self.is_housekeeping)

    def minds_outage(self, runs: int, seconds: float) -> bool:
        """A frequent job's next run makes up for one that failed or had no rows."""
        is_blip = self.is_frequent and runs < _OUTAGE_RUNS and seconds < _OUTAGE_SEC
        return not (is_blip or self.is_unwatched)

    def minds_absence(self, starts: int, seconds: float) -> bool:
        """A restart of the server costs a frequent job some starts, and weekly housekeeping is often moved."""
        if self.is_frequent:
            return seconds >= _HOUR and not self.is_on_demand
        may_have_moved = self.is_housekeeping and self.gap_sec > 2 * DAY_SEC and starts == 1
        return not (may_have_moved or self.is_on_demand)

    def minds_hanging(self, seconds: float, usual_sec: float | None) -> bool:
        is_only_slow = self.is_housekeeping and seconds < (usual_sec or 0) * _HUNG_RATIO + _HOUR
        return not (is_only_slow or self.is_unwatched)


def routine_of(
    session: Session,
    run: Run,
    history: History,
    config: Config,
    trials: Container[int],
    day: int | None = None,
) -> Routine:
    """Of an outermost batch, or of a package run outside any: of late, or up to a day.

    ``history`` is that of its level, and ``trials`` are the ``trial_series``.
    """
    entry, own = batch_entry(run, config), _recent_runs(history, run.series, day)
    gaps, starts_a_day = np.diff(history.started[own]), np.unique(history.day[own], return_counts=True)[1]
    gap = float(median(gaps.astype(float)))
    # The runs of a generic package also follow each other closely, but not by the clock, and with no rest.
    is_by_clock = median(np.abs(gaps - gap)) <= gap / 10 and median(history.seconds[own]) <= gap / 2
    is_repeated = is_by_clock or run.series not in history.totalled
    is_frequent = gap <= _FREQUENT_GAP_SEC and median(starts_a_day.astype(float)) >= _FREQUENT_STARTS
    name = run.phase if run.level is Level.BATCH else run.name
    has_deadline = entry is not None and entry.deadline is not None
    return Routine(
        entry,
        ((entry and entry.notice) or config.notice).total_seconds(),
        gap_sec=gap,
        is_frequent=bool(is_frequent and is_repeated),
        is_on_demand=not has_deadline and has_no_timetable(session, run, history, trials, day),
        is_housekeeping=not has_deadline and run.rows is None and bool(_HOUSEKEEPING.search(name)),
    )


def batch_entry(run: Run, config: Config) -> Batch | None:
    source = config.sources.get(run.source)
    for entry in source.batches if source and run.level is Level.BATCH else ():
        names = plain_name(entry.phase_name), plain_name(entry.system or run.source)
        if names == (plain_name(run.phase), plain_name(run.system)):
            return entry
    return None


def _recent_runs(history: History, series: int, day: int | None) -> Ints:
    own = history.runs_of(series)
    own = own if day is None else own[history.day[own] <= day]
    return own[np.isin(history.day[own], np.unique(history.day[own])[-_RECENT_DAYS:])]


def has_no_timetable(
    session: Session, run: Run, history: History, trials: Container[int], day: int | None = None
) -> bool:
    """Only on evidence. Work that is too young to tell is taken to have a timetable, so that its failures are told.

    At a site named like a trial it takes evidence to have one: a name such as BizDev must not silence a nightly load.
    """
    own, is_trial = _recent_runs(history, run.series, day), run.series in trials
    days, first, counts = np.unique(history.day[own], return_index=True, return_counts=True)
    starts = history.started[own[first]]
    if len(days) < _ENOUGH_DAYS:
        times = starts.astype("datetime64[s]").tolist()
        looks_hand_started = bool(times) and all(map(_looks_hand_started, times))
        return is_trial or (
            looks_hand_started and days[0] - _first_day(session, run.source) >= _SETTLED_LOG_DAYS
        )
    apart = np.abs((starts[:, None] - starts + DAY_SEC / 2) % DAY_SEC - DAY_SEC / 2)
    scatter = median(apart).min()
    later = days[days >= days[0] + 7]
    keeps_its_days = not len(later) or np.isin(later - 7, days).mean() >= _MOSTLY
    is_once_a_day = keeps_its_days and (counts == 1).mean() >= _MOSTLY
    is_in_office_hours = np.isin(starts // _HOUR % 24, _OFFICE_HOURS).mean() >= _MOSTLY
    is_nightly = is_once_a_day and not is_in_office_hours
    # A few starts by hand can lie within the hour by chance.
    is_suspect = is_in_office_hours and not keeps_its_days
    allowed = _BY_ARRIVAL_SEC if is_nightly else _TO_THE_MINUTE_SEC if is_suspect else _BY_CLOCK_SEC
    return bool((is_trial and not is_nightly) or scatter > allowed)


def _first_day(session: Session, source: str) -> int:
    runs = Level.PACKAGE.c
    return day_of(session.value(sa.select(sa.func.min(runs.LoadDatekey)).where(runs.Source == source)))


def _looks_hand_started(start: datetime) -> bool:
    """In office hours, and not on a round time."""
    return start.weekday() < 5 and start.hour in _OFFICE_HOURS and (start.minute % 5 > 0 or start.second > 30)
