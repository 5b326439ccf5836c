"""The morning view: whether each batch has finished, failed, is running or has not started."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.life_cycle.horizon import RETIRED_DAYS
from etl_audit.analyze.runs import STOPPED, Level, Run, grouped, read_runs
from etl_audit.analyze.stats.calendar import Calendar, read_calendars
from etl_audit.analyze.stats.grid import to_date
from etl_audit.analyze.stats.nights import Loners, Nights
from etl_audit.analyze.stats.patience import GRACE_SEC, left_open
from etl_audit.analyze.stats.routine import Routine, batch_entry, routine_of
from etl_audit.analyze.stats.trials import trial_series
from etl_audit.analyze.status.night import BatchStatus, LatestNight, margin_clause, sentence
from etl_audit.clock import to_utc
from etl_audit.config import Config
from etl_audit.settings import plain_name
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import fact_changes

# Batches whose last run is older than this, against the newest of all, are shown without a baseline.
_CURRENT_DAYS = 35
_HABIT_DAYS, _ONE_OFF_DAYS = 2, 2
NOT_READ_SINCE = "Its log was last read on"


def batch_statuses(config: Config, session: Session, now: dt.datetime) -> list[BatchStatus]:
    """One per phase and system of each configured source. Those inside another are left to that one."""
    latest = [batch for batch in _latest_batches(session) if batch.source in config.sources]
    statuses = list(_never_seen(config, latest))
    calendars, trials = read_calendars(session, config, now), trial_series(session, config)
    if latest:
        newest = max(batch.day for batch in latest)
        nights = Nights(session, days=(newest - _CURRENT_DAYS, newest))
        unended = grouped(left_open(session, nights, calendars), "top_key")
        for batch in _in_service(config, nights, latest):
            routine = routine_of(session, batch, nights.history, config, trials)
            night = LatestNight(
                session, nights, calendars[batch.source], batch, routine, unended[batch.top_key]
            )
            if (job := _job_around(batch, routine, nights)) is None:
                statuses.append(_morning(night, now))
            # Its job has since ended well without it.
            elif nights.clean[job] and nights.day[job] > batch.day and not batch.linked_by:
                status = _morning(night, now)
                statuses += [status] if status.state == "not started" and status.needs_attention else []
    statuses += _outside_batches(config, session, calendars, trials)
    return sorted(statuses, key=lambda each: (each.phase.lower(), each.system.lower(), each.source))


def _outside_batches(
    config: Config, session: Session, calendars: dict[str, Calendar], trials: set[int]
) -> Iterator[BatchStatus]:
    """A package that runs by itself has a line only while it needs a look."""
    reads = [
        each.load_day(each.local(each.read))
        for each in calendars.values()
        if each.read and each.source.batches
    ]
    if not reads:
        return
    loners = Loners(session, config, days=(max(reads) - _CURRENT_DAYS, max(reads) + 1))
    unanalyzed_from = session.value(sa.select(sa.func.min(fact_changes.c.FromUtc))) or dt.datetime.max
    for run, own in loners.each_series():
        # Once analyze has seen a failure it is a finding, which can be acknowledged. So are slow nights.
        is_new_failure = run.status in STOPPED and run.first_seen >= unanalyzed_from
        is_watched = loners.is_top[own[-1]] and (run.status == "Running" or is_new_failure)
        if is_watched or (
            len(own) >= _HABIT_DAYS and max(reads) - run.day <= RETIRED_DAYS and loners.is_scheduled(run)
        ):
            routine = routine_of(session, run, loners.history, config, trials)
            night = LatestNight(session, loners, calendars[run.source], run, routine)
            status = _morning(night, night.as_of)
            if status.needs_attention and (is_new_failure or status.state in ("running", "not started")):
                yield replace(status, phase=run.name, batch_key=None)


def _latest_batches(session: Session) -> list[Run]:
    c, other = Level.BATCH.c, Level.BATCH.select("series", "first_seen").subquery().c
    last = (
        sa.select(other.run_series, sa.func.max(other.run_first_seen).label("seen"))
        .group_by(other.run_series)
        .subquery()
    )
    is_last = sa.exists().where(last.c.run_series == c.SeriesKey, last.c.seen == c.FirstSeenUtc)
    return list({batch.series: batch for batch in read_runs(session, Level.BATCH, is_last)}.values())


def _in_service(config: Config, nights: Nights, latest: list[Run]) -> Iterator[Run]:
    """Work is retired once its log has gone on without it for long, or for a few days if it ran on only one."""
    newest = {source: max(batch.day for batch in own) for source, own in grouped(latest, "source").items()}
    for batch in latest:
        days = np.unique(nights.day[nights.of_series(batch.series)])
        patience = _ONE_OFF_DAYS if len(days) < _HABIT_DAYS else RETIRED_DAYS
        if newest[batch.source] - batch.day <= patience or batch_entry(batch, config):
            yield batch


def _job_around(batch: Run, routine: Routine, nights: Nights) -> int | None:
    """The place of the latest batch that speaks for this one: not if the configuration names it, or it stopped alone."""
    stopped_alone = batch.top_key == batch.key and batch.status in STOPPED
    outer = None if routine.entry or stopped_alone else nights.outer_series(batch.series)
    return None if outer is None else int(nights.of_series(outer)[-1])


def _never_seen(config: Config, latest: list[Run]) -> list[BatchStatus]:
    seen = {(batch.source, plain_name(batch.phase), plain_name(batch.system)) for batch in latest}
    summary = "No run of it has been loaded. If it has run, etl-audit check says why."
    return [
        BatchStatus(name, entry.phase_name, entry.system or name, "not started", summary, True)
        for name, source in config.sources.items()
        for entry in source.batches
        if (name, plain_name(entry.phase_name), plain_name(entry.system or name)) not in seen
    ]


def _morning(night: LatestNight, now: dt.datetime) -> BatchStatus:
    """A series' latest night, or the next one if that is due, as of the last read of its log."""
    status, routine = night.status(), night.routine
    if status.state == "running":
        is_stale = (now - night.as_of).total_seconds() > GRACE_SEC
    else:
        status, is_stale = _with_next_start(night, status, now)
    # A frequent job has always run again since, so there it is the source's line that counts.
    if not is_stale or routine.is_on_demand or routine.is_frequent:
        return status
    note = f" {NOT_READ_SINCE} {words.at(night.calendar.local(night.as_of))}: run etl-audit load."
    return replace(status, summary=status.summary + note, needs_attention=True)


def _with_next_start(night: LatestNight, last: BatchStatus, now: dt.datetime) -> tuple[BatchStatus, bool]:
    """Also says whether a start has become overdue since the log was read."""
    calendar, nights, batch = night.calendar, night.nights, night.latest
    if not nights.is_scheduled(batch) or night.routine.is_on_demand:
        return last, False
    read, clock = map(calendar.for_timetable, (night.as_of, now))
    timetable = nights.timetable(batch.series, calendar.load_day(clock), bool(batch.deadline_utc))
    due, tonight = calendar.in_force(timetable), calendar.load_day(read)
    pending = ~due.started & (
        due.usual > max(nights.local_start[nights.of_series(batch.series)], default=clock)
    )
    missed = pending & (due.overdue < np.datetime64(read))
    is_stale = bool((pending & ~missed & (due.overdue < np.datetime64(clock))).any())
    # A later slot of a date on which it has run is only news once it is overdue.
    waited = missed | (pending & (due.day == tonight) & (tonight > night.day))
    if not waited.any():
        return last, is_stale
    due_tonight = waited & (due.usual <= np.datetime64(read)) & (due.day == tonight)
    due_tonight &= not night.routine.is_frequent  # which has been absent since its first missed start
    slot, times = np.argmax(due_tonight if due_tonight.any() else waited), due.usual[missed].tolist()
    is_absent = bool(times) and night.routine.minds_absence(
        len(times), (times[-1] - times[0]).total_seconds()
    )
    return _not_started(night, int(due.day[slot]), due.usual[slot].item(), is_absent, last), is_stale


def _not_started(
    night: LatestNight, day: int, usual: dt.datetime, is_absent: bool, last: BatchStatus
) -> BatchStatus:
    calendar, entry = night.calendar, night.routine.entry
    read, expected, margin = calendar.for_timetable(night.as_of), None, None
    date = last.deadline.date() + dt.timedelta(days=day - night.day) if last.deadline else to_date(day)
    time = entry.deadlines[date.weekday()] if entry else None
    deadline = dt.datetime.combine(date, time) if time is not None else None
    clauses, is_past = [f"Usually starts at {usual:%H:%M}"], day < calendar.load_day(read)
    if usual < read and (not is_past or night.routine.is_frequent):
        clauses.append(f"{words.duration((read - usual).total_seconds())} late")
    if last.baseline_sec is not None and not is_past:
        end = max(to_utc(calendar.zones, usual), night.as_of) + dt.timedelta(seconds=last.baseline_sec)
        expected = calendar.local(end)
        if deadline:
            margin = round((to_utc(calendar.zones, deadline) - end).total_seconds())
            clauses.append(f"that puts its end at {expected:%H:%M}, {margin_clause(margin, deadline)}")
    summary = f"{sentence(clauses)} Its last run, of {last.date}, {last.state}."
    needs_look = is_absent or (margin or 0) < 0 or (last.state == "failed" and last.needs_attention)
    waiting = BatchStatus(
        last.source, last.phase, last.system, "not started", summary, needs_look, to_date(day)
    )
    waiting = replace(waiting, usual_start=usual, expected_end=expected, baseline_sec=last.baseline_sec)
    return replace(waiting, deadline=deadline, margin_sec=margin)
