"""Turns the spikes, steps and creeps of all three levels into findings."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.findings.batch_effect import batch_delays, in_batch, overheads
from etl_audit.analyze.findings.finding import Finding, finding
from etl_audit.analyze.findings.incidents import CROWD, Incident, crowds, told_once, without_second_records
from etl_audit.analyze.findings.nesting import Nesting
from etl_audit.analyze.runs import Level, by_key
from etl_audit.analyze.stats.causes import MIN_EXTRA_SEC, Neighbour, is_slow
from etl_audit.analyze.stats.detect import Slowdown, detect
from etl_audit.analyze.stats.history import History
from etl_audit.analyze.stats.trend import PAUSE_DAYS
from etl_audit.analyze.tree.delay import Cause
from etl_audit.analyze.tree.explain import Explainer
from etl_audit.analyze.tree.neighbours import Neighbours
from etl_audit.analyze.tree.nodes import to_seconds
from etl_audit.patterns import is_matched
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import answers

# The key of a lasting change comes from a stretch of days, since its first day is an estimate.
_KEY_DAYS = {"step": 28, "creep": 182}


def slowdown_findings(
    explainer: Explainer,
    histories: Mapping[Level, History],
    changed_dates: Collection[int],
    mute: Sequence[str],
) -> list[Finding]:
    """``changed_dates`` are the load dates that differ from what the stored findings were made of."""
    session, batches, detected = explainer.session, histories[Level.BATCH], []
    for level, history in histories.items():
        slowdowns = detect(history)
        runs = by_key(session, level, (history.key[slowdown.after[-1]] for slowdown in slowdowns))
        detected += [(slowdown, history, runs[history.key[slowdown.after[-1]]]) for slowdown in slowdowns]
    nesting = Nesting(session, [run for *_, run in detected])
    incidents = [
        Incident(slowdown, history, run, nesting.around(run), nesting.batches.get(run.top_key or 0))
        for slowdown, history, run in detected
        # A worker's time depends on what the queue dealt it. What was really slow is a child, or the whole master.
        if run.series not in nesting.callers
    ]
    incidents = told_once(
        without_second_records(incidents, lambda run: (nesting.package_of(run) or run).series)
    )

    for crowd in crowds(incidents):
        if whole := _as_one(session, crowd, batches):
            incidents = [*(each for each in incidents if each not in crowd), whole]
    beside = {each: _neighbour(explainer.neighbours, each) for each in incidents}
    # A muted package keeps its own row, which is what silences it.
    heard = [each for each in incidents if not (mute and is_matched(each.run.package or "", mute))]
    for crowd in _contended(heard, beside):
        whole = _as_one(session, crowd, batches)
        if whole and is_slow(whole.slowdown.observed_sec, whole.slowdown.baseline_sec):
            incidents = [*(each for each in incidents if each not in crowd), whole]
            beside[whole] = beside[_largest(crowd)]
    versions = _new_versions(session, incidents)
    gaps = overheads(explainer, incidents)
    delays = _stored_delays(session, incidents, changed_dates)
    delays |= batch_delays(explainer, (each for each in incidents if each not in delays), histories)
    found = []
    for each in incidents:
        row = _described(each, batches, beside[each], versions.get(each), gaps.get(each), delays.get(each))
        logs = ", ".join(nesting.other_logs(each.run))
        found.append(row._replace(Summary=f"{row.Summary} Also logged in {logs}.") if logs else row)
    return found


def _stored_delays(
    session: Session, incidents: list[Incident], changed_dates: Collection[int]
) -> dict[Incident, float]:
    """Walking a critical path takes time, so a finding keeps its figure while nothing up to its last night changes."""
    c = answers.findings.c
    query = sa.select(*c["SeriesKey", "PhaseBatchKey", "Kind", "BaselineSec", "ObservedSec", "BatchExtraSec"])
    settled = c.BatchExtraSec.is_not(None), c.LastDatekey < min(changed_dates, default=99999999)
    stored, delays = {tuple(old[:-1]): old.BatchExtraSec for old in session.rows(query.where(*settled))}, {}
    for each in incidents:
        own = each.slowdown
        key = own.series, each.run.batch_key, own.kind, round(own.baseline_sec, 3), round(own.observed_sec, 3)
        if key in stored:
            delays[each] = stored[key]
    return delays


def _largest(incidents: list[Incident]) -> Incident:
    return max(incidents, key=lambda each: each.slowdown.extra_sec)


def _contended(incidents: list[Incident], beside: dict[Incident, Neighbour | None]) -> list[list[Incident]]:
    """The spikes of each batch that has several, all from contention: they have one cause."""
    by_batch = defaultdict(list)
    for each in incidents:
        if each.slowdown.kind == "spike" and each.top:
            by_batch[each.top.key].append(each)
    return [own for own in by_batch.values() if len(own) > 1 and all(beside[each] for each in own)]


def _as_one(session: Session, crowd: list[Incident], batches: History) -> Incident | None:
    whole = in_batch(_largest(crowd), batches)
    if not whole or whole.extra_sec < MIN_EXTRA_SEC:
        return None
    (run,) = by_key(session, Level.BATCH, [batches.key[whole.after[-1]]]).values()
    return Incident(whole, batches, run, set(), run, [part for part in crowd if part.history is not batches])


def _neighbour(neighbours: Neighbours, incident: Incident) -> Neighbour | None:
    """Only a spike has one. A total is taken at its longest run."""
    run, slowdown = incident.run, incident.slowdown
    if slowdown.kind != "spike" or not run.end_utc or slowdown.verdict(incident.history).cause == "rows":
        return None
    lost = slowdown.extra_sec * min((run.seconds or 0) / slowdown.observed_sec, 1)
    return neighbours.beside(run, to_seconds(run.first_seen), to_seconds(run.end_utc), lost)


def _new_versions(session: Session, incidents: list[Incident]) -> dict[Incident, str]:
    """The steps with which a package's version changed, give or take two runs."""
    found = {}
    for each in (each for each in incidents if each.slowdown.kind == "step" and each.run.package):
        keys = each.history.key[[each.slowdown.before[-3:][0], each.slowdown.after[:3][-1]]].tolist()
        runs = by_key(session, each.run.level, keys)
        packages = by_key(session, Level.PACKAGE, (run.package_run_key for run in runs.values()))
        old, new = (packages.get(runs[key].package_run_key or 0) for key in keys)
        if old and new and old.version and new.version and old.version != new.version:
            found[each] = f"version {new.version} replaced {old.version} at that time"
    return found


def _described(
    incident: Incident,
    batches: History,
    neighbour: Neighbour | None,
    version: str | None,
    overhead: Cause | None,
    batch_extra: float | None,
) -> Finding:
    slowdown, run = incident.slowdown, incident.run
    verdict = slowdown.verdict(incident.history, neighbour, run.has_borrowed_rows)
    name = run.title + (
        "" if incident.history.is_run[slowdown.after[-1]] else ", in all its runs of a night,"
    )
    clauses = [f"{name} {_size(slowdown)}", version, overhead.summary if overhead else verdict.text]
    if verdict.cause == "contention" and 1 < len(incident.parts) <= CROWD:
        parts = sorted(incident.parts, key=lambda part: -part.slowdown.extra_sec)
        clauses.append(
            ", ".join(f"{part.run.name} lost {words.duration(part.slowdown.extra_sec)}" for part in parts)
        )
    elif incident.parts:
        largest = _largest(incident.parts)
        extra = words.duration(largest.slowdown.extra_sec)
        clauses.append(f"the largest single part is {largest.run.name}, with {extra} more")
    batch = in_batch(incident, batches)
    # A run that is its whole batch would be told twice, in figures that differ a little.
    if batch and incident.top and run.seconds != incident.top.seconds:
        clauses.append(_effect(batch, batch_extra))
    days = _KEY_DAYS.get(slowdown.kind)
    return finding(
        slowdown.kind,
        run,
        (slowdown.first_day, slowdown.last_day),
        f"{'; '.join(filter(None, clauses))}.",
        identity=slowdown.first_day // days if days else incident.history.key[slowdown.first_run],
        culprit=overhead.run if overhead else None,
        seconds=(slowdown.baseline_sec, slowdown.observed_sec),
        batch_extra_sec=batch_extra,
        cause=(overhead or verdict).cause,
    )


def _effect(batch: Slowdown, delay: float | None) -> str:
    took = f"took {words.duration(batch.observed_sec)} against {words.duration(batch.baseline_sec)}"
    if delay is None:
        return f"the batch {took}"
    if delay < 1:
        return "it did not delay the batch"
    return f"it added {words.duration(delay)} to the batch, which {took}"


def _size(slowdown: Slowdown) -> str:
    old, new = words.duration(slowdown.baseline_sec), words.duration(slowdown.observed_sec)
    ratio = words.times(slowdown.observed_sec, slowdown.baseline_sec)
    first, last = words.on(slowdown.first_day), words.on(slowdown.last_day)
    if slowdown.kind == "creep":
        rate = words.duration(
            slowdown.extra_sec / (slowdown.full_day - slowdown.first_day + 1) * words.MONTH_DAYS
        )
        growth = f"by {rate} a month, from {old} to {new}{ratio}"
        if not slowdown.is_over and slowdown.last_day - slowdown.full_day <= PAUSE_DAYS:
            return f"has grown since about {first} {growth}"
        since = f"was faster again after {last}" if slowdown.is_over else "is still slow"
        return f"grew from about {first} to about {words.on(slowdown.full_day)} {growth}, and {since}"
    if slowdown.kind == "step":
        when = f"took {new} from {first} to {last}" if slowdown.is_over else f"has taken {new} since {first}"
        return f"{when}, against {old} before{ratio}"
    when = f"{new} on {first}"
    if slowdown.runs_in_a_row > 1:
        when = f"up to {new} on {slowdown.runs_in_a_row} runs in a row from {first}"
    return f"took {when}, against the usual {old}{ratio}"
