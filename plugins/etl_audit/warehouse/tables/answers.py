"""What ``analyze`` writes."""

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

# One row per run that has a baseline. RunKey is its PhaseBatchKey, PackageRunKey or TaskRunKey, and RunLevel
# (Batch, Package or Task) says which. The hours of an hourly job differ, so join on these two.
baselines = table(
    AUD,
    "Baselines",
    column("RunLevel", Word, required=True),
    *columns(Key, "RunKey", "SeriesKey", required=True),
    column("LoadDatekey", Number, required=True),
    column("BaselineSec", Real, required=True),
    *columns(Real, "BaselineRows", "BaselineRowsRead"),
    # Summed per load date, it tells analyze which dates to write again.
    column("RowDigest", Count, required=True),
    clustered="LoadDatekey",
    indexes=("RunKey",),
)

# One row per incident. It began on Datekey and was last observed on LastDatekey. FindingKey stays the same
# as later nights arrive. PhaseBatchKey is the batch in which it began, BatchExtraSec what it adds to one.
findings = table(
    AUD,
    "Findings",
    column("FindingKey", Key, required=True),
    column("Kind", Word, required=True),
    *columns(Label, "Source", "ETLPhase", "SourceSystem", required=True),
    *columns(Name, "PackageName", "TaskName"),
    column("SeriesKey", Key, required=True),
    column("PhaseBatchKey", Key),
    *columns(Number, "Datekey", "LastDatekey", required=True),
    *columns(Real, "BaselineSec", "ObservedSec", "BatchExtraSec"),
    column("Cause", Word),
    column("Summary", Message, required=True),
    column("Item", Name),
    key="FindingKey",
)

# One row per series of tasks. TaskRole is work, container or caller: only the time of work is its own.
task_roles = table(
    AUD,
    "TaskRoles",
    column("SeriesKey", Key, required=True),
    column("TaskRole", Word, required=True),
    column("ContainerSeriesKey", Key),
    # Of all runs and package files: it tells analyze whether to judge again.
    column("InputDigest", Count, required=True),
    key="SeriesKey",
)
