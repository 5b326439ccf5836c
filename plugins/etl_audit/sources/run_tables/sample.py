"""A table's newest rows, with each column as times, numbers or text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd
import pyarrow as pa

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.patterns import words_of
from etl_audit.sources.custom_tables import spelt_columns
from etl_audit.sources.reading import EARLIEST

ROWS = 2_000
_SHORT_TEXT = {"mssql": "LEFT(CAST({} AS nvarchar(max)), 200)"}
_LIMITS = {"mssql": "", "oracle": f"FETCH FIRST {ROWS} ROWS ONLY"}
_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d.*"
_OFFSET = r".*:\d\d(?:\.\d+)? ?(?:Z|[+-]\d\d(?::?\d\d)?)"


def plain(name: str) -> str:
    """[Lineage Key], LINEAGE_KEY and LineageKey are all lineagekey."""
    return re.sub(r"[\W_]", "", name.lower())


def matching(names: Iterable[str], *patterns: str) -> list[str]:
    """Those whose plain name fits a pattern, in the order of the patterns."""
    names = list(names)
    return list(dict.fromkeys(n for pattern in patterns for n in names if re.fullmatch(pattern, plain(n))))


def words(name: str) -> set[str]:
    return {word.lower() for word in words_of(name)}


@dataclass(frozen=True)
class TableSample:
    """Columns go by the table's own spelling. One whose type and values both say nothing is in every list."""

    log: Table
    rows: pd.DataFrame
    times: list[str]
    numbers: list[str]
    texts: list[str]
    offsets: dict[str, bool]  # the times that carry an offset, and whether any is other than zero

    @classmethod
    def of(cls, db: SourceDatabase, log: Table) -> Self:
        fetched = _newest_rows(db, log)
        sample = cls(log, pd.DataFrame(index=range(fetched.num_rows)), [], [], [], {})
        for name in fetched.column_names:
            sample._add(name, fetched[name])
        return sample

    def _add(self, name: str, column: pa.ChunkedArray) -> None:
        kind = column.type
        if pa.types.is_boolean(kind):
            column = column.cast(pa.int8())
        elif pa.types.is_timestamp(kind):
            # As UTC. To spell a zone, Arrow needs a database of them that not every Windows has.
            column = column.cast(pa.timestamp(kind.unit))
        text = column.cast(pa.string()).to_pandas().astype("string").str.strip().replace("", pd.NA)
        given = text.dropna()
        if pa.types.is_timestamp(kind) or (len(given) and given.str.fullmatch(_TIME).all()):
            if getattr(kind, "tz", None) or given.str.fullmatch(_OFFSET).any():
                is_shifted = ~given.str.fullmatch(r".*(?:Z|\+00:?(?:00)?)")
                self.offsets[name] = not pa.types.is_timestamp(kind) and bool(is_shifted.any())
            moments = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce").dt.tz_localize(None)
            # The rest are placeholders.
            self.rows[name] = moments.where((moments >= EARLIEST) & (moments.dt.year < 2079))
            self.times.append(name)
        elif _is_number(column.type) or (len(given) and given.str.fullmatch(r"-?\d+(?:\.\d*)?").all()):
            self.rows[name] = pd.to_numeric(text, errors="coerce")
            self.numbers.append(name)
        else:
            self.rows[name] = text
            self.texts.append(name)
            if pa.types.is_null(kind):
                self.times.append(name)
                self.numbers.append(name)

    def values(self, name: str) -> pd.Series:
        return self.rows[name].dropna()

    def as_words(self, name: str) -> pd.Series:
        """As a list of statuses would spell them."""
        return self.rows[name].astype("string").str.removesuffix(".0")


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _newest_rows(db: SourceDatabase, log: Table) -> pa.Table:
    """Sorted only by a first column that looks like the key, since any other order could scan a huge table."""
    names = spelt_columns(log)
    selected: dict[str, str] = {}
    for name, field in zip(names, db.query("sources/catalogue/columns", log=log).schema, strict=True):
        kind, column = field.type, log.column(name)
        if (
            _is_number(kind)
            or pa.types.is_timestamp(kind)
            or pa.types.is_boolean(kind)
            or pa.types.is_null(kind)
        ):
            selected[name] = column
        elif db.dialect != "mssql" or not pa.types.is_binary(kind):  # an image cannot be cast
            selected[name] = _SHORT_TEXT.get(db.dialect, "SUBSTR(CAST({} AS text), 1, 200)").format(column)
    if not selected:
        return pa.table({})
    rows = db.query(
        "sources/custom/newest_rows",
        log=log,
        top=f"TOP {ROWS}" if db.dialect == "mssql" else "",
        columns=", ".join(f"{sql} AS sampled_{place}" for place, sql in enumerate(selected.values())),
        order=f"ORDER BY {log.column(names[0])} DESC" if matching(names[:1], "id.*|.*(id|key|no)") else "",
        limit=_LIMITS.get(db.dialect, f"LIMIT {ROWS}"),
    ).rename_columns(list(selected))
    return rows.select([field.name for field in rows.schema if not pa.types.is_binary(field.type)])
