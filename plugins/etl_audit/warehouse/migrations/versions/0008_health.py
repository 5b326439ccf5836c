"""Snapshots of a database's tables, indexes and statements."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from etl_audit.warehouse.tables.base import (
    AUD,
    RAW,
    Count,
    Flag,
    Key,
    Label,
    Message,
    Name,
    Number,
    Real,
    Time,
    Word,
    column,
    columns,
    table,
)

revision = "0008"
down_revision = "0007"


def _of_a_date() -> list[sa.Column[Any]]:
    return [column("Source", Label, required=True), column("Datekey", Number, required=True)]


def _of_a_table() -> list[sa.Column[Any]]:
    return [
        *_of_a_date(),
        *columns(Name, "SchemaName", "TableName", required=True),
        column("TableKey", Key, required=True),
    ]


def upgrade() -> None:
    table(
        AUD,
        "Snapshots",
        *_of_a_date(),
        column("TakenUtc", Time, required=True),
        column("Lacks", Message),
        key="Source Datekey",
        into=sa.MetaData(),
    ).create(op.get_bind())
    table(
        AUD,
        "TableSnapshots",
        *_of_a_table(),
        column("ObjectId", Label, required=True),
        *columns(Count, "RowTotal", "RowsAdded", "DataBytes", "IndexBytes", "Writes", "RowsChanged"),
        column("Partitions", Number),
        column("StatisticsUtc", Time),
        column("TriggerNames", Message),
        clustered="Source Datekey",
        indexes=("TableKey",),
        into=sa.MetaData(),
    ).create(op.get_bind())
    table(
        AUD,
        "IndexSnapshots",
        *_of_a_table(),
        column("IndexName", Name, required=True),
        column("IsRequired", Flag, required=True),
        column("Definition", Label, required=True),
        *columns(Count, "Bytes", "Reads", "Writes"),
        clustered="Source Datekey",
        into=sa.MetaData(),
    ).create(op.get_bind())
    table(
        AUD,
        "QuerySnapshots",
        *_of_a_date(),
        column("StatementId", Word, required=True),
        column("Statement", Message, required=True),
        column("Runs", Count, required=True),
        column("TotalSec", Real, required=True),
        column("PlanId", Word),
        clustered="Source Datekey",
        into=sa.MetaData(),
    ).create(op.get_bind())
    table(
        AUD,
        "TableChanges",
        *_of_a_table(),
        column("Change", Word, required=True),
        column("ObjectName", Name),
        *columns(Count, "RowsBefore", "RowsAfter"),
        column("SinceDatekey", Number, required=True),
        *columns(Time, "AbsentUtc", "SeenUtc", required=True),
        clustered="Source Datekey",
        into=sa.MetaData(),
    ).create(op.get_bind())
    table(
        RAW,
        "UsageCounters",
        column("Source", Label, required=True),
        column("Part", Word, required=True),
        column("CounterKey", Key, required=True),
        column("Total", Real, required=True),
        column("LastUsed", Word),
        clustered="Source",
        into=sa.MetaData(),
    ).create(op.get_bind())
