"""Batches, and packages outside any, that did not start when they usually do, or that run far past their usual end."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import Finding, Severity, finding
from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.causes import SLOW_RATIO
from etl_audit.analyze.stats.grid import DAY_SEC, Flags, Ints, streaks, to_day
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.patience import GRACE_SEC, is_hung
from etl_audit.analyze.stats.routine import Routine, routine_of
from etl_audit.analyze.stats.timetable import Timetable
from etl_audit.analyze.tree.progress import outlook

_SECOND = np.timedelta64(1, "s")
_SAME_TIME_SEC, _LOOK_BACK = 120, 10


def missing_findings(evidence: Evidence) -> Iterator[Finding]:
    """Starts that were missed one after another are one finding."""
    for nights in (evidence.nights, evidence.loners):
        yield from _missed_starts(evidence, nights)


def _missed_starts(evidence: Evidence, nights: Nights) -> Iterator[Finding]:
    for latest, own in nights.each_series():
        # A source that is no longer read shows nothing. What a second log lacks, the first may have.
        read = evidence.read(latest.source)
        if not read or latest.linked_by or len(own) < 2 or not nights.is_scheduled(latest):
            continue
        calendar = evidence.calendars[latest.source]
        now = calendar.for_timetable(read)
        due = calendar.in_force(nights.timetable(latest.series, calendar.load_day(now)))
        missed = ~due.started & (due.overdue < np.datetime64(now))
        if latest.status == "Running":  # then it is stuck, since a scheduler starts no second copy
            missed &= due.usual < nights.local_start[own[-1]]
        if (outer := nights.outer_series(latest.series)) is not None:
            # What did not start because its job did not, or has not got that far, is that job's news.
            job = nights.of_series(outer)
            missed &= np.isin(due.day, nights.day[job][nights.clean[job]])
        slots = np.flatnonzero(missed)
        # A start ends an absence, also on a day that was not due.
        starts_before = np.searchsorted(np.sort(nights.local_start[own]), due.usual[slots])
        for streak in _same_slots(due, [slots[part] for part in streaks(slots + starts_before)]):
            routine = routine_of(
                evidence.session, latest, nights.history, evidence.config, evidence.trials, due.day[streak[0]]
            )
            if not routine.is_on_demand:
                yield _missing(latest, routine, due, streak, nights.local_start[own], calendar.load_day(now))


def _same_slots(due: Timetable, absences: list[Ints]) -> list[Ints]:
    """Where one of a day's starts lacks day after day, and the others are made, that is one absence."""
    joined: list[Ints] = []
    for absence in absences:
        for number, earlier in enumerate(joined[-_LOOK_BACK:], max(len(joined) - _LOOK_BACK, 0)):
            later = _at_that_time(due, earlier[-1])
            if len(later) and later[0] in absence:
                joined[number] = np.union1d(earlier, absence)
                break
        else:
            joined.append(absence)
    return joined


def _at_that_time(due: Timetable, slot: int) -> Ints:
    """The later slots at about the same time of day, where a day has several."""
    later = np.arange(slot + 1, np.searchsorted(due.day, due.day[slot] + 8))
    apart = (due.usual[later] - due.usual[slot]) / _SECOND + _SAME_TIME_SEC
    has_several = np.count_nonzero(due.day == due.day[slot]) > 1
    return np.asarray(later[(apart % DAY_SEC <= 2 * _SAME_TIME_SEC) & (apart >= DAY_SEC) & has_several])


def _missing(
    latest: Run, routine: Routine, due: Timetable, streak: Ints, starts: np.ndarray, today: int
) -> Finding:
    first, last = due.day[streak[[0, -1]]].tolist()
    usual, last_usual = due.usual[streak[[0, -1]]]
    summary = f"{latest.title} did not start on {usual.item():%Y-%m-%d} at its usual {usual.item():%H:%M}."
    is_over, stage = bool(starts.max() > last_usual), 0
    if is_over and len(streak) > 1:
        summary += f" It missed {len(streak):,} starts, up to {words.at(last_usual.item())}."
    elif not is_over:
        summary += f" Its last start before that was on {words.at(starts.max().item())}."
        if routine.entry:  # it is still wanted, so it is told again after one week, three, seven
            last, stage = max(last, today), int(np.log2(max(today - first, 0) / 7 + 1))
    if is_over and not routine.is_frequent and np.count_nonzero(due.day == last) > 1:
        is_over = bool(due.started[_at_that_time(due, streak[-1])].any())
    longest = max((streak[part] for part in streaks(streak)), key=len)
    is_absent = routine.minds_absence(len(streak), np.ptp(due.usual[longest]) / _SECOND)
    severity: Severity = "critical" if is_absent else "info"
    identity = first, int(streak[0] - np.searchsorted(due.day, first))
    row = finding(
        "missing", severity, latest, (first, last), summary, is_over=is_over, identity=identity, stage=stage
    )
    return row._replace(PhaseBatchKey=None)


def stuck_findings(evidence: Evidence) -> Iterator[Finding]:
    """A batch in a job that is stuck itself is told with that job. A second record that lacks its end is not stuck."""
    nights, loners = evidence.nights, evidence.loners
    stuck = _hung(evidence, nights, nights.status == "Running")
    jobs, named = {batch.series for batch, _ in stuck}, set[int | None]()
    for batch, read in stuck:
        if nights.outer_series(batch.series) not in jobs and not batch.linked_by:
            work = outlook(evidence.session, nights, batch, read).work
            if not (work and _gets_on(evidence, work, read)):
                named.add(work and work.package_run_key)
                yield _stuck(evidence, nights, batch, work, read)
    for run, read in _hung(evidence, loners, (loners.status == "Running") & loners.is_top):
        if run.key not in named:  # a step's runs join its job only when the step ends
            yield _stuck(evidence, loners, run, run, read)


def _hung(evidence: Evidence, nights: Nights, places: Flags) -> list[tuple[Run, datetime]]:
    return [
        (run, read)
        for run in nights.runs(places)
        if (read := evidence.read(run.source)) and is_hung(nights, evidence.calendars[run.source], run, read)
    ]


def _gets_on(evidence: Evidence, work: Run, read: datetime) -> bool:
    """A batch that lost its time earlier is slow, and not stuck."""
    usual = evidence.explainer.usual(work.level, [work]).get(work.key)
    return bool(usual and (read - work.first_seen).total_seconds() <= usual.seconds * SLOW_RATIO + GRACE_SEC)


def _stuck(evidence: Evidence, nights: Nights, batch: Run, work: Run | None, read: datetime) -> Finding:
    usual, so_far = nights.baseline_sec(batch), (read - batch.first_seen).total_seconds()
    when = words.at(evidence.calendars[batch.source].local(read))
    summary = f"{batch.title} had not ended after {words.duration(so_far)}, on {when}."
    summary += "" if usual is None else f" It usually takes {words.duration(usual)}."
    if work and work != batch and work.name != batch.phase:
        open_for = words.duration(max((read - work.first_seen).total_seconds(), 0))
        summary += f" {work.name} had been open for {open_for}."
    elif not work:
        summary += " Nothing in it was running."
    return finding(
        "stuck",
        "critical" if evidence.routine(batch).minds_hanging(so_far, usual) else "info",
        batch,
        (batch.day, max(batch.day, to_day(read.date()))),
        summary,
        identity=batch.key,
        culprit=work,
        seconds=(usual, so_far),
        batch_extra_sec=None if usual is None or work == batch else so_far - usual,
    )
