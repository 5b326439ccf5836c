"""Lays what an analysis found over what is stored, so that findings hold still and each change is news once."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import Finding, key_of
from etl_audit.analyze.life_cycle.disproof import is_disproved, is_withdrawn, withdrawn
from etl_audit.analyze.life_cycle.endings import by_its_runs, unseen
from etl_audit.analyze.life_cycle.horizon import Horizon
from etl_audit.analyze.life_cycle.matching import matches
from etl_audit.analyze.life_cycle.stored import acknowledged_keys, pass_on_acknowledgements

Change = Literal["new", "worse", "again", "resolved"]
_NOISE = 1.1


class Outcome(NamedTuple):
    """Both are oldest first."""

    findings: list[Finding]
    changes: list[tuple[Change, Finding]]


def carry_on(
    evidence: Evidence, horizon: Horizon, found: Sequence[Finding], unjudged: Collection[str]
) -> Outcome:
    """Where the past was rewritten, what is stored only lends its id, and tells what is known already.

    ``unjudged`` are the kinds that were not looked for.
    """
    stored = evidence.stored
    # A source cannot be judged while its settings are wrong, so its findings stay as they are.
    faults = evidence.config.faults
    held = [each for each in stored if each.Source in faults]
    found = sorted((each for each in found if each.Source not in faults), key=_in_order)
    matched = matches(found, stored, evidence.config)
    lasting = [each for each in found if each.is_lasting and not each.is_resolved]
    pairs: list[tuple[Finding | None, Finding]] = []
    ids = {each.under(each.FindingKey).FindingId for each in stored}
    for number, new in enumerate(found):
        if old := matched.get(number):
            if new.Kind == "spike" and new.is_resolved and not old.is_resolved:
                new = by_its_runs(evidence, new, lasting)
            pairs.append((old, _updated(old, new, horizon.is_rewritten)))
        else:
            while new.FindingId in ids:
                new = new.under(key_of(new.FindingKey))
            ids.add(new.FindingId)
            pairs.append((None, new))
    for old in set(stored) - {*matched.values(), *held}:
        if left := old if old.Kind in unjudged else _left_of(evidence, horizon, old, lasting):
            pairs.append((old, left))

    pass_on_acknowledgements(evidence.session, stored, [new for old, new in pairs if old is None])
    quieted, outcome = acknowledged_keys(evidence.session, horizon.now.date()), Outcome([], [])
    for old, new in sorted(pairs, key=lambda pair: _in_order(pair[1])):
        if not new.is_resolved and (horizon.is_retired(new) or new.Source not in evidence.config.sound_names):
            new = new.ended("lapsed")
        if not new.is_resolved:
            new = new._replace(State="acknowledged" if new.FindingKey in quieted else "open")
        change = _change(old, new)
        # A setting can make worse what is long over.
        may_be_history = change == "new" or (change == "worse" and horizon.is_rewritten and new.is_resolved)
        if horizon.is_news(new) if may_be_history else change in ("worse", "again"):
            new = new._replace(NewsUtc=horizon.now)
        outcome.findings.append(new)
        outcome.changes.extend([(change, new)] if change else [])
    return outcome._replace(findings=sorted([*outcome.findings, *held], key=_in_order))


def _in_order(finding: Finding) -> tuple[object, ...]:
    return (
        finding.Datekey,
        finding.ETLPhase,
        finding.SourceSystem,
        finding.Kind,
        finding.Summary,
        finding.FindingKey,
    )


def _updated(old: Finding, new: Finding, is_rewritten: bool) -> Finding:
    """It keeps its id, its kind and the worst that it has been."""
    new = new.under(old.FindingKey)._replace(Kind=old.Kind, NewsUtc=old.NewsUtc)
    if is_rewritten or is_withdrawn(old):
        # One that lapsed at the time owes no recovery now.
        return new.ended(old.Resolution) if old.is_resolved and new.is_resolved else new
    if old.is_resolved:
        is_back = new.Kind != "faster" and (new.LastDatekey > old.LastDatekey or new.gravity > old.gravity)
        # A forecast that lies a year ahead comes and goes with a few nights, so it must come near to return.
        is_back &= not new.is_trend or new.Stage > 0
        # Only a failure's words come from its runs alone. The others' figures move with later nights.
        is_changed = new.Summary != old.Summary if new.Kind == "failure" else is_back and not new.is_resolved
        # What is critical lies at no threshold: it is open again only if the rows that ended it have changed.
        is_undone = new.Severity == "critical" and old.Resolution == "recovered" and not new.is_resolved
        if not (is_changed or is_undone):
            return old
    # Where nights are counted and the first ones fall away, the next bad night must still be news.
    is_recounted = new.Severity == "critical" and new.Datekey > old.Datekey
    if new.gravity >= old.gravity or is_recounted:
        return new
    return new._replace(Severity=old.Severity, Stage=old.Stage)


def _left_of(
    evidence: Evidence, horizon: Horizon, old: Finding, lasting: Sequence[Finding]
) -> Finding | None:
    """What stays of one that was not found again."""
    has_lost_its_batch = old.PhaseBatchKey and evidence.nights.place_of(old.PhaseBatchKey) is None
    if has_lost_its_batch and (horizon.is_rewritten or old.is_resolved):
        return None
    # After a rewrite only those stay that no analysis could find again, and those that owe a recovery.
    is_provisional = old.Kind == "stuck" or (old.is_lasting and not old.is_resolved)
    stays = not horizon.is_rewritten or (is_provisional and old.State is not None)
    if not stays and (old.is_resolved or old.NewsUtc is None):
        return None
    if is_disproved(evidence, old):
        return withdrawn(old)
    left = old if old.is_resolved else unseen(evidence, old, lasting)
    return left if stays or left.Resolution == "recovered" else None


def _change(old: Finding | None, new: Finding) -> Change | None:
    if old is None:
        return "new"
    if old.State is None:  # an earlier release stored it
        return None
    # A step or spike whose cost lies at the edge of a stage crosses it by noise alone.
    is_level = new.Kind in ("step", "spike") and (new.ObservedSec or 0) < (old.ObservedSec or 0) * _NOISE
    if (
        new.State != "acknowledged"
        and new.gravity > old.gravity
        and not (is_level and new.Severity == old.Severity)
    ):
        return "worse"
    if new.State == old.State or new.State == "acknowledged":
        return None
    return "resolved" if new.is_resolved else "again"
