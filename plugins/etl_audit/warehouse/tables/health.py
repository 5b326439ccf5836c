"""Snapshots of a database's tables, indexes and statements. docs/health.md explains each figure."""

from typing import Any

import sqlalchemy as sa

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


def _of_a_date() -> list[sa.Column[Any]]:
    return [column("Source", Label, required=True), column("Datekey", Number, required=True)]


def _of_a_table() -> list[sa.Column[Any]]:
    """TableKey stays when the table is renamed."""
    return [
        *_of_a_date(),
        *columns(Name, "SchemaName", "TableName", required=True),
        column("TableKey", Key, required=True),
    ]


# Lacks says what could not be read, and the remedy.
snapshots = table(
    AUD,
    "Snapshots",
    *_of_a_date(),
    column("TakenUtc", Time, required=True),
    column("Lacks", Message),
    key="Source Datekey",
)

# RowsAdded and Writes are since the snapshot before, RowsChanged since the statistics were made.
table_snapshots = table(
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
)

# IsRequired: it enforces a constraint, or holds the rows. Definition is equal for indexes that do the same.
index_snapshots = table(
    AUD,
    "IndexSnapshots",
    *_of_a_table(),
    column("IndexName", Name, required=True),
    column("IsRequired", Flag, required=True),
    column("Definition", Label, required=True),
    *columns(Count, "Bytes", "Reads", "Writes"),
    clustered="Source Datekey",
)

query_snapshots = table(
    AUD,
    "QuerySnapshots",
    *_of_a_date(),
    column("StatementId", Word, required=True),
    column("Statement", Message, required=True),
    column("Runs", Count, required=True),
    column("TotalSec", Real, required=True),
    column("PlanId", Word),
    clustered="Source Datekey",
)

# One row per thing that a snapshot shows, and the one of the date before did not. It came between AbsentUtc and SeenUtc.
table_changes = table(
    AUD,
    "TableChanges",
    *_of_a_table(),
    column("Change", Word, required=True),
    column("ObjectName", Name),
    *columns(Count, "RowsBefore", "RowsAfter"),
    column("SinceDatekey", Number, required=True),
    *columns(Time, "AbsentUtc", "SeenUtc", required=True),
    clustered="Source Datekey",
)

# The server's running totals at the last snapshot.
usage_counters = table(
    RAW,
    "UsageCounters",
    column("Source", Label, required=True),
    column("Part", Word, required=True),
    column("CounterKey", Key, required=True),
    column("Total", Real, required=True),
    column("LastUsed", Word),
    clustered="Source",
)
