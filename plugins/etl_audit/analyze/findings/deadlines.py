"""Deadlines that were missed, that tonight's run is about to miss, and that the trend will miss."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import Finding, finding
from etl_audit.analyze.runs import STOPPED, Run
from etl_audit.analyze.stats.grid import Ints, grids, streaks
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.rhythm import rhythm
from etl_audit.analyze.stats.timetable import LATE_START_SEC
from etl_audit.analyze.stats.trend import fit_trend
from etl_audit.analyze.tree.progress import outlook

_HORIZON_DAYS = 365
# Growth counts as going on if it was fitted to within this many days of the last run.
_STILL_GROWING_DAYS = 21
_SECOND = np.timedelta64(1, "s")


def deadline_findings(evidence: Evidence) -> Iterator[Finding]:
    nights = evidence.nights
    for latest, own in nights.each_series():
        own = own[~np.isnat(nights.deadline[own]) & (nights.status[own] != "Skipped")]
        if not len(own):
            continue
        now = evidence.read(latest.source) or latest.end_utc or latest.first_seen
        # A load date has met its deadline if any of its batches succeeded in time.
        met = nights.day[own][nights.succeeded[own] & (nights.end[own] <= nights.deadline[own])]
        unmet = own[~np.isin(nights.day[own], met)]
        is_late = nights.succeeded[unmet] | (nights.deadline[unmet] < np.datetime64(now))
        expected_end = None
        if own[-1] in unmet[~is_late] and latest.status == "Running" and latest.deadline_utc:
            end = outlook(evidence.session, nights, latest, now).end
            if end and end > latest.deadline_utc:
                expected_end, is_late[-1] = end, True
        # Load dates that missed it one after another are one finding.
        late = unmet[is_late]
        for part in streaks(np.searchsorted(np.unique(nights.day[own]), nights.day[late])):
            is_over = bool((met > nights.day[late[part[-1]]]).any())
            if not is_over or nights.day[late[part[-1]]] >= evidence.since:
                yield _missed(evidence, late[part], None if is_over else expected_end, is_over)
        yield from _will_miss(nights, own[nights.clean[own]], nights.runs(own[-1:])[0])


def _missed(evidence: Evidence, streak: Ints, expected_end: datetime | None, is_over: bool) -> Finding:
    """It tells of its latest date, which may be one that is only expected to end too late."""
    nights, days = evidence.nights, np.unique(evidence.nights.day[streak])
    first, batch = (_speaker(nights, streak[nights.day[streak] == day]) for day in days[[0, -1]])
    deadline = f"its {_local(batch, batch.deadline_utc)} deadline on {words.on(days[-1])}"
    if expected_end:
        what = f"is about to miss {deadline}. It is expected to end at {_local(batch, expected_end)}."
    elif batch.status == "Succeeded" and batch.end_utc and batch.deadline_utc:
        overrun = (batch.end_utc - batch.deadline_utc).total_seconds()
        what = f"missed {deadline} by {words.duration(overrun)}."
    else:
        what = (
            f"missed {deadline}, and {'has not ended' if batch.status == 'Running' else 'did not succeed'}."
        )
    if len(days) > 1:
        what += f" That makes {len(days):,} late nights in a row, from {words.on(days[0])}."
    took = (
        (expected_end - first.first_seen).total_seconds()
        if expected_end and first == batch
        else first.seconds
    )
    return finding(
        "deadline",
        "critical",
        first,
        (days[0], days[-1]),
        f"{batch.title} {what} {_why(evidence, batch)}",
        is_over=is_over,
        seconds=(nights.baseline_sec(first), took),
        stage=2 * len(days) - bool(expected_end),
    )


def _speaker(nights: Nights, batches: Ints) -> Run:
    """Of one date: its first success, or else its last attempt."""
    return nights.runs([next(iter(batches[nights.succeeded[batches]]), batches[-1])])[0]


def _why(evidence: Evidence, batch: Run) -> str:
    """The largest thing that ``why`` finds. A failure has a finding of its own."""
    if batch.status in STOPPED:
        return ""
    found = evidence.explainer.explain(batch)
    if len(found.attempts) > 1:
        return f"It took {len(found.attempts)} attempts."
    largest = found.causes[0] if found.causes else None
    if found.late_start_sec >= max(LATE_START_SEC, largest.extra_sec if largest else 0):
        return f"It started {words.duration(found.late_start_sec)} later than usual."
    return f"The largest delay was {words.duration(largest.extra_sec)}: {largest.summary}." if largest else ""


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
                f"{latest.title} is forecast to miss its {_local(latest, latest.deadline_utc)} deadline from about "
                f"{words.on(days[-1] + np.ceil(left / daily))}. It ends "
                f"{words.duration(daily * words.MONTH_DAYS)} later each month, "
                f"and has about {words.duration(left)} to spare."
            )
            span, seconds = (days[before + 1], days[-1]), (float(level[before]), float(level[-1]))
            trend_row = finding(
                "deadline", "warning", latest, span, summary, identity="trend", seconds=seconds
            )
            yield trend_row._replace(PhaseBatchKey=None)


def _local(batch: Run, utc: datetime | None) -> str:
    """On the wall clock of the batch's source."""
    assert utc
    local, same = (batch.end, batch.end_utc) if batch.end else (batch.start, batch.first_seen)
    return f"{utc + (local - same):%H:%M}" if local and same else f"{utc:%H:%M} UTC"
