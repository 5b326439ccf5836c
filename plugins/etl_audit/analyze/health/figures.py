"""What ``health`` lists of one source, each the worst first."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze.stats.grid import datekey_of, day_of, days_of, to_date
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.health import index_snapshots, query_snapshots, table_snapshots

# Growth and disuse are judged from a week of snapshots on, which has each weekday once.
LEAST_DAYS = 7
# With two month ends, whose reports may be an index's only readers.
WINDOW_DAYS = 63
MOST_LISTED = 10
_HALF_YEAR_DAYS = 183
_STALE_AFTER, _STALE_SHARE, _LEAST_ROWS = timedelta(days=7), 0.1, 1000
_SLOWER, _LEAST_LOST_SEC = 1.5, 1.0


class Growth(NamedTuple):
    table: str
    rows: int
    bytes: int
    bytes_per_day: int
    bytes_in_six_months: int


class UnusedIndex(NamedTuple):
    table: str
    index_name: str
    bytes: int
    writes: int
    days: int


class StaleStatistics(NamedTuple):
    table: str
    statistics_utc: datetime | None
    rows_changed: int
    rows: int


class SlowerStatement(NamedTuple):
    """The seconds are those of one run."""

    statement: str
    since: date
    before_sec: float
    after_sec: float
    extra_sec_per_day: float
    has_new_plan: bool


class Figures:
    """As of the snapshot of ``datekey``, which was taken at ``taken`` (UTC)."""

    def __init__(self, session: Session, source: str, datekey: int, taken: datetime) -> None:
        self._session, self._source, self._datekey, self._taken = session, source, datekey, taken

    def _in_window(self, table: sa.Table, days: int = WINDOW_DAYS) -> sa.ColumnElement[bool]:
        return sa.and_(
            table.c.Source == self._source, table.c.Datekey > datekey_of(day_of(self._datekey) - days)
        )

    def _newest(self, column: sa.Column[int]) -> sa.ColumnElement[int]:
        """A column's value in the newest snapshot, for a group that spans several."""
        return sa.func.max(sa.case((column.table.c.Datekey == sa.literal_column(str(self._datekey)), column)))

    def growth(self) -> list[Growth]:
        c = table_snapshots.c
        size = c.DataBytes + c.IndexBytes
        now, rows = self._newest(c.DataBytes) + self._newest(c.IndexBytes), self._newest(c.RowTotal)
        gains = sa.select(c.TableKey, now - sa.func.min(size), now, rows - sa.func.min(c.RowTotal), rows)
        gains = gains.where(self._in_window(table_snapshots)).group_by(c.TableKey)
        gained = {
            key: max(new_bytes, total_bytes * (new_rows or 0) / (total_rows or 1))
            for key, new_bytes, total_bytes, new_rows, total_rows in self._session.rows(
                gains.having(now.is_not(None), sa.func.count() >= LEAST_DAYS)
            )
        }
        keys = sorted(filter(gained.get, gained), key=gained.__getitem__)[-10 * MOST_LISTED :]
        query = sa.select(c.TableKey, c.Datekey, c.SchemaName, c.TableName, c.RowTotal, size.label("size"))
        series = defaultdict(list)
        query = query.where(self._in_window(table_snapshots), c.TableKey.in_(keys), size.is_not(None))
        for row in self._session.rows(query.order_by(c.Datekey)):
            series[row.TableKey].append(row)
        found = map(_growth, series.values())
        return sorted(
            (each for each in found if each.bytes_per_day > 0), key=lambda each: -each.bytes_per_day
        )

    def unused_indexes(self) -> list[UnusedIndex]:
        c = index_snapshots.c
        writes, days = sa.func.sum(c.Writes).label("writes"), sa.func.count(c.Reads).label("days")
        idle = sa.select(c.TableKey, c.IndexName, writes, days).where(self._in_window(index_snapshots))
        idle = idle.group_by(c.TableKey, c.IndexName).having(
            sa.func.sum(c.Reads) == 0, writes > 0, days >= LEAST_DAYS
        )
        unused = idle.subquery()
        query = sa.select(
            c.SchemaName, c.TableName, c.IndexName, c.Bytes, unused.c.writes, unused.c.days
        ).where(
            self._in_window(index_snapshots, days=1),
            c.IsRequired == sa.false(),
            c.TableKey == unused.c.TableKey,
            c.IndexName == unused.c.IndexName,
        )
        return [
            UnusedIndex(f"{schema}.{table}", name, size or 0, int(writes), days)
            for schema, table, name, size, writes, days in self._session.rows(query.order_by(c.Bytes.desc()))
        ]

    def stale_statistics(self) -> list[StaleStatistics]:
        c = table_snapshots.c
        lately = table_snapshots.alias()
        written = sa.select(lately.c.TableKey).where(
            lately.c.Source == self._source,
            lately.c.Datekey > datekey_of(day_of(self._datekey) - LEAST_DAYS),
            (lately.c.Writes > 0) | (lately.c.RowsAdded != 0),
        )
        query = sa.select(c.SchemaName, c.TableName, c.StatisticsUtc, c.RowsChanged, c.RowTotal).where(
            self._in_window(table_snapshots, days=1),
            c.TableKey.in_(written),
            c.RowTotal >= _LEAST_ROWS,
            c.RowsChanged >= sa.cast(c.RowTotal, sa.Double) * _STALE_SHARE,
            c.StatisticsUtc.is_(None) | (c.StatisticsUtc < self._taken - _STALE_AFTER),
        )
        rows = self._session.rows(query.order_by(c.RowsChanged.desc()))
        return [StaleStatistics(f"{schema}.{table}", *figures) for schema, table, *figures in rows]

    def slower_statements(self) -> list[SlowerStatement]:
        """Slower on each of their latest dates, at least two, than in the first half of the window."""
        by_statement = defaultdict(list)
        query = sa.select(query_snapshots).where(self._in_window(query_snapshots))
        for row in self._session.rows(query.order_by(query_snapshots.c.Datekey)):
            by_statement[row.StatementId].append(row)
        found = []
        for rows in by_statement.values():
            if len(rows) < LEAST_DAYS or day_of(rows[-1].Datekey) <= day_of(self._datekey) - LEAST_DAYS:
                continue
            means = [row.TotalSec / row.Runs for row in rows]
            before = median(means[: len(means) // 2])
            first = 1 + max(at for at, mean in enumerate(means) if mean <= before * _SLOWER)
            if len(slow := rows[first:]) >= 2:
                after = median(means[first:])
                extra = (after - before) * median(row.Runs for row in slow)
                has_new_plan = slow[-1].PlanId != rows[first - 1].PlanId
                since = to_date(day_of(slow[0].Datekey))
                found.append(SlowerStatement(slow[-1].Statement, since, before, after, extra, has_new_plan))
        worth_telling = (each for each in found if each.extra_sec_per_day >= _LEAST_LOST_SEC)
        return sorted(worth_telling, key=lambda each: -each.extra_sec_per_day)


def _growth(history: list[Any]) -> Growth:
    now, dates = history[-1], [row.Datekey for row in history]
    daily = _daily_growth(dates, [row.size for row in history])
    if daily <= 0 and now.RowTotal:  # PostgreSQL measures a large table only once in some weeks
        daily = _daily_growth(dates, [row.RowTotal or 0 for row in history]) * now.size / now.RowTotal
    name = f"{now.SchemaName}.{now.TableName}"
    return Growth(name, now.RowTotal, now.size, round(daily), now.size + round(daily) * _HALF_YEAR_DAYS)


def _daily_growth(datekeys: list[int], sizes: list[int]) -> float:
    """The median slope over a week or two: whole weeks even out weekends, and one jump or purge is no trend."""
    days, values = days_of(datekeys), np.array(sizes, dtype=float)
    span = min(2 * LEAST_DAYS if len(days) > 6 * LEAST_DAYS else LEAST_DAYS, len(days) - 1)
    return float(np.median((values[span:] - values[:-span]) / (days[span:] - days[:-span])))
