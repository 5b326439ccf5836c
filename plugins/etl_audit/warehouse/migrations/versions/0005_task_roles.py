"""Which tasks are containers and callers."""

import sqlalchemy as sa
from alembic import op

from etl_audit.warehouse.tables.base import AUD, Count, Key, Word, column, table

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    table(
        AUD,
        "TaskRoles",
        column("SeriesKey", Key, required=True),
        column("TaskRole", Word, required=True),
        column("ContainerSeriesKey", Key),
        column("InputDigest", Count, required=True),
        key="SeriesKey",
        into=sa.MetaData(),
    ).create(op.get_bind())
