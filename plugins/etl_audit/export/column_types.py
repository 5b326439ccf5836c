"""The types of a query's columns, found by running it on empty copies of the declared tables."""

from functools import cache

import duckdb
import pyarrow as pa

from etl_audit.export.model import Table
from etl_audit.warehouse.migrate import view_statements
from etl_audit.warehouse.schemas import Schemas
from etl_audit.warehouse.session import arrow_schema
from etl_audit.warehouse.tables import metadata
from etl_audit.warehouse.tables.base import AUD, DIM

DECLARED = Schemas(aud=AUD, dim=DIM)


@cache
def _empty_warehouse() -> duckdb.DuckDBPyConnection:
    db = duckdb.connect()
    for table in metadata.tables.values():
        db.execute(f"CREATE SCHEMA IF NOT EXISTS {table.schema}")
        db.from_arrow(arrow_schema(table.c).empty_table()).create(table.fullname)
    for statement in view_statements(AUD, DIM).values():
        db.execute(statement)
    return db


def query_types(sql: str) -> dict[str, pa.DataType]:
    """By column, for a query that names the ``DECLARED`` schemas."""
    return {field.name: field.type for field in _empty_warehouse().sql(sql).to_arrow_table().schema}


def table_types(table: Table) -> dict[str, pa.DataType]:
    return query_types(table.query(DECLARED))
