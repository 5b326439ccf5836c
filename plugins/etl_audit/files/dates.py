"""Dates in the spellings of Windows' regional settings, and whether day or month comes first."""

from pathlib import Path
from typing import Literal

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.errors import AuditError, ConfigError
from etl_audit.files.delimited import bad_value
from etl_audit.sqlfiles import read_sql

DateOrder = Literal["dmy", "mdy"]
_WORDS = {"dmy": "day first", "mdy": "month first"}


class DateReader:
    """Reads one file's dates both ways, block by block, and then says which way is right."""

    def __init__(self, path: Path, connection: duckdb.DuckDBPyConnection) -> None:
        self._path = path
        self._connection = connection
        self._has_seconds = False
        # The first line and value that is: anything, only "dmy", only "mdy", "ambiguous".
        self._first: dict[str, tuple[int, str]] = {}

    def read(self, values: pa.StringArray, line_numbers: pa.Int64Array) -> pa.Table:
        """Columns ``dmy`` and ``mdy``: each value read in that order, or NULL where it cannot be."""
        encoded = values.dictionary_encode()
        self._connection.register("spellings", pa.table({"spelling": encoded.dictionary}))
        distinct = self._connection.execute(read_sql("files/read_dates")).to_arrow_table()
        dates = distinct.take(encoded.indices)
        dmy, mdy = dates["dmy"], dates["mdy"]
        for kind, mask in {
            "anything": values.is_valid(),
            "unreadable": pc.and_(dmy.is_null(), mdy.is_null()),
            "dmy": mdy.is_null(),
            "mdy": dmy.is_null(),
            "ambiguous": pc.not_equal(dmy, mdy),
        }.items():
            if kind not in self._first and (index := pc.index(mask, True).as_py()) >= 0:
                self._first[kind] = (line_numbers[index].as_py(), values[index].as_py())
        if "unreadable" in self._first:
            raise AuditError(
                f"{self._about('unreadable', 'is not a local date and time')} "
                "Save the file with times such as 2024-03-18 21:05:07, with no time zone."
            )
        self._has_seconds |= bool(pc.any(distinct["has_seconds"]).as_py())
        return dates.select(["dmy", "mdy"])

    def require_seconds(self) -> None:
        if "anything" in self._first and not self._has_seconds:
            raise AuditError(
                f"{self._about('anything', 'has no seconds, like every time in the file')} "
                "Durations need them, and spreadsheets drop them on saving. Export the file again."
            )

    @property
    def proven(self) -> DateOrder | None:
        """The order that a date read so far cannot do without."""
        return "dmy" if "dmy" in self._first else "mdy" if "mdy" in self._first else None

    def settle(self, date_order: DateOrder | None) -> DateOrder:
        """The order of the whole file. Call it once every date has been read."""
        if "dmy" in self._first and "mdy" in self._first:
            line, value = self._first["mdy"]
            raise AuditError(
                f"{self._about('dmy', f'is day first, but {value!r} on line {line} is month first')} "
                "Split the file where the order changes."
            )
        proven = self.proven
        if proven and date_order and proven != date_order:
            raise ConfigError(
                f"{self._about(proven, f'is {_WORDS[proven]}, but date_order is {date_order}')} "
                f"Set date_order: {proven} on the source, or remove the setting."
            )
        if not proven and not date_order and "ambiguous" in self._first:
            raise ConfigError(
                f"{self._about('ambiguous', 'can be day or month first, and no other date settles it')} "
                "Set date_order: dmy or date_order: mdy on the source."
            )
        return proven or date_order or "dmy"

    def _about(self, kind: str, problem: str) -> str:
        return bad_value(self._path, *self._first[kind], problem)
