"""Where a BI tool finds the warehouse. No user name or password is taken from the URL."""

import logging
import os
import re
from dataclasses import dataclass

import sqlalchemy as sa

log = logging.getLogger(__name__)

_ODBC_SETTING = re.compile(r"([^=;]+)=\s*(\{(?:[^}]|\}\})*\}|[^;]*)")


@dataclass(frozen=True)
class Server:
    dialect: str = "mssql"
    host: str = "YOUR_SERVER"
    port: int | None = None
    database: str = "YOUR_DATABASE"

    @property
    def address(self) -> str:
        """Host and port, as Microsoft's tools write them for this kind of server."""
        separator = "," if self.dialect == "mssql" else ":"
        return f"{self.host}{separator}{self.port}" if self.port else self.host

    def stored_name(self, name: str) -> str:
        return name.lower() if self.dialect == "postgresql" else name


def server_of(url: sa.URL, tool: str) -> Server:
    dialect = url.get_backend_name()
    if dialect == "duckdb":
        log.warning(
            "%s cannot share a DuckDB file with the loads, so this export is for SQL Server. "
            "Copy the history to SQL Server or PostgreSQL with etl-audit move --to URL, "
            "make that the warehouse, and export again.",
            tool,
        )
        return Server()
    settings = {
        name.strip().lower(): value.strip().strip("{}")
        for name, value in _ODBC_SETTING.findall(str(url.query.get("odbc_connect", "")))
    }
    host, database = url.host or settings.get("server"), url.database or settings.get("database")
    if not (host and database):
        log.warning(
            "The warehouse's URL does not give both a server and a database. Replace %s and %s in %s.",
            Server.host,
            Server.database,
            tool,
        )
        return Server(dialect)
    return Server(dialect, _from_outside(host), url.port, database)


def _from_outside(host: str) -> str:
    """A container knows the server by a name that no BI tool does. The variable holds ``INSIDE=OUTSIDE``."""
    inside, _, outside = map(str.strip, os.environ.get("ETL_AUDIT_BI_HOST", "").partition("="))
    return outside if outside and inside.lower() == host.lower() else host
