"""What ``analyze`` writes."""

from etl_audit.warehouse.tables.base import (
    AUD,
    Count,
    Day,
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

# One row per incident. It began on Datekey and was last observed on LastDatekey. PhaseBatchKey is the batch in
# which it began, BatchExtraSec what it adds to one. A row of an earlier release has no State until it is analyzed.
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
    *columns(Word, "Severity", "State", "FindingId", "Resolution"),
    # It rises with each turn for the worse within one Severity.
    column("Stage", Number),
    # When it was found or last got worse. NULL for history that a first load or a backfill brought.
    column("NewsUtc", Time),
    key="FindingKey",
)

# One row per finding that someone has quieted, up to and including a date or for good.
acknowledgements = table(
    AUD,
    "Acknowledgements",
    column("FindingKey", Key, required=True),
    column("Source", Label, required=True),
    column("AcknowledgedUtc", Time, required=True),
    column("UntilDate", Day),
    column("Note", Message),
    key="FindingKey",
)

# One row per series of tasks. TaskRole is work, container or caller: only the time of work is its own.
task_roles = table(
    AUD,
    "TaskRoles",
    column("SeriesKey", Key, required=True),
    column("TaskRole", Word, required=True),
    column("ContainerSeriesKey", Key),
    # It tells analyze whether to judge again.
    column("InputDigest", Count, required=True),
    key="SeriesKey",
)
