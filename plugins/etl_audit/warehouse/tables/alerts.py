"""What has been told, and what is still to be."""

from etl_audit.warehouse.tables.base import (
    RAW,
    Flag,
    Key,
    Label,
    Message,
    Name,
    Number,
    Time,
    column,
    columns,
    table,
)

# The latest message about each finding. Reached lists the places that have it. IsOpen says that it told of
# something that was still going on, and so owes a recovery. Only older releases filled Title.
outbox = table(
    RAW,
    "Alerts",
    column("FindingKey", Key, required=True),
    column("Source", Label, required=True),
    column("Incident", Key, required=True),
    column("RaisedUtc", Time, required=True),
    column("IsPending", Flag, required=True),
    column("Title", Name),
    *columns(Message, "Body", "Reached"),
    *columns(Flag, "IsOpen", "IsRecovery"),
    key="FindingKey",
)

# What the last analysis saw of each source. History changes whenever its past may have.
horizons = table(
    RAW,
    "AlertHorizons",
    *columns(Label, "Source", "History", required=True),
    column("LastDatekey", Number, required=True),
    key="Source",
)
