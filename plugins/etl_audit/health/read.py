"""Reads the parts of a snapshot. health/parts.sql says what each holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.clock import utc_now
from etl_audit.db.address import FILE_DATABASES
from etl_audit.db.source_database import SourceDatabase
from etl_audit.errors import AuditError, ConfigError, DeniedError
from etl_audit.patterns import name_filters

PARTS = ("tables", "indexes", "triggers", "statistics", "usage", "statements")
# The parts that a snapshot can do without, and what is then missing.
_OPTIONAL = {
    "statistics": "the age of statistics",
    "usage": "the reads and writes of indexes",
    "statements": "statements and their plans",
}
_GRANTS = {
    "mssql": "VIEW DEFINITION and VIEW DATABASE STATE, and for the use of indexes VIEW SERVER STATE "
    "(in Azure SQL Database, the role ##MS_ServerStateReader##)",
    "postgresql": "pg_read_all_stats",
}
ENGINES = tuple(_GRANTS)
_QUERY_STORE_READ_ONLY, _QUERY_STORE_RECORDS = 1, 2


@dataclass
class Snapshot:
    taken_utc: datetime
    dialect: str
    parts: dict[str, pa.Table] = field(default_factory=dict)
    lost: list[str] = field(default_factory=list)  # sentences on what could not be read, and the remedy


def new_snapshots(db: SourceDatabase, last_taken: datetime | None) -> Iterator[Snapshot]:
    """One of a server as it is now; or those that a file has saved since the last one."""
    if db.dialect in FILE_DATABASES:
        yield from _saved(db, last_taken or datetime.min)
    elif db.dialect in _GRANTS:
        yield _of_server(db, last_taken)
    else:
        raise ConfigError(f"kind: tables reads SQL Server and PostgreSQL, and {db.place} is neither.")


def _of_server(db: SourceDatabase, last_taken: datetime | None) -> Snapshot:
    snapshot = Snapshot(utc_now().replace(microsecond=0), db.dialect)
    for part in PARTS:
        try:
            snapshot.parts[part] = (
                _statements(db, last_taken or snapshot.taken_utc - timedelta(days=1), snapshot)
                if part == "statements"
                else read_part(db, part)
            )
        except AuditError as error:
            if isinstance(error, DeniedError):
                error = DeniedError(f"{db.place} refused a right. Grant this login {_GRANTS[db.dialect]}.")
            if part not in _OPTIONAL:
                raise error from None
            snapshot.lost.append(f"Snapshots lack {_OPTIONAL[part]}. {error}")
    if not snapshot.parts["tables"].num_rows:
        raise AuditError(
            f"{db.place} has no table that this login can see. Name the right database, "
            f"or grant this login {_GRANTS[db.dialect]}."
        )
    return snapshot


def read_part(db: SourceDatabase, part: str, **values: object) -> pa.Table:
    with db.any_size():
        return db.query(f"health/{db.dialect}/{part}", **values)


def picked(rows: pa.Table, patterns: Sequence[str]) -> pa.Table:
    """The rows of the tables that the patterns pick. Each can name a table with its schema, or without."""
    bare = pc.utf8_lower(rows["table_name"].cast(pa.string()))
    full = pc.binary_join_element_wise(pc.utf8_lower(rows["schema_name"].cast(pa.string())), bare, ".")

    def matches(pattern: str) -> pa.ChunkedArray:
        return pc.or_(*(pc.match_substring_regex(names, f"^({pattern})$") for names in (bare, full)))

    included, excluded = name_filters(patterns)
    is_picked = matches(included or "(?s).*")
    return rows.filter(pc.and_not(is_picked, matches(excluded)) if excluded else is_picked)


def _statements(db: SourceDatabase, since: datetime, snapshot: Snapshot) -> pa.Table:
    if db.dialect == "mssql":
        if (state := read_part(db, "query_store")[0].to_pylist()) == [_QUERY_STORE_READ_ONLY]:
            raise AuditError("Query Store is read-only. If it is full, raise its MAX_STORAGE_SIZE_MB.")
        if state != [_QUERY_STORE_RECORDS]:
            raise AuditError("Query Store is not recording: ALTER DATABASE CURRENT SET QUERY_STORE = ON.")
        times = {"since": db.time_literal(since), "until": db.time_literal(snapshot.taken_utc)}
        return read_part(db, "statements", **times)

    if not (view := db.find_table("pg_stat_statements")):
        raise AuditError(
            "Add pg_stat_statements to shared_preload_libraries, and run CREATE EXTENSION pg_stat_statements."
        )
    resets = db.find_table("pg_stat_statements_info")  # from PostgreSQL 14 on
    epoch = f"(SELECT extract(epoch FROM stats_reset)::text FROM {resets})" if resets else "''"
    rows = read_part(db, "statements", view=view, epoch=epoch)
    if rows["statement_id"].null_count:
        snapshot.lost.append(
            f"Snapshots lack the statements of other users. Grant this login {_GRANTS[db.dialect]}."
        )
    return rows


def _saved(db: SourceDatabase, after: datetime) -> Iterator[Snapshot]:
    found = {
        "tables": db.table("saved_tables"),
        **{part: db.find_table(f"saved_{part}") for part in PARTS[1:]},
    }
    saved = {part: (table, db.as_time(table.taken_utc)) for part, table in found.items() if table}
    table, taken = saved["tables"]
    times = db.query("health/saved_times", log=table, taken=taken)[0].cast(pa.timestamp("us")).to_pylist()
    for moment in sorted(moment for moment in times if moment and moment > after):
        parts = {
            part: db.query("health/saved", log=table, taken=taken, moment=db.time_literal(moment))
            for part, (table, taken) in saved.items()
        }
        yield Snapshot(
            moment, db.dialect, {part: rows.drop_columns("taken_utc") for part, rows in parts.items()}
        )
