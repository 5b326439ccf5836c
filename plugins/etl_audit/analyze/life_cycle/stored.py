"""Reads and writes ``aud.Findings`` and ``aud.Acknowledgements``."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.findings.finding import RANKS, Finding
from etl_audit.analyze.runs import Condition
from etl_audit.analyze.words import sort_of_error
from etl_audit.clock import utc_now
from etl_audit.errors import AuditError, ConfigError
from etl_audit.quoting import split_error
from etl_audit.warehouse.session import Session, arrow_schema, in_chunks
from etl_audit.warehouse.tables.answers import acknowledgements, findings

MAX_NOTE = 2_000
IS_UNRESOLVED = findings.c.State.in_(("open", "acknowledged"))


def read_findings(session: Session, *conditions: Condition) -> list[Finding]:
    """The most severe first, and of those the latest."""
    rows = (Finding(*row) for row in session.rows(sa.select(findings).where(*conditions)))
    return sorted(rows, key=lambda each: (-RANKS[each.Severity], -each.Datekey, each.Summary))


def store_findings(session: Session, stored: Sequence[Finding], wanted: Sequence[Finding]) -> None:
    for keys in in_chunks(each.FindingKey for each in set(stored) - set(wanted)):
        session.delete(findings, findings.c.FindingKey.in_(keys))
    rows = [each._asdict() for each in sorted(set(wanted) - set(stored))]
    session.write(findings, pa.Table.from_pylist(rows, arrow_schema(findings.c)))


def read_acknowledgements(session: Session) -> dict[int, Any]:
    return {row.FindingKey: row for row in session.rows(sa.select(acknowledgements))}


def acknowledged_keys(session: Session, today: date) -> set[int]:
    return {key for key, row in read_acknowledgements(session).items() if (row.UntilDate or today) >= today}


def pass_on_acknowledgements(session: Session, stored: Sequence[Finding], new: Sequence[Finding]) -> None:
    """Each night's failure is a finding of its own, so one that is quiet up to a date quiets its repeats."""

    def sort_of(each: Finding) -> tuple[object, ...]:
        error = sort_of_error(split_error(each.Summary)[1])
        return each.Kind, each.SeriesKey, each.PackageName, each.Item, each.TaskName, error

    acks = {key: row for key, row in read_acknowledgements(session).items() if row.UntilDate}
    known = {
        sort_of(each): acks[each.FindingKey]
        for each in stored
        if each.FindingKey in acks and not each.is_resolved
    }
    for each in new:
        if each.Kind == "failure" and (ack := known.get(sort_of(each))) and each.FindingKey not in acks:
            values = {name: getattr(ack, name) for name in ("Source", "AcknowledgedUtc", "UntilDate", "Note")}
            session.insert(acknowledgements, FindingKey=each.FindingKey, **values)


def acknowledge(session: Session, finding_id: str, until: date | None, note: str | None) -> Finding:
    """A date in the past takes it back."""
    if len(note or "") > MAX_NOTE:
        raise ConfigError(f"A note can have up to {MAX_NOTE:,} characters. Shorten it.")
    found = read_findings(session, findings.c.FindingId == finding_id.strip(" []").lower())
    if not found:
        raise ConfigError(f"No finding has the id {finding_id}. etl-audit findings lists the ids.")
    finding, now = found[0], utc_now()
    if finding.is_resolved:
        raise AuditError(f"Finding {finding.FindingId} is resolved, so there is nothing to quiet.")
    session.delete(acknowledgements, acknowledgements.c.FindingKey == finding.FindingKey)
    values = {"Source": finding.Source, "AcknowledgedUtc": now, "UntilDate": until, "Note": note}
    session.insert(acknowledgements, FindingKey=finding.FindingKey, **values)
    changed = finding._replace(State="open" if until and until < now.date() else "acknowledged")
    store_findings(session, [finding], [changed])
    session.commit()
    return changed
