"""Tells a finding that late or corrected rows show to be untrue from one that is only over."""

import numpy as np

from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import SUMMARY_LENGTH, Finding
from etl_audit.analyze.runs import Level, read_runs
from etl_audit.analyze.stats.grid import day_of

_DISPROVED = "Later rows disprove this: "


def is_withdrawn(finding: Finding) -> bool:
    return finding.Summary.startswith(_DISPROVED)


def withdrawn(finding: Finding) -> Finding:
    """It stays on record, since an alert may have given its id."""
    summary = (_DISPROVED + finding.Summary)[:SUMMARY_LENGTH]
    return finding._replace(Summary=summary).ended(finding.Resolution or "recovered")


def is_disproved(evidence: Evidence, old: Finding) -> bool:
    """Of one that was not found again. That alone is no proof: later nights also change what is usual."""
    if is_withdrawn(old) or (old.is_resolved and day_of(old.LastDatekey) < evidence.since):
        return False
    if old.Kind == "missing":
        return _has_started_on_time(evidence, old)
    if old.Kind == "volume":
        return old.Cause == "empty" and _has_rows(evidence, old)
    nights = evidence.nights
    if old.Kind != "failure" or (place := nights.place_of(old.PhaseBatchKey)) is None:
        return False
    return bool(nights.succeeded[place] and nights.failed_runs[place] == 0)


def _has_started_on_time(evidence: Evidence, old: Finding) -> bool:
    nights, first = evidence.nights_of(old.SeriesKey), day_of(old.Datekey)
    own = nights.of_series(old.SeriesKey)
    starts = np.sort(nights.local_start[own[nights.day[own] == first]])
    if not len(starts):
        return False
    due = nights.timetable(old.SeriesKey, first)
    overdue = due.overdue[due.day == first]
    is_made = np.searchsorted(starts, overdue, "right") > np.arange(len(overdue))
    return bool(len(overdue) and is_made.all())


def _has_rows(evidence: Evidence, old: Finding) -> bool:
    """A finding about many loads of a batch does not say which they were."""
    runs = [
        run
        for level in (Level.PACKAGE, Level.TASK)
        for run in read_runs(
            evidence.session,
            level,
            level.c.SeriesKey == old.SeriesKey,
            level.c.LoadDatekey.between(old.Datekey, old.LastDatekey),
        )
    ]
    counts = [run.own_rows for run in runs if run.status == "Succeeded"]
    return bool(counts) and all(counts)
