"""Loads a ``kind: tables`` source, or takes some of its dates back."""

import logging
from datetime import date

import sqlalchemy as sa

from etl_audit.clock import datekey, utc_now
from etl_audit.config import Config
from etl_audit.extract.attempts import Attempt
from etl_audit.health.read import new_snapshots
from etl_audit.health.store import DATED_TABLES, store_snapshot
from etl_audit.warehouse.history import last_taken
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import Warehouse, source_lock
from etl_audit.warehouse.tables.answers import findings
from etl_audit.warehouse.tables.health import snapshots, table_changes
from etl_audit.warehouse.tables.loading import fact_changes

log = logging.getLogger(__name__)


def take_snapshot(warehouse: Warehouse, config: Config, attempt: Attempt) -> None:
    name = attempt.source
    source = config.databases[name]
    if attempt.command == "backfill":
        log.warning(
            "Source %s: snapshots cannot be taken afterwards, so a backfill leaves it as it is.", name
        )
        return
    holidays = config.holidays if source.holidays is None else source.holidays
    with warehouse.session(source_lock(name)) as session:
        before = last_taken(session).get(name)
        attempt.begin(session)
        with source.database() as db:
            for snapshot in new_snapshots(db, before):
                attempt.rows_read += sum(rows.num_rows for rows in snapshot.parts.values())
                attempt.rows_added += store_snapshot(session, name, source, snapshot, holidays)
                # It can explain a slowdown that was analyzed without it.
                session.insert(fact_changes, FromUtc=utc_now())
                session.commit()


def count_snapshots(session: Session, name: str, first: date, last: date) -> int:
    return int(session.value(sa.select(sa.func.count()).where(_of_dates(snapshots, name, first, last))))


def remove_snapshots(session: Session, name: str, first: date, last: date) -> None:
    """With all that was concluded from them."""
    for table in (*DATED_TABLES, findings):
        session.delete(table, _of_dates(table, name, first, last))
    changes = table_changes.c
    session.delete(
        table_changes, changes.Source == name, changes.SinceDatekey.between(datekey(first), datekey(last))
    )


def _of_dates(table: sa.Table, name: str, first: date, last: date) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.Source == name, table.c.Datekey.between(datekey(first), datekey(last)))
