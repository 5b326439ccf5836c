"""The raw rows, and the bookkeeping of extract and derive."""

from etl_audit.warehouse.tables.base import (
    AUD,
    RAW,
    Bytes,
    Count,
    Guid,
    Key,
    Label,
    LongText,
    Message,
    Name,
    Number,
    Time,
    Word,
    column,
    columns,
    table,
)

# One row per attempt to read a source.
loads = table(
    AUD,
    "Loads",
    column("Source", Label, required=True),
    column("LoadNumber", Number, required=True),
    *columns(Word, "Command", "Outcome", required=True),
    column("StartedUtc", Time, required=True),
    column("FinishedUtc", Time),
    *columns(Count, "RowsRead", "RowsAdded", required=True),
    column("Error", Message),
    key="Source LoadNumber",
)

# Stretches of a log, in its own clock, that were gone before a load could read them.
gaps = table(
    AUD,
    "Gaps",
    column("Source", Label, required=True),
    column("FoundUtc", Time, required=True),
    *columns(Time, "AfterTime", "BeforeTime"),
    column("Reason", Message, required=True),
)

# The rows, lines and files that are left out at present, so that the rest of a source can load.
passed_over = table(
    AUD,
    "PassedOver",
    column("Source", Label, required=True),
    column("Origin", Word, required=True),
    column("Reason", Message, required=True),
    column("FoundUtc", Time),
)

# Log rows as Parquet files: any kind of source fits, and a slow ODBC link carries one value, not a million.
chunks = table(
    RAW,
    "Chunks",
    column("Source", Label, required=True),
    column("ChunkNumber", Number, required=True),
    column("Feed", Word, required=True),
    *columns(Count, "RowTotal", "FirstId", "LastId", required=True),
    *columns(Time, "FirstTime", "LastTime", required=True),
    column("Content", Bytes, required=True),
    column("ByteTotal", Count),  # about what the rows fill in memory
    key="Source ChunkNumber Feed",
    indexes=("Source LastTime",),
)

# How far each source has been read, and with which settings.
watermarks = table(
    RAW,
    "Cursors",
    column("Source", Label, required=True),
    column("Kind", Word, required=True),
    *columns(LongText, "Place", "ReadSettings", required=True),
    column("UnreadTimes", LongText),  # see warehouse/unread.py. NULL until the first load after schema 0001
    key="Source",
)

# The last chunk, settings and unread times from which each source's facts were built.
derivations = table(
    RAW,
    "Derivations",
    column("Source", Label, required=True),
    column("LastChunk", Number, required=True),
    column("Digest", Label, required=True),
    column("NewestUtc", Time),
    column("UnreadTimes", LongText),
    key="Source",
)

# One row per load that changed facts, and from what time on. analyze starts at the earliest, and empties it.
fact_changes = table(RAW, "FactChanges", column("FromUtc", Time, required=True))

# The highest BatchId of each series, so that a load continues the numbering without reading history.
counters = table(
    RAW,
    "Counters",
    column("Source", Label, required=True),
    column("SeriesKey", Key, required=True),
    column("Succeeded", Number, required=True),
    key="Source SeriesKey",
)

# Each description of a package or task that a source's log has given, and since when.
names = table(
    RAW,
    "LoggedNames",
    column("Source", Label, required=True),
    column("FirstSeenUtc", Time, required=True),
    column("PackageKey", Key, required=True),
    column("TaskKey", Key),
    *columns(Guid, "PackageId", "TaskId"),
    *columns(Name, "PackageName", "Folder", "Project", "TaskPhase", "TaskGroup", "TaskName"),
    column("TaskType", Label),
    column("TaskPath", Message),
    *columns(Name, "Environment", "Site"),
    clustered="Source FirstSeenUtc",
)

# What a source's package files say, as Parquet, so that unchanged files are not parsed again.
package_files = table(
    RAW,
    "PackageFiles",
    *columns(Label, "Source", "FilesDigest", "ContentDigest", required=True),
    column("Content", Bytes, required=True),
    key="Source",
)
