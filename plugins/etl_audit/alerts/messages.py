"""Groups the pending alerts into messages, and words them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.findings.finding import RANKS, Finding
from etl_audit.analyze.runs import Level, Run, by_key
from etl_audit.config import Route
from etl_audit.patterns import is_matched
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.alerts import outbox

# More than this, as after an outage, go out as one message.
MAX_MESSAGES = 10
_MAX_FINDINGS = 50
# The most pressing first: what a title says of each, and of its recovery.
_TITLES = {
    "missing": ("did not start", "has started again"),
    "failure": ("had a failure", "has succeeded again"),
    "stuck": ("seems stuck", "is no longer stuck"),
    "empty": ("loaded no rows", "loads rows again"),
    "deadline": ("is late for its deadline", "is on time again"),
    "brief": ("may have done nothing", "takes its usual time again"),
    "volume": ("loaded an unusual volume", "has its usual volume again"),
    "dropped": ("left out work", "runs all its work again"),
    "shrank": ("lost many rows", "has its rows again"),
    "stalled": ("stopped growing", "grows again"),
    "step": ("has become slower", "is back to its usual time"),
    "spike": ("was slow", "is back to its usual time"),
    "creep": ("is getting slower", "is faster again"),
    "trend": ("is heading for its deadline", "no longer heads for its deadline"),
}


class Alert(NamedTuple):
    row: Any  # of the outbox
    finding: Finding
    top: Run | None  # the outermost batch around it

    @property
    def subject(self) -> str:
        finding = self.finding
        return (
            "trend"
            if finding.is_trend
            else finding.Cause
            if finding.Cause in ("empty", "brief")
            else finding.Kind
        )

    @property
    def batch(self) -> str:
        """Or the package that ran outside any batch, or the table."""
        finding = self.finding
        if self.top:
            return self.top.title
        if (name := finding.PackageName or finding.Item) and not finding.PhaseBatchKey:
            return words.batch_title(name, finding.Source)
        return words.batch_title(finding.ETLPhase, finding.SourceSystem)

    def is_for(self, route: Route) -> bool:
        """Its phase is that of its outermost batch, or else its own."""
        phases = [*([self.top.phase] if self.top else []), self.finding.ETLPhase]
        excluded = [pattern for pattern in route.phases if pattern.startswith("!")]
        is_chosen = any(is_matched(phase, route.phases) for phase in phases)
        is_chosen &= all(is_matched(phase, excluded) for phase in phases)
        return is_chosen and RANKS[self.finding.Severity] >= RANKS[route.severity]


class Message(NamedTuple):
    title: str
    body: str
    type: Literal["failure", "warning", "success"]
    alerts: list[Alert]


def pending_alerts(session: Session, findings: Sequence[Finding]) -> list[Alert]:
    """Those whose finding is gone, as after ``forget``, are dropped."""
    known = {each.FindingKey: each for each in findings}
    rows = session.rows(sa.select(outbox).where(outbox.c.IsPending == sa.true()))
    for row in (row for row in rows if row.FindingKey not in known):
        session.delete(outbox, outbox.c.FindingKey == row.FindingKey)
    pairs = [(row, known[row.FindingKey]) for row in rows if row.FindingKey in known]
    batches = by_key(session, Level.BATCH, (finding.PhaseBatchKey for _, finding in pairs))
    tops = by_key(session, Level.BATCH, (batch.top_key for batch in batches.values()))
    top_of = {key: tops.get(batch.top_key or 0) for key, batch in batches.items()}
    return [Alert(row, finding, top_of.get(finding.PhaseBatchKey or 0)) for row, finding in pairs]


def messages_of(alerts: Sequence[Alert], report_url: str | None) -> list[Message]:
    """One per batch and night, and one for each batch's recoveries. Those come first, as what is wrong now is newer."""
    messages = []
    for is_recovery in (True, False):
        groups = defaultdict(list)
        for alert in sorted(alerts, key=lambda each: (each.finding.LastDatekey, each.finding.Summary)):
            if bool(alert.row.IsRecovery) == is_recovery:
                groups[alert.batch, None if is_recovery else alert.finding.LastDatekey].append(alert)
        own = [_message(group, is_recovery, report_url) for group in groups.values()]
        if len(own) > MAX_MESSAGES:
            whole = _message([alert for group in groups.values() for alert in group], is_recovery, report_url)
            own = [
                whole._replace(title=f"etl-audit: {len(own)} {'recoveries' if is_recovery else 'incidents'}")
            ]
        messages += own
    return messages


def _message(alerts: list[Alert], is_recovery: bool, report_url: str | None) -> Message:
    alerts = sorted(
        alerts, key=lambda each: (-RANKS[each.finding.Severity], list(_TITLES).index(each.subject))
    )
    first = alerts[0]
    title = " ".join(f"etl-audit: {first.batch} {_TITLES[first.subject][is_recovery]}".split())
    paragraphs = [_paragraph(alert, report_url) for alert in alerts[:_MAX_FINDINGS]]
    if len(alerts) > _MAX_FINDINGS:
        paragraphs.append(f"And {len(alerts) - _MAX_FINDINGS:,} more, which etl-audit findings --all lists.")
    is_critical = first.finding.Severity == "critical"
    kind: Any = "success" if is_recovery else "failure" if is_critical else "warning"
    return Message(title, "\n\n".join(paragraphs), kind, alerts)


def _paragraph(alert: Alert, report_url: str | None) -> str:
    finding = alert.finding
    state = ", since resolved" if finding.Resolution == "recovered" and not alert.row.IsRecovery else ""
    lines = [
        f"Resolved: {alert.row.Body}" if alert.row.IsRecovery else alert.row.Body,
        f"Finding {finding.FindingId}, {finding.Severity}{state}.",
    ]
    return "\n".join([*lines, f"{report_url}#finding?id={finding.FindingId}"] if report_url else lines)
