"""What is particular to SQL Server: reading without holding up the ETL, and the oldest version."""

import re
from collections.abc import Callable, Generator, Mapping
from typing import Any

import pyarrow as pa

from etl_audit.db.explain import error_numbers
from etl_audit.sqlfiles import read_sql

APPLICATION = "etl-audit"
# The statements use window functions of this release, and no later feature.
OLDEST_VERSION, OLDEST_NAME = 11, "SQL Server 2012"
# A SQL file says with this comment why rows that are not yet committed do it no harm.
DIRTY_READ = "-- Dirty read:"
# Some plans keep each row's shared lock to the statement's end, and at 5,000 locks SQL Server may lock the whole table.
MAX_LOCKED_ROWS = 4_000
_NO_SNAPSHOT_THERE = "3952"

Fetch = Callable[[str], Generator[pa.Table]]


def with_application_name(connection_string: str) -> str:
    """A DBA sees it as program_name. One in the URL stays."""
    if re.search(r"(^|;)\s*APP\s*=", connection_string, re.IGNORECASE):
        return connection_string
    return f"APP={APPLICATION};{connection_string}"


def too_old(server: Mapping[str, Any]) -> str | None:
    """Takes the row of sources/server_mssql. Azure's services say 12, whatever their age."""
    if int(server["version"].partition(".")[0]) >= OLDEST_VERSION:
        return None
    return (
        f"The server's version is {server['version']}. The oldest that etl-audit supports is {OLDEST_NAME}."
    )


def reads_take_locks(server: Mapping[str, Any]) -> bool:
    """Takes the row of sources/server_mssql."""
    return not (server["has_snapshots"] or server["reads_versions"])


def giving_way(fetch: Fetch, lock_wait_ms: int) -> Fetch:
    """Each statement carries its own settings, so they also hold after the driver has reconnected unasked."""

    def at(isolation: str, sql: str) -> Generator[pa.Table]:
        return fetch(read_sql("sources/settings_mssql").format(isolation=isolation, wait=lock_wait_ms) + sql)

    (server,) = pa.concat_tables(at("READ COMMITTED", read_sql("sources/server_mssql"))).to_pylist()

    def fetch_politely(sql: str) -> Generator[pa.Table]:
        # Row versions are best: committed rows, and no shared locks.
        if server["has_snapshots"]:
            parts = at("SNAPSHOT", sql)
            try:
                first = [next(parts), *([part] if (part := next(parts, None)) is not None else [])]
            except Exception as error:
                # A view or a name of three parts can reach into a database that keeps none.
                if _NO_SNAPSHOT_THERE not in error_numbers(error):
                    raise
                server.update(has_snapshots=False, reads_versions=False)
            else:
                yield from first
                yield from parts
                return
        is_dirty = DIRTY_READ in sql and not server["reads_versions"]
        yield from at("READ UNCOMMITTED" if is_dirty else "READ COMMITTED", sql)

    return fetch_politely
