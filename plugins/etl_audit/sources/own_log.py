"""A log that a team has designed itself, kept in a table, behind a query or in files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, ClassVar, Self

import pydantic
from pydantic import BeforeValidator, PlainSerializer, StringConstraints

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.settings import Text, one_or_many
from etl_audit.sources.custom_tables import TimeColumn, time_column
from etl_audit.sources.log_files import TableOrFiles

# Where a type keeps each time's own offset. The others hold UTC, which is the clock that was labelled +00:00.
_WITHOUT_OFFSET = {
    "mssql": "CAST({0} AS datetime2)",
    "oracle": "CAST({0} AS timestamp)",
    "sqlite": "strftime('%Y-%m-%d %H:%M:%f', "
    "CASE WHEN {0} GLOB '*[+-][0-9][0-9]:[0-9][0-9]' THEN substr({0}, 1, length({0}) - 6) ELSE {0} END)",
}


class OwnLog(TableOrFiles):
    may_lock_much: ClassVar = True  # through a view or a query

    table: Text
    query: (
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=50_000)] | None
    ) = None
    # Unused, these two leave the stored address and settings of a source as they were before it had them.
    files: Annotated[tuple[str, ...], BeforeValidator(one_or_many)] = pydantic.Field(
        default=(), exclude_if=lambda files: not files
    )
    ignore_offsets: Annotated[bool, PlainSerializer(lambda is_set: is_set or None)] = False

    @pydantic.model_validator(mode="after")
    def _one_log(self) -> Self:
        if self.query and (self.files or "table" in self.model_fields_set):
            raise ValueError("give only one of table, query, files")
        return self

    @contextmanager
    def open_log(self) -> Iterator[tuple[SourceDatabase, Table]]:
        with self.database() as db:
            if self.query:
                from etl_audit.db.user_query import open_query

                db, log = open_query(db, self.query)
            else:
                log = db.table(self.table)
            db.cap_locked_rows()
            yield db, log

    def time_column(self, db: SourceDatabase, log: Table, name: str) -> TimeColumn:
        column = time_column(db, log, name)
        if not (column.has_offset and self.ignore_offsets):
            return column
        as_written = _WITHOUT_OFFSET.get(db.dialect)
        return TimeColumn(as_written.format(log.column(name)) if as_written else column.sql, has_offset=False)
