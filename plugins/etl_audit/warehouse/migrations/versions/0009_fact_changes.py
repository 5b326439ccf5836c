"""From when facts have changed since the last analysis."""

import sqlalchemy as sa
from alembic import op

from etl_audit.warehouse.tables.base import RAW, Time, column, table

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    table(RAW, "FactChanges", column("FromUtc", Time, required=True), into=sa.MetaData()).create(
        op.get_bind()
    )
