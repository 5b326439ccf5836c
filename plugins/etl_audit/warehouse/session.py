"""Reads, writes and deletes on one connection. Rows travel as Arrow, by each engine's bulk path."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.sql import visitors

from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.schemas import Schemas
from etl_audit.warehouse.tables.base import AUD, DIM, RAW

Query = sa.Select[Any]

_ARROW_TYPES = (
    (sa.BigInteger, pa.int64()),
    (sa.Integer, pa.int32()),
    ((sa.Float, sa.Numeric), pa.float64()),
    (sa.Boolean, pa.bool_()),
    (sa.DateTime, pa.timestamp("us")),
    (sa.Date, pa.date32()),
    (sa.LargeBinary, pa.binary()),
    ((sa.String, sa.Uuid), pa.string()),
)
_ROWS_THAT_SWAY_PLANS = 100
_LONG_ROW_BYTES, _MANY_BYTES = 1_000, 2**23
_CSV_BATCH_ROWS = 50_000
# ODBC reserves every column's full width for every row of a batch.
_ODBC_BATCH_ROWS = 2_000
_KEYS_AT_ONCE = 2_000


def in_chunks(keys: Iterable[Any]) -> list[list[int]]:
    """The distinct keys, as many at a time as a query can name."""
    wanted = sorted({int(key) for key in keys if key is not None})
    return [wanted[first : first + _KEYS_AT_ONCE] for first in range(0, len(wanted), _KEYS_AT_ONCE)]


def arrow_schema(columns: Any) -> pa.Schema:
    """The Arrow form of a table's or query's columns."""
    return pa.schema(
        (str(name), next(arrow for kind, arrow in _ARROW_TYPES if isinstance(column.type, kind)))
        for name, column in columns.items()
    )


class Session:
    """One transaction at a time, for one thread at a time."""

    def __init__(self, connection: sa.Connection, schemas: Schemas) -> None:
        self.connection = connection
        self.schemas = schemas
        self._driver = connection.engine.url.drivername
        self._written: Counter[sa.Table] = Counter()

    def commit(self) -> None:
        # Until it has statistics of a freshly filled table, PostgreSQL joins it row by row, for minutes.
        # A tenth of its usual sample is enough for that.
        for table, written in self._written.items():
            name = self.qualified(table)
            known = self.connection.scalar(
                sa.text(read_sql("warehouse/known_rows_postgresql")), {"name": name}
            )
            if written >= known:
                self.connection.exec_driver_sql(f"SET LOCAL default_statistics_target = 10; ANALYZE {name}")
        self._written.clear()
        self.connection.commit()

    def execute(self, statement: Any) -> sa.CursorResult[Any]:
        if self._driver.endswith("+pyodbc"):
            statement = visitors.replacement_traverse(statement, {}, _list_as_literals)
        return self.connection.execute(statement)

    def rows(self, query: Query) -> Sequence[Any]:
        return self.execute(query).all()

    def value(self, query: Query) -> Any:
        return self.execute(query).scalar()

    def insert(self, table: sa.Table, **values: Any) -> None:
        self.connection.execute(table.insert(), values)

    def delete(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> None:
        self.execute(table.delete().where(*conditions))

    def replace(self, table: sa.Table, source: str, **values: Any) -> None:
        """Set a source's row in a table that has one row per source."""
        self.delete(table, table.c.Source == source)
        self.insert(table, Source=source, **values)

    def qualified(self, table: sa.Table) -> str:
        schemas = {AUD: self.schemas.aud, DIM: self.schemas.dim, RAW: self.schemas.raw}
        return f"{schemas[str(table.schema)]}.{table.name}"

    def read(self, query: Query) -> pa.Table:
        """A query's result. Each selected column needs a name and a known type."""
        schema = arrow_schema(query.selected_columns)
        if self.connection.dialect.name == "duckdb":
            rows = self._native().execute(self._literal_sql(query)).to_arrow_table()
            return rows.rename_columns(schema.names).cast(schema)
        if self._copies(schema):
            return self._copy_out(query, schema)
        batches = [
            pa.record_batch([list(values) for values in zip(*rows, strict=True)], schema=schema)
            for rows in self.execute(query).partitions(_CSV_BATCH_ROWS)
        ]
        return pa.Table.from_batches(batches, schema)

    def write(self, table: sa.Table, rows: pa.Table) -> None:
        """Append rows that have the table's columns, by name."""
        if not rows.num_rows:
            return
        schema = arrow_schema(table.c)
        rows = rows.select(schema.names).cast(schema)
        target = f"{self.qualified(table)} ({', '.join(schema.names)})"
        if self.connection.dialect.name == "duckdb":
            native = self._native()
            if rows.nbytes > max(rows.num_rows * _LONG_ROW_BYTES, _MANY_BYTES):
                # These methods copy all texts of 122,880 rows at once, outside DuckDB's limit on memory.
                native.execute("SET disabled_compression_methods = 'dictionary,fsst'")
            # The transaction keeps whatever was registered, so it gets a stream, which is empty once read.
            native.register(
                "etl_audit_rows", pa.RecordBatchReader.from_batches(schema, iter(rows.to_batches()))
            )
            native.execute(f"INSERT INTO {target} FROM etl_audit_rows")
            native.unregister("etl_audit_rows")
        elif self._copies(schema):
            self._copy_in(target, rows)
        else:
            self._insert_many(target, rows)
        if self.connection.dialect.name == "postgresql" and rows.num_rows >= _ROWS_THAT_SWAY_PLANS:
            self._written[table] += rows.num_rows

    def _copies(self, schema: pa.Schema) -> bool:
        return self._driver == "postgresql+psycopg" and pa.binary() not in schema.types

    def _native(self) -> Any:
        """The driver's own connection, inside this session's transaction."""
        if not self.connection.in_transaction():
            self.connection.execute(sa.select(1)).all()
        return self.connection.connection.driver_connection

    def _literal_sql(self, query: Query) -> str:
        # Named parameters, because the other styles double each % in a literal.
        dialect_class: Any = type(self.connection.dialect)
        dialect = dialect_class(paramstyle="named")
        dialect._backslash_escapes = False
        compiled = query.compile(
            dialect=dialect,
            schema_translate_map=self.connection.get_execution_options()["schema_translate_map"],
            render_schema_translate=True,
            compile_kwargs={"literal_binds": True},
        )
        return str(compiled)

    def _copy_out(self, query: Query, schema: pa.Schema) -> pa.Table:
        from pyarrow import csv

        text = io.BytesIO()
        with (
            self._native().cursor() as cursor,
            cursor.copy(f"COPY ({self._literal_sql(query)}) TO STDOUT CSV") as copy,
        ):
            text.writelines(copy)
        if not text.tell():
            return schema.empty_table()
        return csv.read_csv(
            pa.py_buffer(text.getbuffer()),
            csv.ReadOptions(column_names=schema.names),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                true_values=["t"],
                false_values=["f"],
            ),
        )

    def _copy_in(self, target: str, rows: pa.Table) -> None:
        from pyarrow import csv

        with self._native().cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN CSV") as copy:
            for batch in rows.to_batches(_CSV_BATCH_ROWS):
                text = pa.BufferOutputStream()
                csv.write_csv(batch, text, csv.WriteOptions(include_header=False))
                copy.write(memoryview(text.getvalue()))

    def _insert_many(self, target: str, rows: pa.Table) -> None:
        native = self._native()
        marker = "?" if self._driver.endswith("+pyodbc") else "%s"
        cursor = native.cursor()
        if marker == "?":
            import pyodbc

            # Only Microsoft's driver takes parameter arrays safely; FreeTDS crashes on them.
            is_microsoft = "msodbcsql" in native.getinfo(pyodbc.SQL_DRIVER_NAME).lower()
            cursor.fast_executemany = is_microsoft and pa.binary() not in rows.schema.types
        for batch in _row_batches(rows):
            cursor.executemany(
                f"INSERT INTO {target} VALUES ({', '.join([marker] * rows.num_columns)})", batch
            )
        cursor.close()


def _list_as_literals(element: Any, **_: Any) -> Any:
    """SQL Server takes 2,100 parameters at most, and an IN list can be longer."""
    if isinstance(element, sa.BindParameter) and element.expanding:
        return element.render_literal_execute()
    return None


def _row_batches(rows: pa.Table) -> Iterator[list[tuple[Any, ...]]]:
    for batch in rows.to_batches(_ODBC_BATCH_ROWS):
        if batch.num_rows:
            yield list(zip(*(column.to_pylist() for column in batch.columns), strict=True))
