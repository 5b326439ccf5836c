"""Splits series into groups whose runs fit in memory together."""

import math
from typing import NamedTuple

import sqlalchemy as sa

from etl_audit.analyze.runs import Condition, Level, among
from etl_audit.warehouse.session import Session

# A run takes about 300 bytes while its baseline is worked out.
RUNS_AT_ONCE = 600_000
_KEYS = 2**63


class SeriesGroup(NamedTuple):
    """Of all series, or of those in ``keys``, one group of so many. Keys are hashes, so groups are about even."""

    number: int
    groups: int
    keys: list[int] | None

    def conditions(self, series_key: sa.ColumnElement[int]) -> list[Condition]:
        chosen = [] if self.keys is None else [among(series_key, self.keys)]
        if self.groups == 1:
            return chosen
        # A range, since engines push that down through a view's windows, and not a remainder.
        first, after = (_KEYS * number // self.groups for number in (self.number, self.number + 1))
        return [*chosen, series_key.between(first, after - 1)]


ALL_SERIES = SeriesGroup(0, 1, None)


def series_groups(
    session: Session, level: Level, *conditions: Condition, keys: list[int] | None = None
) -> list[SeriesGroup]:
    """For the runs that meet the conditions. There is always one group at least."""
    chosen = SeriesGroup(0, 1, keys).conditions(level.c.SeriesKey)
    runs = session.value(sa.select(sa.func.count()).select_from(level.table).where(*conditions, *chosen))
    groups = max(math.ceil(runs / RUNS_AT_ONCE), 1)
    return [SeriesGroup(number, groups, keys) for number in range(groups)]
