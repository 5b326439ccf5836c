"""Tells a finding that late or corrected rows show to be untrue from one that is only over."""

import numpy as np

from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import SUMMARY_LENGTH, Finding
from etl_audit.analyze.runs import Level, Run, read_runs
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
    if old.Kind == "dropped":
        return any(run.datekey == old.Datekey and run.top_key for run in _own_runs(evidence, old))
    if old.Cause == "empty":
        rows = [run.own_rows for run in _own_runs(evidence, old) if run.status == "Succeeded"]
        return bool(rows) and all(rows)
    if old.Kind == "failure" and not old.PhaseBatchKey:
        return {run.status for run in _own_runs(evidence, old)} == {"Succeeded"}
    return old.Kind in ("failure", "stuck", "deadline") and _has_ended_well(evidence, old)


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


def _has_ended_well(evidence: Evidence, old: Finding) -> bool:
    nights = evidence.nights
    place = nights.place_of(old.PhaseBatchKey)
    if place is None or not nights.succeeded[place]:
        return False
    if old.Kind == "stuck":
        return bool(nights.seconds[place] < (old.ObservedSec or 0))
    if old.Kind == "deadline":
        # One that was only in danger has an odd stage, and was true at the time.
        return old.Stage % 2 == 0 and bool(nights.end[place] <= nights.deadline[place])
    return bool(nights.failed_runs[place] == 0)


def _own_runs(evidence: Evidence, old: Finding) -> list[Run]:
    """Those of its package or task on its dates. One about many of a batch's has none."""
    return [
        run
        for level in (Level.PACKAGE, Level.TASK)
        for run in read_runs(
            evidence.session,
            level,
            level.c.SeriesKey == old.SeriesKey,
            level.c.LoadDatekey.between(old.Datekey, old.LastDatekey),
        )
    ]
