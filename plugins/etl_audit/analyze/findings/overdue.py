"""Batches that did not start when they usually do, or that run far past their usual end."""

from collections.abc import Iterator, Mapping
from datetime import datetime

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.findings.finding import Finding, finding
from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.calendar import Calendar
from etl_audit.analyze.stats.grid import Ints, streaks, to_day
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.timetable import Timetable
from etl_audit.analyze.tree.progress import is_stuck, outlook
from etl_audit.warehouse.session import Session


def missing_findings(nights: Nights, calendars: Mapping[str, Calendar]) -> list[Finding]:
    """Starts that were missed one after another are one finding."""
    found: list[Finding] = []
    for latest, own in nights.each_series():
        # An unknown system is no job with a schedule, and a source that is no longer read shows nothing.
        # What a second log lacks, the first may have.
        calendar = calendars.get(latest.source)
        if not calendar or not calendar.read or latest.system == "Unknown" or latest.linked_by:
            continue
        now = calendar.for_timetable(calendar.read)
        due = nights.timetable(latest.series, calendar.load_day(now))
        missed = calendar.lacking(due) & (due.overdue < np.datetime64(now))
        if latest.status == "Running":  # then it is stuck, since a scheduler starts no second copy
            missed &= due.usual < nights.local_start[own[-1]]
        if (outer := nights.outer_series(latest.series)) is not None:
            # What did not start because its job did not, or has not got that far, is that job's news.
            job = nights.of_series(outer)
            missed &= np.isin(due.day, nights.day[job][nights.clean[job]])
        slots = np.flatnonzero(missed)
        found += (_missing(latest, due, slots[part], nights.local_start[own[-1]]) for part in streaks(slots))
    return found


def _missing(latest: Run, due: Timetable, streak: Ints, last_start: np.datetime64) -> Finding:
    first, last = due.day[streak[[0, -1]]].tolist()
    summary = (
        f"{latest.title} did not start for {words.on(first)} at its usual {due.usual[streak[0]].item():%H:%M}"
    )
    if last_start < due.usual[streak[0]]:
        summary += f"; it last started on {last_start.item():%Y-%m-%d at %H:%M}"
    elif len(streak) > 1:
        summary += f", nor the next {words.counted(len(streak) - 1, 'time')}, up to {words.on(last)}"
    nth_of_day = int(streak[0] - np.searchsorted(due.day, first))
    described = finding("missing", latest, (first, last), f"{summary}.", identity=(first, nth_of_day))
    return described._replace(PhaseBatchKey=None)


def stuck_findings(session: Session, nights: Nights, as_of: dict[str, datetime]) -> Iterator[Finding]:
    """A batch in a job that is stuck itself is told with that job. A second record that lacks its end is not stuck."""
    stuck = {}
    for batch in nights.runs(nights.status == "Running"):
        usual, now = nights.baseline_sec(batch), as_of.get(batch.source)
        if usual is not None and now and is_stuck((now - batch.first_seen).total_seconds(), usual):
            stuck[batch] = usual, now
    jobs = {batch.series for batch in stuck}
    for batch, (usual, now) in stuck.items():
        if nights.outer_series(batch.series) in jobs or batch.linked_by:
            continue
        where = "nothing in it is running"
        if work := outlook(session, nights, batch, now).work:
            where = f"{work.name} has been open for {words.duration(max((now - work.first_seen).total_seconds(), 0))}"
        day, so_far = batch.day, (now - batch.first_seen).total_seconds()
        yield finding(
            "stuck",
            batch,
            (day, max(day, to_day(now.date()))),
            f"{batch.title} of {words.on(day)} has not ended after {words.duration(so_far)}, "
            f"against the usual {words.duration(usual)}; {where}.",
            identity=batch.key,
            culprit=work,
            seconds=(usual, so_far),
            batch_extra_sec=so_far - usual,
        )
