"""One incident: a row of ``aud.Findings``."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Self

from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.grid import datekey_of
from etl_audit.patterns import is_matched
from etl_audit.warehouse.tables import answers

Severity = Literal["info", "warning", "critical"]
# Only a recovery is good news. A finding lapses when it has become the usual, or its work is retired.
Ending = Literal["recovered", "lapsed"]

RANKS: dict[str | None, int] = {None: 0, "info": 0, "warning": 1, "critical": 2}
SLOWDOWNS = ("spike", "step", "creep")
# By then an empty table, dropped work or an improvement is how things are.
USUAL_AFTER_DAYS = 28
SUMMARY_LENGTH = answers.findings.c.Summary.type.length // 2  # type: ignore[attr-defined]
# No two look alike, and with no vowels no id is a word, or a number to Excel.
_LETTERS, _DIGITS = "bcdfghjkmnpqrstvwxz", "23456789"


class Finding(NamedTuple):
    """warehouse/tables/answers.py explains the columns."""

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
    Severity: Severity
    State: str
    FindingId: str
    Resolution: Ending | None
    Stage: int
    NewsUtc: datetime | None

    @property
    def is_resolved(self) -> bool:
        return self.State == "resolved"

    @property
    def is_lasting(self) -> bool:
        return self.Kind in ("step", "creep")

    @property
    def is_trend(self) -> bool:
        return self.Kind == "deadline" and self.PhaseBatchKey is None

    @property
    def needs_attention(self) -> bool:
        return self.State == "open" and self.Severity != "info"

    @property
    def gravity(self) -> tuple[int, int]:
        return RANKS[self.Severity], self.Stage or 0

    def is_muted(self, mute: Sequence[str]) -> bool:
        """Muting is for packages known to be slow, so their failures are still told."""
        return bool(mute) and self.Kind in SLOWDOWNS and is_matched(self.PackageName or self.ETLPhase, mute)

    def ended(self, resolution: Ending | None) -> Self:
        """With None, it is still going on."""
        return self._replace(State="resolved" if resolution else "open", Resolution=resolution)

    def under(self, key: int) -> Self:
        number, first = divmod(key, len(_LETTERS))
        signs = _LETTERS + _DIGITS
        rest = (signs[number // len(signs) ** place % len(signs)] for place in range(5))
        return self._replace(FindingKey=key, FindingId=_LETTERS[first] + "".join(rest))


class Subject(NamedTuple):
    """What a finding is about, where that is no run."""

    source: str
    phase: str
    system: str
    series: int
    item: str | None = None
    package: None = None
    task: None = None
    batch_key: None = None
    top_key: None = None


def finding(
    kind: str,
    severity: Severity,
    run: Run | Subject,
    days: tuple[int, int],
    summary: str,
    *,
    is_over: bool = False,
    identity: object = None,
    culprit: Run | None = None,
    seconds: tuple[float | None, float | None] = (None, None),
    batch_extra_sec: float | None = None,
    cause: str | None = None,
    stage: int = 0,
) -> Finding:
    """About the series of a run, from a first to a last day. ``seconds`` are baseline and observed.

    The key comes from the series and the first day, or ``identity`` in that day's place. ``culprit`` is a
    deeper run that gives the package's and task's names.
    """
    baseline, observed, extra = (
        None if part is None else round(float(part), 3) for part in (*seconds, batch_extra_sec)
    )
    work = culprit or run
    row = Finding(
        FindingKey=0,
        Kind=kind,
        Source=run.source,
        ETLPhase=run.phase,
        SourceSystem=run.system,
        PackageName=work.package,
        TaskName=work.task,
        SeriesKey=run.series,
        PhaseBatchKey=run.batch_key or run.top_key,
        Datekey=datekey_of(days[0]),
        LastDatekey=datekey_of(days[1]),
        BaselineSec=baseline,
        ObservedSec=observed,
        BatchExtraSec=extra,
        Cause=cause,
        Summary=" ".join(summary.split())[:SUMMARY_LENGTH],
        Item=work.item,
        Severity=severity,
        State="open",
        FindingId="",
        Resolution=None,
        Stage=int(stage),
        NewsUtc=None,
    )
    key = key_of(kind, run.series, days[0] if identity is None else identity)
    return row.under(key).ended("recovered" if is_over else None)


def key_of(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256("|".join(map(str, parts)).encode()).digest()[:8]) >> 1
