"""The answers of tune and forecast."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from etl_audit.warehouse.tables.base import (
    AUD,
    Count,
    Key,
    Label,
    Message,
    Name,
    Number,
    Real,
    Word,
    column,
    columns,
    table,
)

revision = "0007"
down_revision = "0006"


def _batch_columns() -> list[sa.Column[Any]]:
    return [
        column("SeriesKey", Key, required=True),
        *columns(Label, "Source", "ETLPhase", "SourceSystem", required=True),
    ]


def upgrade() -> None:
    table(
        AUD,
        "Plans",
        *_batch_columns(),
        column("LastDatekey", Number, required=True),
        column("Nights", Number, required=True),
        *columns(Real, "UsualSec", "SpareSec", "GrowthSecPerMonth"),
        *columns(Number, "GrowingSinceDatekey", "LateFromDatekey"),
        column("GrowthDrivers", Message),
        column("Summary", Message, required=True),
        column("InputDigest", Count, required=True),
        key="SeriesKey",
        into=sa.MetaData(),
    ).create(op.get_bind())
    table(
        AUD,
        "Tuning",
        *_batch_columns(),
        column("AdviceNumber", Number, required=True),
        column("Advice", Word, required=True),
        *columns(Name, "PackageName", "Item", "TaskName"),
        *columns(Real, "UsualSec", "CriticalShare"),
        column("SavingSec", Real, required=True),
        column("Summary", Message, required=True),
        key="SeriesKey AdviceNumber",
        into=sa.MetaData(),
    ).create(op.get_bind())
    table(
        AUD,
        "Forecasts",
        *_batch_columns(),
        column("MonthDatekey", Number, required=True),
        *columns(Real, "TypicalSec", "BadNightSec", required=True),
        *columns(Real, "MonthEndSec", "SpareSec", "OnTimeShare"),
        key="SeriesKey MonthDatekey",
        into=sa.MetaData(),
    ).create(op.get_bind())
