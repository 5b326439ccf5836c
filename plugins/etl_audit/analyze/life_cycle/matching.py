"""Tells which stored finding a fresh one is."""

from collections import defaultdict
from collections.abc import Sequence

from etl_audit.analyze.findings.finding import Finding
from etl_audit.analyze.stats.grid import day_of
from etl_audit.config import Config

# How far the estimated first day of a step may move.
_DRIFT_DAYS = 14


def matches(found: Sequence[Finding], stored: Sequence[Finding], config: Config) -> dict[int, Finding]:
    """By place in ``found``. Most have their key.

    More nights can move a change's first day, or make a creep look like a step. A log that was read later can show
    in which job or task a thing lay, and a new name for a source changes every key.
    """
    left = {old.FindingKey: old for old in stored}
    pairs = {}
    for number, new in enumerate(found):
        # Two changes of one series within some weeks are found under one key.
        if new.FindingKey in left and not new.is_lasting and new.Kind != "faster":
            pairs[number] = left.pop(new.FindingKey)
    by_family, by_series = defaultdict(list), defaultdict(list)
    for old in left.values():
        by_family[_family(old)].append(old)
        by_series[old.SeriesKey].append(old)
    candidates = [
        (
            (
                old.is_resolved,
                new.SeriesKey != old.SeriesKey,
                new.SourceSystem != old.SourceSystem,
                _drift(new, old),
            ),
            number,
            old.FindingKey,
        )
        for number, new in enumerate(found)
        if number not in pairs
        for old in (
            *by_family[_family(new)],
            *(each for each in by_series[new.SeriesKey] if _is_same_spell(new, each)),
        )
        if _is_same_time(new, old)
        and (is_same_work(new, _as_named_now(old, config)) or _is_same_stop(new, old))
    ]
    for _, number, key in sorted(candidates):
        if number not in pairs and key in left:
            pairs[number] = left.pop(key)
    return pairs


def _as_named_now(old: Finding, config: Config) -> Finding:
    """The setting ``renamed`` gives a package or a job another series, and so its findings other keys."""
    if not (source := config.sources.get(old.Source)) or not source.renamed:
        return old
    package = old.PackageName and source.new_name(old.PackageName)
    return old._replace(PackageName=package, ETLPhase=source.new_name(old.ETLPhase))


def _family(finding: Finding) -> tuple[object, ...]:
    if finding.is_lasting or finding.is_trend or finding.Kind == "faster":
        return ("lasting" if finding.is_lasting else finding.Kind,)
    return finding.Kind, finding.Datekey, finding.Cause if finding.Kind == "volume" else None


def _is_same_spell(new: Finding, old: Finding) -> bool:
    """Late or corrected rows can move the first of several bad nights in a row."""
    is_spell = new.Kind in ("volume", "dropped", "missing", "deadline") and not (new.is_trend or old.is_trend)
    overlaps = new.Datekey <= old.LastDatekey and old.Datekey <= new.LastDatekey
    return is_spell and overlaps and (new.Kind, new.Cause) == (old.Kind, old.Cause)


def _is_same_stop(new: Finding, old: Finding) -> bool:
    """A batch that has not gone on has not failed again, though a late row may name another culprit."""
    is_same_run = (new.PhaseBatchKey, new.ObservedSec) == (old.PhaseBatchKey, old.ObservedSec)
    return new.Kind == "failure" and bool(new.PhaseBatchKey and new.ObservedSec) and is_same_run


def _drift(new: Finding, old: Finding) -> int:
    return abs(day_of(new.Datekey) - day_of(old.Datekey))


def _is_same_time(new: Finding, old: Finding) -> bool:
    if old.Kind in ("stuck", "missing") and old.is_resolved:  # a frequent job can have several on one date
        return False
    if (new.Kind, old.Kind) == ("creep", "step"):  # the first days of a fast creep look like a step
        return False
    if "creep" in (new.Kind, old.Kind) or new.is_trend:
        return new.Datekey <= old.LastDatekey and old.Datekey <= new.LastDatekey
    # What has ended is not what begins after it.
    return _drift(new, old) <= _DRIFT_DAYS and new.Datekey <= old.LastDatekey


def is_same_work(one: Finding, other: Finding) -> bool:
    """The same series, one inside the other, one batch under a new phase, or one package by its name."""
    names = ((one.PackageName, other.PackageName), (one.Item, other.Item), (one.TaskName, other.TaskName))
    if not all(None in pair or pair[0] == pair[1] for pair in names):
        return one.SeriesKey == other.SeriesKey and one.Kind != "failure"
    is_one_phase = (one.Source, one.ETLPhase) == (other.Source, other.ETLPhase)
    if one.PackageName or other.PackageName:
        return is_one_phase or one.PackageName == other.PackageName
    # A batch under a new phase has new keys, and is known only by how long it took.
    took_as_long = bool(one.ObservedSec) and one.ObservedSec == other.ObservedSec
    return is_one_phase or (one.Source == other.Source and took_as_long)
