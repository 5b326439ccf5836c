"""Findings as the commands print them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from etl_audit.analyze.findings.finding import Finding
from etl_audit.analyze.life_cycle.stored import read_acknowledgements, read_findings
from etl_audit.analyze.stats.grid import date_of
from etl_audit.errors import AuditError
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.alerts import horizons

if TYPE_CHECKING:
    from etl_audit.analyze.life_cycle.carry_on import Outcome

# Of what needs no look, such as the history that a first load brings.
_MOST_SHOWN = 20


@dataclass(frozen=True)
class Listing:
    """``everything`` also has those that are not shown."""

    shown: list[Finding]
    everything: list[Finding]
    acknowledgements: dict[int, Any]

    def lines(self) -> list[str]:
        return [
            *(_line(each.State, each) + self._note(each) for each in self.shown),
            _totals(self.everything),
        ]

    def as_data(self) -> list[dict[str, Any]]:
        return [
            as_data(each) | {"acknowledged_until": ack and ack.UntilDate, "note": ack and ack.Note}
            for each in self.shown
            for ack in [self.acknowledgements.get(each.FindingKey)]
        ]

    def _note(self, finding: Finding) -> str:
        ack = self.acknowledgements.get(finding.FindingKey)
        until = ack and ack.UntilDate and finding.State == "acknowledged" and f" Quiet until {ack.UntilDate}."
        return (until or "") + (f" Note: {' '.join(ack.Note.split())}" if ack and ack.Note else "")


def read_listing(session: Session, since: date | None, shows_all: bool) -> Listing:
    """With no analysis, an empty list would pass for good news."""
    stored = read_findings(session)
    if not session.value(sa.select(sa.func.count()).select_from(horizons)) or any(
        not each.State for each in stored
    ):
        raise AuditError("The loaded runs have not been analyzed yet. Run etl-audit analyze.")
    seen = [each for each in stored if date_of(each.LastDatekey) >= (since or date.min)]
    return Listing(
        [each for each in seen if shows_all or each.State == "open"], seen, read_acknowledgements(session)
    )


def changed_lines(outcome: "Outcome") -> list[str]:
    """The newest end up nearest to the prompt."""
    minor = [
        each.FindingKey for change, each in outcome.changes if change == "new" and not each.needs_attention
    ]
    hidden = set(minor[:-_MOST_SHOWN])
    lines = [f"And {len(hidden):,} earlier, which etl-audit findings --all lists."] if hidden else []
    for change, each in outcome.changes:
        if each.FindingKey not in hidden:
            lines.append(_line("past" if change == "new" and each.is_resolved else change, each))
    return [
        *lines,
        *(["Nothing has changed."] if outcome.findings and not lines else []),
        _totals(outcome.findings),
    ]


def as_data(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.FindingId,
        "severity": finding.Severity,
        "state": finding.State,
        "kind": finding.Kind,
        "source": finding.Source,
        "phase": finding.ETLPhase,
        "system": finding.SourceSystem,
        "package": finding.PackageName,
        "item": finding.Item,
        "task": finding.TaskName,
        "date": date_of(finding.Datekey),
        "last_date": date_of(finding.LastDatekey),
        "baseline_sec": finding.BaselineSec,
        "observed_sec": finding.ObservedSec,
        "batch_extra_sec": finding.BatchExtraSec,
        "cause": finding.Cause,
        "summary": finding.Summary,
    }


def _line(state: str, finding: Finding) -> str:
    what = f"{finding.Severity:<8}  {finding.Kind:<8}  {date_of(finding.Datekey)}"
    return f"{finding.FindingId}  {state:<8}  {what}  {finding.Summary}"


def _totals(findings: Sequence[Finding]) -> str:
    counts = Counter(each.Severity if each.State == "open" else each.State for each in findings)
    parts = [f"{counts[name]:,} {name}" for name in ("critical", "warning", "info") if counts[name]]
    closed = [f"{counts[name]:,} {name}" for name in ("acknowledged", "resolved") if counts[name]]
    opened = f"{', '.join(parts)} open" if parts else "none open" if closed else "none"
    return f"Findings: {'; '.join([opened, *closed])}."
