"""Deadlines that were missed, that tonight's run is about to miss, and that the trend will miss."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import Finding, finding
from etl_audit.analyze.runs import STOPPED, Run
from etl_audit.analyze.stats.baseline import MIN_DAYS
from etl_audit.analyze.stats.grid import Ints, date_of, day_of, streaks
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.timetable import LATE_START_SEC
from etl_audit.analyze.tree.nodes import typical
from etl_audit.analyze.tree.progress import outlook
from etl_audit.warehouse.tables.plans import plans

# A forecast miss is told again when it has come this near.
_NEAR_DAYS = 183


def deadline_findings(evidence: Evidence) -> Iterator[Finding]:
    nights, query = evidence.nights, sa.select(plans).where(plans.c.LateFromDatekey.is_not(None))
    heading_late = {plan.SeriesKey: plan for plan in evidence.session.rows(query)}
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
        if latest.series in heading_late:
            yield _will_miss(nights, own, heading_late[latest.series])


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


def _will_miss(nights: Nights, own: Ints, plan: Any) -> Finding:
    """From a row of ``aud.Plans``, so that it and ``forecast`` cannot disagree."""
    (latest,) = nights.runs(own[-1:])
    summary = (
        f"{latest.title} is forecast to miss its {_local(latest, latest.deadline_utc)} deadline from about "
        f"{date_of(plan.LateFromDatekey)}. It has about {words.duration(plan.SpareSec)} to spare now, "
        f"and is forecast to lose {words.duration(plan.GrowthSecPerMonth)} of that a month."
    )
    summary += f" The growth is mostly in {plan.GrowthDrivers}." if plan.GrowthDrivers else ""
    first, last = day_of(plan.GrowingSinceDatekey or plan.LastDatekey), day_of(plan.LastDatekey)
    before = typical(
        nights.seconds[own[nights.clean[own] & (nights.day[own] >= first)][:MIN_DAYS]], plan.UsualSec
    )
    row = finding(
        "deadline",
        "warning",
        latest,
        (first, last),
        summary,
        identity="trend",
        stage=day_of(plan.LateFromDatekey) - last <= _NEAR_DAYS,
        seconds=(before, plan.UsualSec),
    )
    return row._replace(PhaseBatchKey=None)


def _local(batch: Run, utc: datetime | None) -> str:
    """On the wall clock of the batch's source."""
    assert utc
    local, same = (batch.end, batch.end_utc) if batch.end else (batch.start, batch.first_seen)
    return f"{utc + (local - same):%H:%M}" if local and same else f"{utc:%H:%M} UTC"
