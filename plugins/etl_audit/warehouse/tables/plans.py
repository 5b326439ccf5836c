"""What ``tune`` and ``forecast`` say of a batch, stored by ``analyze`` for BI tools."""

from typing import Any

import sqlalchemy as sa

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


def _batch_columns() -> list[sa.Column[Any]]:
    return [
        column("SeriesKey", Key, required=True),
        *columns(Label, "Source", "ETLPhase", "SourceSystem", required=True),
    ]


# One row per planned series of batches, as of its night LastDatekey. From LateFromDatekey a typical night is forecast
# to miss the deadline. InputDigest, of all that it was made from, tells analyze whether to plan again.
plans = table(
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
)

# One row per piece of advice. With the Advice 'shorten', SavingSec is the gain if that work took no time.
tuning = table(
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
)

# One row per coming month. MonthDatekey is its first day.
forecasts = table(
    AUD,
    "Forecasts",
    *_batch_columns(),
    column("MonthDatekey", Number, required=True),
    *columns(Real, "TypicalSec", "BadNightSec", required=True),
    *columns(Real, "MonthEndSec", "SpareSec", "OnTimeShare"),
    key="SeriesKey MonthDatekey",
)
