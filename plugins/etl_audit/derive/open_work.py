"""How far back new rows can change stored facts."""

from collections.abc import Collection
from datetime import datetime

import sqlalchemy as sa

from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.star import batches, package_runs


def oldest_open(session: Session, sources: Collection[str], moment: datetime) -> list[datetime]:
    """The starts of the oldest batch and the oldest run that were still open at this time."""
    oldest = (
        # Not min() on the column itself, which tempts a planner to walk all history in that order.
        sa.select(sa.func.min(sa.func.coalesce(table.c.FirstSeenUtc, table.c.OpenUntilUtc)))
        .where(table.c.Source.in_(list(sources)), table.c.OpenUntilUtc >= moment)
        .scalar_subquery()
        for table in (batches, package_runs)
    )
    return [start for start in session.rows(sa.select(*oldest))[0] if start]
