"""What ``health`` says of each database, and the tables and indexes behind it."""

from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.health.answer import Health, health_of
from etl_audit.analyze.health.figures import LEAST_DAYS, WINDOW_DAYS
from etl_audit.analyze.stats.grid import datekey_of, to_day
from etl_audit.config import Config
from etl_audit.report import limits
from etl_audit.warehouse.session import Query, Session
from etl_audit.warehouse.tables.base import Count
from etl_audit.warehouse.tables.health import index_snapshots, table_snapshots

_CHARTED_DAYS = 366


class Databases:
    def __init__(self, config: Config, session: Session) -> None:
        self._session = session
        self._found = [health for name in config.databases if (health := health_of(session, name))]

    def facts(self) -> list[dict[str, Any]]:
        return [
            each.as_json() | {"isYoung": each.snapshots <= LEAST_DAYS, "windowDays": WINDOW_DAYS}
            for each in self._found
        ]

    def tables(self) -> dict[str, pa.Table]:
        """The page has these only where there are snapshots."""
        queries = {"db_tables": _tables, "db_indexes": _indexes, "db_sizes": _sizes}
        return {
            name: pa.concat_tables(self._session.read(query(each)) for each in self._found)
            for name, query in queries.items()
            if self._found
        }


def _name(table: sa.Table) -> sa.ColumnElement[str]:
    return table.c.SchemaName.concat(".").concat(table.c.TableName)


def _in_last(days: int, table: sa.FromClause, health: Health) -> sa.ColumnElement[bool]:
    return (table.c.Source == health.source) & (table.c.Datekey > datekey_of(to_day(health.load_date) - days))


def _labelled(**columns: sa.ColumnElement[Any]) -> Query:
    return sa.select(*(column.label(name) for name, column in columns.items()))


def _tables(health: Health) -> Query:
    """As of the newest snapshot, the largest first."""
    c, name = table_snapshots.c, _name(table_snapshots)
    query = _labelled(
        source=c.Source,
        name=name,
        total=c.RowTotal,
        added=c.RowsAdded,
        data=c.DataBytes,
        indexes=c.IndexBytes,
    )
    query = query.where(_in_last(1, table_snapshots, health))
    return query.order_by(sa.func.coalesce(c.DataBytes, 0).desc(), c.TableKey).limit(limits.DATABASE_OBJECTS)


def _indexes(health: Health) -> Query:
    """Those of the newest snapshot, with their use in the days that ``health`` looks back."""
    c, past = index_snapshots.c, index_snapshots.alias("past")
    grain = past.c["TableKey", "IndexName"]
    sums = (sa.cast(sa.func.sum(past.c[name]), Count).label(name) for name in ("Reads", "Writes"))
    used = sa.select(*grain, *sums).where(_in_last(WINDOW_DAYS, past, health)).group_by(*grain).subquery()
    query = _labelled(
        source=c.Source,
        owner=_name(index_snapshots),
        name=c.IndexName,
        bytes=c.Bytes,
        required=c.IsRequired,
        reads=used.c.Reads,
        writes=used.c.Writes,
    ).where(
        _in_last(1, index_snapshots, health), c.TableKey == used.c.TableKey, c.IndexName == used.c.IndexName
    )
    order = sa.func.coalesce(c.Bytes, 0).desc(), c.TableKey, c.IndexName
    return query.order_by(*order).limit(limits.DATABASE_OBJECTS)


def _sizes(health: Health) -> Query:
    """Of the tables that grow fastest, by load date."""
    c, name = table_snapshots.c, _name(table_snapshots)
    query = _labelled(source=c.Source, name=name, datekey=c.Datekey, bytes=c.DataBytes + c.IndexBytes)
    growing = name.in_([each.table for each in health.growth])
    return query.where(_in_last(_CHARTED_DAYS, table_snapshots, health), growing).order_by(
        c.Datekey, c.TableKey
    )
