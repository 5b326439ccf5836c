"""Stores a snapshot in place of that of its load date, with what has changed since the date before."""

from collections.abc import Sequence
from datetime import date, timedelta

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.clock import datekey
from etl_audit.days import holiday_dates
from etl_audit.db.workspace import Workspace
from etl_audit.health.read import Snapshot, picked
from etl_audit.sources.tables import Tables
from etl_audit.sql_text import without_literals, written_tables
from etl_audit.warehouse.history import last_taken
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import health

DATED_TABLES = (
    health.snapshots,
    health.table_snapshots,
    health.index_snapshots,
    health.query_snapshots,
    health.table_changes,
)
# Long enough to have seen a monthly purge.
_HABIT = timedelta(days=35)
# A fall by this much of its rows shows that a table is one that gets emptied.
# Over ODBC, a fraction would be bound as bigint.
_FALL_PERCENT = 20
_TEXT_LENGTH = 2000


def store_snapshot(
    session: Session, name: str, source: Tables, snapshot: Snapshot, holidays: Sequence[date | str]
) -> int:
    """Returns the number of its rows."""
    day = source.load_date_at(snapshot.taken_utc)
    today, stored = datekey(day), health.snapshots.c
    earlier = session.value(
        sa.select(sa.func.max(stored.Datekey)).where(stored.Source == name, stored.Datekey < today)
    )
    with Workspace(threads=1) as workspace:

        def show(view: str, table: sa.Table, key: int | None) -> None:
            rows = sa.select(table).where(table.c.Source == name, table.c.Datekey == key)
            workspace.put(view, session.read(rows))

        workspace.run("health/parts")
        for part, rows in snapshot.parts.items():
            workspace.put("fetched", picked(rows, source.tables) if part == "tables" else rows)
            workspace.db.execute(f"INSERT INTO {part} BY NAME FROM fetched")
        show("earlier_table", health.table_snapshots, earlier)
        show("earlier_index", health.index_snapshots, earlier)
        show("todays_table", health.table_snapshots, today)
        show("todays_index", health.index_snapshots, today)
        show("todays_query", health.query_snapshots, today)
        show("todays_change", health.table_changes, today)
        workspace.set(
            source=name,
            datekey=today,
            earlier_datekey=earlier,
            estimates_rows=snapshot.dialect == "postgresql",
        )
        workspace.set(taken=snapshot.taken_utc, last_taken=last_taken(session).get(name, snapshot.taken_utc))
        _count(session, workspace, name, snapshot)
        workspace.run("health/snapshot")
        workspace.put("masked_statement", _masked(workspace.get("costly_statement"), snapshot.dialect))
        statements = workspace.run("health/queries").to_arrow_table()

        workspace.put("table_habit", _habits(session, name, day))
        workspace.put("working_day", _working_days(day, holidays))
        workspace.put("new_plan", _new_plans(session, name, day, statements))
        workspace.run("health/changes")
        new = {
            health.table_snapshots: workspace.get("table_snapshot"),
            health.index_snapshots: workspace.get("index_snapshot"),
            health.query_snapshots: statements,
            health.table_changes: workspace.get("table_change"),
        }
    for table in DATED_TABLES:
        session.delete(table, table.c.Source == name, table.c.Datekey == today)
    for table, rows in new.items():
        session.write(table, rows)
    lacks = "\n".join(snapshot.lost)[:_TEXT_LENGTH] or None
    session.insert(health.snapshots, Source=name, Datekey=today, TakenUtc=snapshot.taken_utc, Lacks=lacks)
    return sum(rows.num_rows for table, rows in new.items() if table is not health.table_changes)


def _count(session: Session, workspace: Workspace, name: str, snapshot: Snapshot) -> None:
    """Work out how far the server's counters rose, and store their new totals.

    A part that could not be read keeps its old totals, so that its next increase covers the gap.
    """
    counters = health.usage_counters
    workspace.put("held_counter", session.read(sa.select(counters).where(counters.c.Source == name)))
    workspace.run("health/increases")
    session.delete(counters, counters.c.Source == name, counters.c.Part.in_(list(snapshot.parts)))
    session.write(counters, workspace.get("new_counter"))


def _masked(statements: pa.Table, dialect: str) -> pa.Table:
    texts = [without_literals(text, dialect) for text in statements["Statement"].to_pylist()]
    return statements.drop_columns("Statement").append_column("Statement", pa.array(texts, pa.string()))


def _habits(session: Session, name: str, day: date) -> pa.Table:
    """Per table, over the dates before: how often its rows rose and fell, their peak, and when they last changed."""
    c = health.table_snapshots.c

    def count(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
        return sa.func.count(sa.case((condition, 1)))

    query = sa.select(
        c.TableKey,
        sa.func.count().label("days"),
        count(c.RowsAdded > 0).label("rises"),
        count(-c.RowsAdded * 100 > (c.RowTotal - c.RowsAdded) * _FALL_PERCENT).label("falls"),
        sa.func.max(c.RowTotal).label("most_rows"),
        sa.func.min(c.Datekey).label("first_key"),
        sa.func.max(sa.case((c.RowsAdded != 0, c.Datekey))).label("last_change_key"),
    )
    before = (c.Datekey >= datekey(day - _HABIT), c.Datekey < datekey(day), c.RowsAdded.is_not(None))
    return session.read(query.where(c.Source == name, *before).group_by(c.TableKey))


def _working_days(day: date, holidays: Sequence[date | str]) -> pa.Table:
    days = {day - timedelta(ago) for ago in range(_HABIT.days + 1)}
    days -= holiday_dates(holidays, {each.year for each in days})
    return pa.table({"Datekey": pa.array(map(datekey, days), pa.int32())})


def _new_plans(session: Session, name: str, day: date, statements: pa.Table) -> pa.Table:
    """The tables that are written by a statement whose plan is none of those that it has had."""
    c = health.query_snapshots.c
    before = (c.Datekey >= datekey(day - _HABIT), c.Datekey < datekey(day), c.PlanId.is_not(None))
    known = {
        tuple(row)
        for row in session.rows(sa.select(c.StatementId, c.PlanId).where(c.Source == name, *before))
    }
    seen = {statement for statement, _ in known}
    tables = [
        table
        for row in statements.to_pylist()
        if row["StatementId"] in seen and (row["StatementId"], row["PlanId"]) not in known
        for table in written_tables(row["Statement"])
    ]
    return pa.table({"written": pa.array(tables, pa.string())})
