"""Decides which findings are still to be told, and keeps those until every place has them."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.findings.finding import Finding
from etl_audit.analyze.life_cycle.stored import IS_UNRESOLVED, read_findings
from etl_audit.config import Config
from etl_audit.warehouse.session import Session, arrow_schema, in_chunks
from etl_audit.warehouse.tables import answers
from etl_audit.warehouse.tables.alerts import outbox

# When alerts are first set up, what was resolved longer ago than this is not told.
_RECENT = timedelta(days=2)


def findings_in_play(session: Session, now: datetime) -> list[Finding]:
    """Those of which something may be left to tell. The rest grow with history."""
    found, told = answers.findings.c, outbox.c
    is_owed = sa.exists().where(
        told.FindingKey == found.FindingKey,
        (told.IsPending == sa.true())
        | (found.NewsUtc > told.RaisedUtc)
        | ((told.IsOpen == sa.true()) & (found.Resolution == "recovered")),
    )
    return read_findings(session, IS_UNRESOLVED | (found.NewsUtc >= now - _RECENT) | is_owed)


def raise_alerts(
    session: Session, config: Config, findings: Sequence[Finding], quieted: set[int], now: datetime
) -> None:
    """Each warning or critical finding is told when it is news, and once more when it has recovered."""
    told = {
        row.FindingKey: row
        for keys in in_chunks(each.FindingKey for each in findings if each.Severity != "info")
        for row in session.rows(sa.select(outbox).where(outbox.c.FindingKey.in_(keys)))
    }
    # Good news waits while the same work is wrong in another way.
    wrong = (each for each in findings if each.Kind in ("failure", "volume") and each.needs_attention)
    broken = {work for each in wrong for work in _work_of(each)}
    rows = []
    for finding in findings:
        if finding.Severity == "info" or finding.FindingKey in quieted or finding.is_muted(config.mute):
            continue
        last = told.get(finding.FindingKey)
        is_news = _is_news(finding, last, now)
        has_recovered = finding.Resolution == "recovered" and broken.isdisjoint(_work_of(finding))
        was_open = bool(last and last.IsOpen)
        if is_news or (was_open and has_recovered):
            rows.append(
                {
                    "FindingKey": finding.FindingKey,
                    "Source": finding.Source,
                    "Incident": 0,  # only older releases read it
                    "RaisedUtc": max(now, finding.NewsUtc or now),
                    "IsPending": True,
                    "Body": finding.Summary,
                    "IsOpen": not finding.is_resolved or (is_news and was_open),
                    "IsRecovery": not is_news,
                }
            )
    # A recovery waits for the message that it follows.
    rows = [row for row in rows if not (row["IsRecovery"] and told[row["FindingKey"]].IsPending)]
    for keys in in_chunks(row["FindingKey"] for row in rows):
        session.delete(outbox, outbox.c.FindingKey.in_(keys))
    session.write(outbox, pa.Table.from_pylist(rows, arrow_schema(outbox.c)))
    session.commit()


def _work_of(finding: Finding) -> set[object]:
    """A failure has its batch's series, and a volume its package's or task's."""
    package = finding.Source, finding.ETLPhase, finding.SourceSystem, finding.PackageName, finding.Item
    return {finding.SeriesKey, package} if finding.PackageName else {finding.SeriesKey}


def _is_news(finding: Finding, last: Any, now: datetime) -> bool:
    if finding.NewsUtc is None:
        return False
    if last:
        return bool(finding.NewsUtc > last.RaisedUtc)
    return not finding.is_resolved or finding.NewsUtc >= now - _RECENT
