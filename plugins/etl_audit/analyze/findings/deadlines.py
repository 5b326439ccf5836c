"""Deadlines that were missed, that tonight's run is about to miss, and that the trend will miss."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.findings.finding import Finding, finding
from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.grid import Ints, grids, streaks
from etl_audit.analyze.stats.history import known
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.rhythm import rhythm
from etl_audit.analyze.stats.timetable import LATE_START_SEC
from etl_audit.analyze.stats.trend import fit_trend
from etl_audit.analyze.tree.progress import outlook
from etl_audit.warehouse.session import Session

_HORIZON_DAYS = 365
# Growth counts as going on if it was fitted to within this many days of the last run.
_STILL_GROWING_DAYS = 21
_SECOND = np.timedelta64(1, "s")


def deadline_findings(session: Session, nights: Nights, as_of: dict[str, datetime]) -> list[Finding]:
    found: list[Finding] = []
    for latest, own in nights.each_series():
        own = own[~np.isnat(nights.deadline[own]) & (nights.status[own] != "Skipped")]
        if len(own):
            now = as_of.get(latest.source) or latest.end_utc or latest.first_seen
            # A load date has met its deadline if any of its batches succeeded in time.
            in_time = nights.succeeded[own] & (nights.end[own] <= nights.deadline[own])
            unmet = own[~np.isin(nights.day[own], nights.day[own][in_time])]
            passed = nights.succeeded[unmet] | (nights.deadline[unmet] < np.datetime64(now))
            found += _missed(nights, own, unmet[passed])
            if own[-1] in unmet[~passed] and latest.status == "Running":
                found += _about_to_miss(session, nights, own[-1], latest, now)
            found += _will_miss(nights, own[nights.clean[own]], latest)
    return found


def _missed(nights: Nights, own: Ints, missed: Ints) -> Iterator[Finding]:
    """Load dates that missed it one after another are one finding."""
    turn = np.searchsorted(np.unique(nights.day[own]), nights.day[missed])
    for streak in (missed[part] for part in streaks(turn)):
        # A date's first success speaks for it, or else its last attempt.
        first_date = streak[nights.day[streak] == nights.day[streak[0]]]
        speaker = next(iter(first_date[nights.succeeded[first_date]]), first_date[-1])
        (batch,), days = nights.runs([speaker]), np.unique(nights.day[streak])
        if batch.status == "Succeeded" and batch.end_utc and batch.deadline_utc:
            overrun = (batch.end_utc - batch.deadline_utc).total_seconds()
            how = f"by {words.duration(overrun)}"
            attempts = nights.attempts(batch)
            due = nights.timetable(batch.series, days[0])
            late = attempts[0].start and due.late_start_sec(days[0], attempts[0].start)
            if len(attempts) > 1:
                how += f" after {words.counted(len(attempts) - 1, 'attempt')} that did not succeed"
            elif late and late >= max(overrun / 2, LATE_START_SEC):
                how += f" after starting {words.duration(late)} later than usual"
        else:
            how = "and has not ended" if batch.status == "Running" else "and never succeeded that day"
        deadline = _local(batch, batch.deadline_utc)
        summary = f"{batch.title} missed its {deadline} deadline on {words.on(days[0])} {how}"
        if len(days) > 1:
            summary += f", and on {words.counted(len(days) - 1, 'more date')} up to {words.on(days[-1])}"
        seconds = known(nights.baseline[speaker]), batch.seconds
        yield finding("deadline", batch, (days[0], days[-1]), f"{summary}.", seconds=seconds)


def _about_to_miss(
    session: Session, nights: Nights, position: int, batch: Run, now: datetime
) -> Iterator[Finding]:
    """It has the key that the miss will have, so that the two are one incident."""
    usual, day = known(nights.baseline[position]), nights.day[position]
    end = outlook(session, nights, batch, now).end
    if end and batch.deadline_utc and end > batch.deadline_utc:
        summary = (
            f"{batch.title} is about to miss its {_local(batch, batch.deadline_utc)} deadline "
            f"on {words.on(day)}: it is still running, and is expected to end at {_local(batch, end)}."
        )
        seconds = usual, (end - batch.first_seen).total_seconds()
        yield finding("deadline", batch, (day, day), summary, seconds=seconds)


def _will_miss(nights: Nights, clean: Ints, latest: Run) -> Iterator[Finding]:
    """Follows the time at which the batch ends, so that ever later starts count too."""
    clean = clean[np.unique(nights.day[clean], return_index=True)[1]]
    margin = (nights.deadline[clean] - nights.end[clean]) / _SECOND
    for grid in grids(nights.series[clean], nights.day[clean]):
        # Counted from an early start, the end is a duration like any other.
        allowed = float(np.quantile((nights.deadline[clean] - nights.start[clean]) / _SECOND, 0.95))
        values = grid.medians(np.log1p((allowed - margin).clip(0)))
        days = nights.day[clean]
        trend = fit_trend(days, (values - rhythm(values, grid.days, grid.days))[0, grid.column])
        growing = [
            change
            for change, size in zip(trend.changes, trend.sizes, strict=True)
            if size > 0 and not change.is_step and days[-1] - days[change.after] <= _STILL_GROWING_DAYS
        ]
        if not growing:
            return
        before, after, level = growing[-1].before, growing[-1].after, np.expm1(trend.level)
        # Steps on the way are no part of the rate.
        steps = [change.before for change in trend.changes if change.is_step]
        rises = np.diff(level)
        rises[steps] = 0
        daily = rises[before:after].sum() / (days[after] - days[before])
        left = allowed - level[-1]
        if 0 < left <= daily * _HORIZON_DAYS:
            summary = (
                f"{latest.title} will miss its {_local(latest, latest.deadline_utc)} deadline from about "
                f"{words.on(days[-1] + np.ceil(left / daily))}: it ends "
                f"{words.duration(daily * words.MONTH_DAYS)} later each month, "
                f"and has {words.duration(left)} to spare."
            )
            span, seconds = (days[before + 1], days[-1]), (float(level[before]), float(level[-1]))
            trend_row = finding("deadline", latest, span, summary, identity="trend", seconds=seconds)
            yield trend_row._replace(PhaseBatchKey=None)


def _local(batch: Run, utc: datetime | None) -> str:
    """On the wall clock of the batch's source."""
    assert utc
    local, same = (batch.end, batch.end_utc) if batch.end else (batch.start, batch.first_seen)
    return f"{utc + (local - same):%H:%M}" if local and same else f"{utc:%H:%M} UTC"
