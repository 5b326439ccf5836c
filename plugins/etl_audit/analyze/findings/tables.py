"""Tables that shrank sharply, or stopped growing. Those of one database and date are one finding."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import USUAL_AFTER_DAYS, Finding, Subject, finding, key_of
from etl_audit.analyze.stats.grid import datekey_of, day_of
from etl_audit.warehouse.session import Session, in_chunks
from etl_audit.warehouse.tables.health import snapshots, table_changes, table_snapshots

KINDS = ("shrank", "stalled")
# A table is back at this share of the rows that it had.
_REFILLED = 0.9


def table_findings(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.config.databases:
        return
    c, since = table_changes.c, max(evidence.since - 2 * USUAL_AFTER_DAYS, 0)
    query = sa.select(table_changes).where(c.Change.in_(KINDS), c.Datekey >= datekey_of(since))
    groups = defaultdict(list)
    for change in evidence.session.rows(query.order_by(c.RowsBefore.desc(), c.TableName)):
        groups[change.Source, change.Change, change.Datekey].append(change)
    for (source, kind, datekey), changes in groups.items():
        first = day_of(datekey)
        last, newest = _course(evidence.session, changes)
        item = None if changes[1:] else _name(changes[0])
        subject = Subject(source, "Tables", source, key_of(source, "tables"), item=item)
        row = finding(kind, "warning", subject, (first, last), _summary(kind, changes), is_over=last < newest)
        is_dropped = last == newest < day_of(_newest_snapshot(evidence.session, source))
        yield row.ended("lapsed") if is_dropped or last >= first + USUAL_AFTER_DAYS else row


def _newest_snapshot(session: Session, source: str) -> int:
    return int(session.value(sa.select(sa.func.max(snapshots.c.Datekey)).where(snapshots.c.Source == source)))


def _course(session: Session, changes: list[Any]) -> tuple[int, int]:
    """The last day on which one of these tables was still so, and the last on which one was seen."""
    c, by_key, first = table_snapshots.c, {each.TableKey: each for each in changes}, changes[0]
    weeks = c.Datekey.between(first.Datekey, datekey_of(day_of(first.Datekey) + USUAL_AFTER_DAYS))
    query = sa.select(c.TableKey, c.Datekey, c.RowTotal).where(c.Source == first.Source, weeks)
    rows = [row for keys in in_chunks(by_key) for row in session.rows(query.where(c.TableKey.in_(keys)))]

    def is_still_so(row: Any) -> bool:
        change = by_key[row.TableKey]
        if change.Change == "shrank":
            return bool(row.RowTotal < change.RowsBefore * _REFILLED)
        return bool(row.RowTotal == change.RowsAfter)

    return day_of(max(row.Datekey for row in rows if is_still_so(row))), day_of(
        max(row.Datekey for row in rows)
    )


def _summary(kind: str, changes: list[Any]) -> str:
    largest, *others = changes
    if kind == "shrank":
        text = (
            f"{_name(largest)} fell from {largest.RowsBefore:,} to {largest.RowsAfter:,} rows "
            f"on {words.on(day_of(largest.Datekey))}. It is not a table that usually gets emptied."
        )
    else:
        text = (
            f"{_name(largest)} has stayed at {largest.RowsAfter:,} rows since "
            f"{words.on(day_of(largest.SinceDatekey))}. Until then it grew on most days."
        )
    return f"{text} The same goes for {words.listed(list(map(_name, others)))}." if others else text


def _name(change: Any) -> str:
    return f"{change.SchemaName}.{change.TableName}"
