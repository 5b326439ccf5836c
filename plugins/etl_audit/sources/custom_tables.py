"""What the kinds share whose table each team designs itself."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime

import pyarrow as pa

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.errors import AuditError, TransientError
from etl_audit.sources.reading import EARLIEST, LATEST

# `init` opens each candidate to see its columns, so in a huge database it looks at only this many, the likeliest first.
MAX_CANDIDATES = 1_000

# Placeholders for a missing end begin with the last date of SQL Server's smalldatetime.
_LATEST_END = datetime(2079, 1, 1)
_VENDOR_TABLES = (
    r"^(catalog|internal|sys|managed_backup|smart_admin)\.|\.(sys|rep_|opb_|w_etl_)"
    r"|^dbo\.(backup(set|file|media)|restore(history|file)|log_shipping_|logmarkhistory|autoadmin_|msdb)"
)
# Each pair marks a schema with no ETL log: two of our own warehouse's, and that of Reporting Services.
_OTHER_SCHEMAS = (
    {"packagebatches", "etltaskbatches"},
    {"chunks", "derivations"},
    {"executionlogstorage", "catalog"},
)
_CATALOG_VIEWS = "executions|executable_statistics|execution_(component_phases|data_statistics)"
_OFFSET = r"\d:\d\d(\.\d+)? ?(Z|[+-]\d\d(:?\d\d)?)$"
_IN_UTC = {
    "mssql": "SWITCHOFFSET({}, '+00:00')",
    "postgresql": "(CAST({} AS timestamptz) AT TIME ZONE 'UTC')",
    "duckdb": "(CAST({} AS timestamptz) AT TIME ZONE 'UTC')",
    "oracle": "SYS_EXTRACT_UTC({})",
    "sqlite": "{}",  # strftime does it
}
_FROM_TEXT = {"mssql": "CAST({} AS datetime2)", "sqlite": "strftime('%Y-%m-%d %H:%M:%f', {})"}


@dataclass(frozen=True)
class TimeColumn:
    sql: str  # gives a time with no offset
    has_offset: bool  # in the table; `sql` then gives UTC


def time_column(db: SourceDatabase, log: Table, name: str) -> TimeColumn:
    sql = log.column(name)

    def sample(where: str) -> pa.ChunkedArray:
        return db.query("sources/custom/value", log=log, column=sql, where=where)["sample"]

    kind = sample("1 = 0").type
    if pa.types.is_timestamp(kind):
        has_offset = bool(kind.tz)
        if db.dialect == "postgresql":
            found = db.query("sources/custom/type_postgresql", log=log, column=sql)
            has_offset = found["type_name"][0].as_py() == "timestamp with time zone"
        return TimeColumn(_IN_UTC[db.dialect].format(sql) if has_offset else sql, has_offset)

    # SQLite's times, and datetimeoffset through ODBC, arrive as text.
    value = sample("1 = 1")[0].as_py()
    if pa.types.is_date(kind) or (value and not re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:", str(value))):
        raise AuditError(
            f"Column {name} of {log.label} holds no dates and times. Name another column, or read a view "
            "that converts it."
        )
    has_offset = bool(re.search(_OFFSET, str(value)))
    if has_offset:
        sql = _IN_UTC[db.dialect].format(sql)
    return TimeColumn(_FROM_TEXT.get(db.dialect, "CAST({} AS timestamp)").format(sql), has_offset)


def holds_times(db: SourceDatabase, log: Table, name: str) -> bool:
    try:
        time_column(db, log, name)
    except TransientError:
        raise
    except AuditError:
        return False
    return True


def holds_whole_numbers(db: SourceDatabase, log: Table, column: str) -> bool:
    """Where the type does not tell (SQLite has none, and a decimal can arrive as text), one value does."""
    if db.dialect != "sqlite":
        if pa.types.is_integer(db.query("sources/catalogue/columns", log=log)[column[1:-1].lower()].type):
            return True
        column = as_text(db, column, 50)
    sample = db.query("sources/custom/value", log=log, column=column, where="1 = 1")["sample"][0].as_py()
    return bool(re.fullmatch(r"-?\d+(\.0*)?", str(sample or 0)))


def real_time(db: SourceDatabase, time: str, is_start: bool) -> str:
    """A time that is not set yet may be a placeholder, such as 1900-01-01 or 9999-12-31, in place of NULL."""
    latest = LATEST if is_start else _LATEST_END
    is_real = f"{time} >= {db.time_literal(EARLIEST)} AND {time} < {db.time_literal(latest)}"
    return f"CASE WHEN {is_real} THEN {time} END"


def wall_clock_column(db: SourceDatabase, log: Table, name: str, zones: Mapping[date, str]) -> str:
    """SQL for a column's times on the clock of these zones."""
    column = time_column(db, log, name)
    if column.has_offset and set(zones.values()) != {"UTC"}:
        raise AuditError(
            f"Column {name} of {log.label} carries an offset, so it is read as UTC. Set timezone: UTC."
        )
    return column.sql


def as_text(db: SourceDatabase, column: str, length: int) -> str:
    """One spelling for GUIDs, numbers and long text, whatever the driver."""
    return f"CAST({column} AS {'NVARCHAR' if db.dialect == 'mssql' else 'VARCHAR'}({length}))"


def candidate_tables(db: SourceDatabase, name_pattern: str) -> Iterator[Table]:
    """The readable tables whose name holds the pattern, but for the vendors' and our own."""
    # A copy of the SSIS catalog can lie in any schema.
    catalogs = {schema for schema, name in db.table_names if name.lower() == "executable_statistics"}
    held = {(schema, name.lower()) for schema, name in db.table_names}
    others = {
        schema
        for schema, _ in held
        for pair in _OTHER_SCHEMAS
        if all((schema, name) in held for name in pair)
    }
    names = [
        (schema, name)
        for schema, name in db.table_names
        if re.search(name_pattern, name, re.I)
        and schema not in others
        and not re.search(_VENDOR_TABLES, f"{schema}.{name}", re.I)
        and not (schema in catalogs and re.fullmatch(_CATALOG_VIEWS, name, re.I))
    ]
    names.sort(
        key=lambda parts: not re.search("log|audit|run|exec|etl|lineage|instance", ".".join(parts), re.I)
    )
    yield from filter(None, (readable_table(db, parts) for parts in names[:MAX_CANDIDATES]))


def readable_table(db: SourceDatabase, parts: tuple[str, str]) -> Table | None:
    """A login can often see more tables than it may read."""
    try:
        return db.table(".".join(f'"{part}"' for part in parts))
    except TransientError:
        raise
    except AuditError:
        return None


def spelt_columns(log: Table) -> list[str]:
    """The column names as the table spells them."""
    return [quoted[1:-1].replace(2 * quoted[-1], quoted[-1]) for quoted in log.columns.values()]


def guess_item(names: list[str]) -> str | None:
    """Of these columns or parameters, the first whose name says that it holds what a run worked on."""
    pattern = "p?(source|src|target|tgt|dest|destination|stage|staging)?(item|table|entity|object)(name)?"
    return next((name for name in names if re.fullmatch(pattern, re.sub("[_ ]", "", name.lower()))), None)


def short_name(table: str) -> str:
    return table.rpartition(".")[2].strip('[]" ')
