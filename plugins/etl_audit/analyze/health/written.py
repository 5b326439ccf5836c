"""Which tables a package or task writes: by its package file, else by its item, else by its name."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.runs import Run
from etl_audit.patterns import words_of
from etl_audit.settings import plain_name
from etl_audit.sql_text import table_name
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import package_files

TableName = tuple[str, str]  # with its schema first


class Catalogue:
    """The tables of one snapshot, each with whether anything wrote to it since the one before."""

    def __init__(self, tables: Mapping[TableName, bool]) -> None:
        self._is_written = tables
        self._by_letters: dict[str, list[TableName]] = defaultdict(list)
        for table in tables:
            self._by_letters[_letters(table[1])].append(table)

    def called(self, written: str) -> set[TableName]:
        """``written`` is ``schema.table`` or ``table``, in lower case."""
        schema, _, name = written.rpartition(".")
        alike = self._by_letters.get(_letters(name), ())
        return self._in_use(
            {table for table in alike if table[1].lower() == name and schema in ("", table[0].lower())}
        )

    def named_in(self, name: str) -> set[TableName]:
        """Load_FactSales names FactSales and fact_sales, and so not Sales. It can name their schema too."""
        words = [word.lower() for word in words_of(name)]
        stretches = {"".join(words[first:last]) for last in range(len(words) + 1) for first in range(last)}
        named = stretches & self._by_letters.keys()
        longest = max(map(len, named), default=0)
        tables = {
            table for letters in named if len(letters) == longest for table in self._by_letters[letters]
        }
        return {table for table in tables if _letters(table[0]) in stretches} or self._in_use(tables)

    def _in_use(self, namesakes: set[TableName]) -> set[TableName]:
        """Of one name in several schemas, not the idle copies."""
        return {table for table in namesakes if self._is_written[table]} or namesakes


def _letters(name: str) -> str:
    return "".join(words_of(name)).lower()


class Writers:
    def __init__(self, session: Session) -> None:
        self._session = session

    def tables_of(self, run: Run, catalogue: Catalogue) -> set[TableName]:
        designed = self._designed.get((plain_name(run.package or ""), plain_name(run.task or "")), ())
        return (
            {table for written in designed for table in catalogue.called(written)}
            or catalogue.called(table_name(run.item or ""))
            or catalogue.named_in(run.item or "")
            or catalogue.named_in(run.task or "")
            or catalogue.named_in(run.package or "")
        )

    @cached_property
    def _designed(self) -> dict[tuple[str, str], list[str]]:
        """By package and task; and under no task, all that a package writes."""
        import pyarrow.parquet as pq

        designed: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (content,) in self._session.rows(sa.select(package_files.c.Content)):
            for row in pq.ParquetFile(pa.BufferReader(content)).read().to_pylist():
                for task in ("", row["task_name"]) if row.get("writes") else ():
                    designed[plain_name(row["package_name"]), plain_name(task)] += row["writes"]
        return designed
