"""``duckdb+etl_audit://``: SQLAlchemy's dialect for a DuckDB file, with a quicker start."""

from typing import Any

import duckdb
import duckdb_sqlalchemy
import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect


class Dialect(duckdb_sqlalchemy.Dialect):  # type: ignore[misc]
    """The library's own two methods each start another DuckDB, to learn what a release too old for us would lack."""

    supports_statement_cache = True

    def initialize(self, connection: sa.Connection) -> None:
        DefaultDialect.initialize(self, connection)

    def connect(
        self, database: str, read_only: bool, config: dict[str, Any], url_config: dict[str, Any]
    ) -> Any:
        return duckdb_sqlalchemy.ConnectionWrapper(duckdb.connect(database, read_only, config | url_config))
