"""What a slowdown did to its batch, and where on the critical path it lies."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from etl_audit.analyze.findings.incidents import Incident
from etl_audit.analyze.runs import Level, by_key, children_of, runs_with
from etl_audit.analyze.stats.detect import Slowdown
from etl_audit.analyze.stats.grid import Ints, median
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.tree.delay import Cause
from etl_audit.analyze.tree.explain import Explainer
from etl_audit.analyze.tree.nodes import MOMENT_SEC, Earlier

_OVERHEADS = ("waiting", "validation", "new")


def in_batch(incident: Incident, nights: Nights) -> Slowdown | None:
    """The same nights, as the outermost batch saw them. One of many in a burst has no time of its own."""
    slowdown, history, batches = incident.slowdown, incident.history, nights.history
    place = nights.place_of(incident.run.top_key)
    if place is None or (series := nights.series[place]) in batches.totalled:
        return None

    def on_days_of(runs: Ints) -> Ints:
        alike = np.flatnonzero((batches.series == series) & batches.clean)
        return alike[np.isin(batches.day[alike], history.day[runs])]

    if slowdown.kind == "spike":  # a restart is as long as its night
        after = nights.entry[[place]]
        before, usual, took = after[:0], nights.baseline[[place]], np.array([nights.night_sec(place)])
    else:
        before, after = on_days_of(slowdown.before), on_days_of(slowdown.after)
        usual, took = batches.seconds[before], batches.seconds[after]
    if not len(usual) or not len(after) or np.isnan(usual[0] + took[0]):
        return None
    return replace(
        slowdown,
        series=int(series),
        baseline_sec=float(median(usual)),
        observed_sec=float(median(took)),
        first_run=int(after[np.argmin(batches.started[after])]),
        before=before,
        after=after,
    )


def batch_delays(explainer: Explainer, incidents: Iterable[Incident]) -> dict[Incident, float]:
    """What each added to its batch: the part of it on the critical path, and no more than the batch grew.

    A spike is followed on its worst night, and a lasting change on a middling one. Some have no answer.
    """
    session, batches = explainer.session, explainer.nights.history
    delays, growth, alike = {}, {}, defaultdict(list)
    for each in incidents:
        if each.history is batches and each.run.top_key == each.run.key:
            delays[each] = each.slowdown.extra_sec
        elif (whole := in_batch(each, explainer.nights)) and whole.extra_sec <= 0:
            delays[each] = 0.0
        elif whole and each.top and (each.run.seconds or 0) >= (each.top.seconds or 0) - MOMENT_SEC:
            delays[each] = min(each.slowdown.extra_sec, whole.extra_sec)  # it is all of its batch
        elif whole:
            growth[each] = whole.extra_sec
            night = sorted(whole.after, key=lambda run: batches.seconds[run])[len(whole.after) // 2]
            last_before = int(batches.day[whole.before].max()) if len(whole.before) else None
            alike[int(batches.key[night]), last_before].append(each)

    nights = by_key(session, Level.BATCH, (key for key, _ in alike))
    for (key, last_before), own in alike.items():
        batch = nights[key]
        clean = explainer.nights.clean_before(batch.series, last_before + 1 if last_before else batch.day)
        # Reading the tasks of other packages would take most of a walk's time, and change little.
        around = (series for each in own for series in (each.slowdown.series, *each.enclosing))
        opened = runs_with(
            session, Level.PACKAGE, "series", around, Level.PACKAGE.c.LoadDatekey == batch.datekey
        )
        earlier = Earlier(session, clean, Level.TASK.c.PackageKey.in_({run.package_key for run in opened}))
        attempts = explainer.nights.attempts(batch)
        walk = explainer.walk(attempts, earlier, earlier.medians if last_before else explainer.usual)
        logged = {node.run.series for node in walk.root.held()}
        for each in (each for each in own if each.slowdown.series in logged):
            delays[each] = min(walk.share_of(each.slowdown.series) * each.slowdown.extra_sec, growth[each])
    return delays


def overheads(explainer: Explainer, incidents: list[Incident]) -> dict[Incident, Cause]:
    """Where a slowdown lies if no inner run stands out: in a gap, validation, new work, or a step that always varies."""
    session = explainer.session
    open_cases = [
        each
        for each in incidents
        if each.slowdown.kind != "creep"
        and sum(part.slowdown.extra_sec for part in each.parts) < each.slowdown.extra_sec / 2
    ]
    keys = [each.run.package_run_key for each in open_cases]
    callers = {run.parent_key for run in children_of(session, keys)}
    with_tasks = {run.parent_key for run in runs_with(session, Level.TASK, "parent_key", keys)}

    @cache
    def causes(batch_key: int | None) -> list[Cause]:
        batches = by_key(session, Level.BATCH, [batch_key]).values()
        return [cause for batch in batches for cause in explainer.explain(batch).causes]

    found = {}
    for each in open_cases:
        run, slowdown = each.run, each.slowdown
        holds_packages = run.level is Level.BATCH or run.package_run_key in callers
        if holds_packages or run.key in with_tasks:
            # A spike's worst night, or a step's third: its first can be a spike that came the night before.
            (night,) = by_key(session, run.level, each.history.key[slowdown.after[:3][-1:]]).values()
            for cause in causes(night.batch_key):
                is_inside = holds_packages or (cause.package, cause.item) == (run.package, run.item)
                # Only a batch is sure to hold the work that is named.
                is_named = cause.cause in _OVERHEADS or (run.level is Level.BATCH and cause.run is not None)
                if is_inside and is_named and 0.5 <= cause.extra_sec / slowdown.extra_sec <= 2:
                    found[each] = cause
    return found
