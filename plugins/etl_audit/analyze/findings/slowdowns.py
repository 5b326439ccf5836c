"""Turns the spikes, steps, creeps and improvements of all three levels into findings."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from etl_audit.analyze.findings.batch_effect import batch_delays, in_batch, overheads
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import USUAL_AFTER_DAYS, Finding, finding
from etl_audit.analyze.findings.incidents import Incident, crowds, told_once, without_second_records
from etl_audit.analyze.findings.nesting import Nesting
from etl_audit.analyze.findings.slowdown_words import its_parts, rows_beside, what_happened, what_it_cost
from etl_audit.analyze.findings.tails import TAIL_DAYS, Tail, usual_spikes
from etl_audit.analyze.health.coincidences import OPEN_CAUSES
from etl_audit.analyze.runs import Level, Run, by_key
from etl_audit.analyze.stats.causes import MATTERS_SEC, MIN_EXTRA_SEC, Neighbour, is_slow
from etl_audit.analyze.stats.detect import Slowdown, detect
from etl_audit.analyze.stats.grid import day_of
from etl_audit.analyze.stats.history import History
from etl_audit.analyze.tree.delay import Cause
from etl_audit.analyze.tree.neighbours import Neighbours
from etl_audit.analyze.tree.nodes import to_seconds
from etl_audit.patterns import is_matched
from etl_audit.warehouse.session import Session

# The key of a lasting change comes from a stretch of days, since its first day is an estimate.
_KEY_DAYS = {"step": 28, "faster": 28, "creep": 182}


def slowdown_findings(evidence: Evidence) -> Iterator[Finding]:
    session, explainer = evidence.session, evidence.explainer
    detected = [each for level in Level for each in _detected(evidence, level)]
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
    tail = Tail(incidents, evidence.history(Level.PACKAGE))
    usual = usual_spikes(incidents, evidence.nights, tail)
    incidents = [each for each in incidents if each not in usual or each.slowdown.extra_sec >= MATTERS_SEC]
    for crowd in crowds(incidents):
        if whole := _as_one(evidence, crowd):
            incidents = [*(each for each in incidents if each not in crowd), whole]
    incidents = _in_play(evidence, incidents)

    beside = {each: _neighbour(explainer.neighbours, each) for each in incidents}
    # A muted package keeps its own row, which is what silences it.
    mute = evidence.config.mute
    heard = [each for each in incidents if not (mute and is_matched(each.run.package or "", mute))]
    for crowd in _contended(heard, beside):
        whole = _as_one(evidence, crowd)
        if whole and is_slow(whole.slowdown.observed_sec, whole.slowdown.baseline_sec):
            incidents = [*(each for each in incidents if each not in crowd), whole]
            beside[whole] = beside[_largest(crowd)]

    slower = [each for each in incidents if each.slowdown.kind != "faster"]
    gaps, delays = overheads(explainer, slower), batch_delays(explainer, slower)
    for each in incidents:
        logs = nesting.other_logs(each.run)
        notes = [_new_version(session, each), f"Also logged in {', '.join(logs)}." if logs else ""]
        if each.slowdown.kind == "faster":
            yield _improvement(each, notes)
        else:
            row = _slowdown(evidence, each, beside[each], gaps.get(each), delays.get(each), notes)
            # Chance does not bring more rows, or a neighbour.
            is_chance = (each in usual or tail.explains(each)) and row.Cause not in ("rows", "contention")
            yield row._replace(Severity="info", Stage=0) if is_chance else row


def _detected(evidence: Evidence, level: Level) -> list[tuple[Slowdown, History, Run]]:
    """Old spikes are there to show which of the new ones are usual."""
    history = evidence.history(level)
    found = detect(history, partial(evidence.is_expected, level))
    slowdowns = [
        each for each in found if each.kind != "spike" or each.last_day >= evidence.since - TAIL_DAYS
    ]
    runs = by_key(evidence.session, level, (history.key[each.after[-1]] for each in slowdowns))
    return [(each, history, runs[history.key[each.after[-1]]]) for each in slowdowns]


def _in_play(evidence: Evidence, incidents: list[Incident]) -> list[Incident]:
    """It takes some normal nights to show that a change is over, and by then its last day lies before ``since``."""
    since = {
        (old.SeriesKey, old.Kind): min(day_of(old.Datekey), evidence.since)
        for old in evidence.stored
        if old.is_lasting and not old.is_resolved
    }
    return [
        each
        for each in incidents
        if _last_news(each.slowdown) >= since.get((each.run.series, each.slowdown.kind), evidence.since)
    ]


def _last_news(slowdown: Slowdown) -> float:
    if slowdown.kind == "faster":
        return min(slowdown.last_day, slowdown.first_day + USUAL_AFTER_DAYS)
    return slowdown.last_day if slowdown.is_over or slowdown.kind == "spike" else float("inf")


def _largest(incidents: list[Incident]) -> Incident:
    return max(incidents, key=lambda each: each.slowdown.extra_sec)


def _contended(incidents: list[Incident], beside: dict[Incident, Neighbour | None]) -> list[list[Incident]]:
    """The spikes of each batch that has several, all from contention: they have one cause."""
    by_batch = defaultdict(list)
    for each in incidents:
        if each.slowdown.kind == "spike" and each.top:
            by_batch[each.top.key].append(each)
    return [own for own in by_batch.values() if len(own) > 1 and all(beside[each] for each in own)]


def _as_one(evidence: Evidence, crowd: list[Incident]) -> Incident | None:
    whole, batches = in_batch(_largest(crowd), evidence.nights), evidence.nights.history
    if not whole or whole.extra_sec < MIN_EXTRA_SEC:
        return None
    (run,) = by_key(evidence.session, Level.BATCH, [batches.key[whole.after[-1]]]).values()
    return Incident(whole, batches, run, set(), run, [part for part in crowd if part.history is not batches])


def _neighbour(neighbours: Neighbours, incident: Incident) -> Neighbour | None:
    """Only a spike has one. A total is taken at its longest run."""
    run, slowdown = incident.run, incident.slowdown
    if slowdown.kind != "spike" or not run.end_utc or slowdown.verdict(incident.history).cause == "rows":
        return None
    lost = slowdown.extra_sec * min((run.seconds or 0) / slowdown.observed_sec, 1)
    return neighbours.beside(run, to_seconds(run.first_seen), to_seconds(run.end_utc), lost)


def _new_version(session: Session, incident: Incident) -> str:
    """Where a package's version changed with a step, give or take two runs."""
    slowdown = incident.slowdown
    if slowdown.kind not in ("step", "faster") or not incident.run.package:
        return ""
    keys = incident.history.key[[slowdown.before[-3:][0], slowdown.after[:3][-1]]].tolist()
    runs = by_key(session, incident.run.level, keys)
    packages = by_key(session, Level.PACKAGE, (run.package_run_key for run in runs.values()))
    old, new = (packages.get(runs[key].package_run_key or 0) for key in keys)
    if old and new and old.version and new.version and old.version != new.version:
        return f"Version {new.version} replaced {old.version} at that time."
    return ""


def _coincidence(evidence: Evidence, incident: Incident) -> str:
    """Of a crowd, that of its largest part. A creep has no day on which it came."""
    incident = _largest(list(incident.parts)) if incident.parts else incident
    slowdown = incident.slowdown
    if slowdown.kind == "creep" or not evidence.config.databases:
        return ""
    (first,) = by_key(
        evidence.session, incident.run.level, [incident.history.key[slowdown.first_run]]
    ).values()
    sentence = evidence.coincidences.sentence(first, slowdown.baseline_sec)
    return sentence and f"{sentence}."


def _slowdown(
    evidence: Evidence,
    incident: Incident,
    neighbour: Neighbour | None,
    overhead: Cause | None,
    delay: float | None,
    notes: list[str],
) -> Finding:
    slowdown, run = incident.slowdown, incident.run
    verdict = slowdown.verdict(incident.history, neighbour, run.has_borrowed_rows)
    # A name keeps its letter case, also at the start of a sentence.
    begins_with_name = overhead or (verdict.cause == "contention" and verdict.rows is None)
    cause = overhead.summary if overhead else verdict.text
    sentences = (
        what_happened(incident),
        what_it_cost(incident, in_batch(incident, evidence.nights), delay),
        f"The cause: {cause}." if begins_with_name else f"{cause[0].upper()}{cause[1:]}.",
        its_parts(incident, verdict.cause == "contention"),
        _coincidence(evidence, incident) if (overhead or verdict).cause in OPEN_CAUSES else "",
        *notes,
    )
    routine, cost = evidence.routine(run), slowdown.extra_sec if delay is None else delay
    matters = routine.minds_delay(cost)
    return finding(
        slowdown.kind,
        "warning" if matters else "info",
        run,
        (slowdown.first_day, slowdown.last_day),
        " ".join(sentences),
        is_over=slowdown.is_over,
        identity=_identity(incident),
        culprit=overhead.run if overhead else None,
        seconds=(slowdown.baseline_sec, slowdown.observed_sec),
        batch_extra_sec=delay,
        cause=(overhead or verdict).cause,
        # It is worse each time its cost has trebled.
        stage=int(math.log(cost / routine.notice_sec, 3)) if matters else 0,
    )


def _improvement(incident: Incident, notes: list[str]) -> Finding:
    slowdown = incident.slowdown
    summary = " ".join((what_happened(incident), rows_beside(incident), its_parts(incident, False), *notes))
    days, seconds = (slowdown.first_day, slowdown.last_day), (slowdown.baseline_sec, slowdown.observed_sec)
    row = finding(
        "faster", "info", incident.run, days, summary, identity=_identity(incident), seconds=seconds
    )
    return row.ended("lapsed") if slowdown.is_over or _last_news(slowdown) < slowdown.last_day else row


def _identity(incident: Incident) -> int:
    days = _KEY_DAYS.get(incident.slowdown.kind)
    return (
        incident.slowdown.first_day // days
        if days
        else int(incident.history.key[incident.slowdown.first_run])
    )
