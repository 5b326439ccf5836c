"""On SQL Server a reader sees one whole state, and waits for no load, only where the database keeps row versions."""

import logging
from typing import Any

import sqlalchemy as sa

from etl_audit.db.sql_server import too_old
from etl_audit.sqlfiles import read_sql

log = logging.getLogger(__name__)


def _server(connection: sa.Connection) -> Any:
    found = connection.exec_driver_sql(read_sql("sources/server_mssql")).mappings().one()
    connection.rollback()
    return found


def _set_isolation(connection: sa.Connection, level: Any) -> None:
    """Until it closes. As an execution option it would be reset, which fails where the server hides its default."""
    connection.dialect.set_isolation_level(connection.connection.dbapi_connection, level)  # type: ignore[arg-type]


def begin_snapshot(connection: sa.Connection) -> bool:
    """Returns whether the database allows that."""
    if is_allowed := bool(_server(connection)["has_snapshots"]):
        _set_isolation(connection, "SNAPSHOT")
    return is_allowed


def turn_on(connection: sa.Connection, schemas: list[str]) -> None:
    """Only in a database that holds nothing else, because it changes what other programs' statements see."""
    if _server(connection)["reads_versions"]:
        return
    _set_isolation(connection, "AUTOCOMMIT")
    ours = ", ".join(f"'{name.lower()}'" for name in schemas)
    if connection.exec_driver_sql(read_sql("warehouse/is_own_database_mssql").format(ours=ours)).scalar():
        try:
            connection.exec_driver_sql("ALTER DATABASE CURRENT SET READ_COMMITTED_SNAPSHOT ON WITH NO_WAIT")
            connection.exec_driver_sql("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON")
        except sa.exc.DBAPIError as error:
            # It needs the database to itself for a moment, so the next load tries again.
            log.debug("Row versions stay off: %s", error.orig)


def objections(connection: sa.Connection) -> list[tuple[str, bool]]:
    """Remarks for ``check`` on a SQL Server warehouse, each with whether it makes the check fail."""
    if connection.dialect.name != "mssql":
        return []
    server = _server(connection)
    if old := too_old(server):
        return [(old, True)]
    advice = (
        "BI tools wait for a running load, and can see half of one. A load mends that in a database of its own that "
        "it may alter. Else have a DBA run: ALTER DATABASE CURRENT SET READ_COMMITTED_SNAPSHOT ON."
    )
    return [] if server["reads_versions"] else [(advice, False)]
