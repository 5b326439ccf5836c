"""The severity and life cycle of findings."""

import sqlalchemy as sa
from alembic import op

from etl_audit.warehouse.migrations.columns import add_column
from etl_audit.warehouse.tables.base import (
    AUD,
    RAW,
    Day,
    Flag,
    Key,
    Label,
    Message,
    Number,
    Time,
    Word,
    column,
    columns,
    table,
)

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    words = columns(Word, "Severity", "State", "FindingId", "Resolution")
    for added in (*words, column("Stage", Number), column("NewsUtc", Time)):
        add_column(AUD, "Findings", added)
    for added in columns(Flag, "IsOpen", "IsRecovery"):
        add_column(RAW, "Alerts", added)
    add_column(AUD, "PassedOver", column("FoundUtc", Time))
    table(
        AUD,
        "Acknowledgements",
        column("FindingKey", Key, required=True),
        column("Source", Label, required=True),
        column("AcknowledgedUtc", Time, required=True),
        column("UntilDate", Day),
        column("Note", Message),
        key="FindingKey",
        into=sa.MetaData(),
    ).create(op.get_bind())
