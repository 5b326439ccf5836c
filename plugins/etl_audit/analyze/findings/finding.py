"""One incident, and the key that it keeps as later nights arrive."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.grid import datekey_of, day_of
from etl_audit.warehouse.tables import answers

SLOWDOWNS = ("spike", "step", "creep")
# How far the estimated first day of an incident may move while it stays the same incident.
DRIFT_DAYS = {"spike": 0, "step": 14, "creep": 90}
SUMMARY_LENGTH = answers.findings.c.Summary.type.length // 2  # type: ignore[attr-defined]


class Finding(NamedTuple):
    """A row of ``aud.Findings``. ``LastDatekey`` is the last load date on which it was observed."""

    FindingKey: int
    Kind: str
    Source: str
    ETLPhase: str
    SourceSystem: str
    PackageName: str | None
    TaskName: str | None
    SeriesKey: int
    PhaseBatchKey: int | None
    Datekey: int
    LastDatekey: int
    BaselineSec: float | None
    ObservedSec: float | None
    BatchExtraSec: float | None
    Cause: str | None
    Summary: str
    Item: str | None


def finding(
    kind: str,
    run: Run,
    days: tuple[int, int],
    summary: str,
    *,
    identity: object = None,
    culprit: Run | None = None,
    seconds: tuple[float | None, float | None] = (None, None),
    batch_extra_sec: float | None = None,
    cause: str | None = None,
) -> Finding:
    """About the series of a run, from a first to a last day. ``seconds`` are baseline and observed.

    The key comes from the series and the first day, or ``identity`` in that day's place. ``culprit`` is a
    deeper run that gives the package's and task's names.
    """
    figures = (None if part is None else round(part, 3) for part in (*seconds, batch_extra_sec))
    key, work = _key(kind, run.series, days[0] if identity is None else identity), culprit or run
    where = run.source, run.phase, run.system, work.package, work.task, run.series, run.batch_key
    text = " ".join(summary.split())[:SUMMARY_LENGTH]
    return Finding._make((key, kind, *where, *map(datekey_of, days), *figures, cause, text, work.item))


def with_known_keys(found: list[Finding], stored: Sequence[Finding]) -> list[Finding]:
    """Give each slowdown the key under which it was stored before, if it was. No two share a key.

    More nights can move its first day, turn a step into a creep, or show which task it lies in.
    """
    earlier, pairs = defaultdict(list), []
    for old in (old for old in stored if old.Kind in SLOWDOWNS):
        earlier[_batch(old), old.Kind == "spike"].append(old)
    for number, new in enumerate(found):
        for old in earlier[_batch(new), new.Kind == "spike"] if new.Kind in SLOWDOWNS else []:
            drift = abs(day_of(new.Datekey) - day_of(old.Datekey))
            if drift <= max(DRIFT_DAYS[new.Kind], DRIFT_DAYS[old.Kind]) and _same_work(new, old):
                distance = (new.SeriesKey != old.SeriesKey, new.Kind != old.Kind, drift)
                pairs.append((distance, new.FindingKey != old.FindingKey, number, old.FindingKey))
    keys: dict[int, int] = {}
    taken = set()
    for *_, number, key in sorted(pairs):
        if number not in keys and key not in taken:
            keys[number] = key
            taken.add(key)
    for number, new in enumerate(found):
        if number not in keys:
            key = new.FindingKey
            while key in taken:
                key = _key(key)
            keys[number] = key
            taken.add(key)
    return [new._replace(FindingKey=keys[number]) for number, new in enumerate(found)]


def _key(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256("|".join(map(str, parts)).encode()).digest()[:8]) >> 1


def _batch(row: Finding) -> tuple[str, str, str]:
    return row.Source, row.ETLPhase, row.SourceSystem


def _same_work(one: Finding, other: Finding) -> bool:
    """The same series, or one inside the other."""
    names = ((one.PackageName, other.PackageName), (one.Item, other.Item), (one.TaskName, other.TaskName))
    return one.SeriesKey == other.SeriesKey or all(None in pair or pair[0] == pair[1] for pair in names)
