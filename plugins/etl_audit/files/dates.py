"""Dates in the spellings of Windows' regional settings, and whether day or month comes first."""

from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from etl_audit.errors import ConfigError
from etl_audit.files.bad_lines import BadLines
from etl_audit.files.delimited import matches
from etl_audit.files.find import LostSecondsError
from etl_audit.files.log_file import DateOrder
from etl_audit.sqlfiles import read_sql

_WORDS = {"dmy": "day first", "mdy": "month first"}
NO_TIME = "no local date and time such as 2024-03-18 21:05:07, with no time zone"
# What a spreadsheet makes of a time: days since 1900, or only its minutes and seconds.
_SPOILT_BY_SPREADSHEET = r"^(?:\d{5}(?:[.,]\d+)?|\d\d:\d\d[.,]\d|#{3,})$"
# So many different times do not all fall on the minute by chance.
_TOO_MANY_ON_THE_MINUTE = 20
# More lines than this share in the other order are no strays: they cast doubt on the dates that read both ways.
_STRAY_SHARE = 0.01


def parse_dates(connection: duckdb.DuckDBPyConnection, columns: Sequence[pa.StringArray]) -> list[pa.Table]:
    """For each column, a row of files/read_dates.sql for each value, with its ``spelling``."""
    if not columns:
        return []
    encoded = pa.concat_arrays(list(columns)).dictionary_encode()
    connection.register("spellings", pa.table({"spelling": encoded.dictionary}))
    distinct = connection.execute(read_sql("files/read_dates")).to_arrow_table()
    readings = distinct.append_column("spelling", encoded.dictionary).take(encoded.indices)
    ends = accumulate(map(len, columns))
    return [readings[end - len(column) : end] for column, end in zip(columns, ends, strict=True)]


def name_unreadable(spellings: pa.StringArray, lines: pa.Int64Array, bad_lines: BadLines) -> None:
    bad_lines.add(lines, NO_TIME)
    bad_lines.add(
        lines.filter(matches(spellings, _SPOILT_BY_SPREADSHEET)),
        "a time that a spreadsheet saved as a number, or without its hours; format that column as yyyy-mm-dd hh:mm:ss",
    )


class DateReader:
    """Sees one file's dates read both ways, block by block, and then says which way is right."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.shows_fractions = self.shows_seconds = self._is_off_the_minute = False
        self._on_the_minute: set[str] = set()
        self._lines_read = 0
        # By order, and block by block: the lines that can be read in no other.
        self._proofs: dict[str, list[NDArray[np.int64]]] = {
            order: [np.empty(0, np.int64)] for order in _WORDS
        }
        # The first line and value that is: anything, only "dmy", only "mdy", "ambiguous".
        self._first: dict[str, tuple[int, str]] = {}

    def note(self, readings: pa.Table, line_numbers: pa.Int64Array) -> None:
        """Takes a block of what ``parse_dates`` gives."""
        lines, is_readable = np.asarray(line_numbers), readings["is_readable"].to_numpy()
        dmy, mdy = readings["dmy"].to_numpy(), readings["mdy"].to_numpy()
        has_dmy, has_mdy = ~np.isnat(dmy), ~np.isnat(mdy)
        for kind, mask in {
            "anything": is_readable,
            "dmy": has_dmy & ~has_mdy,
            "mdy": has_mdy & ~has_dmy,
            "ambiguous": has_dmy & has_mdy & (dmy != mdy),
        }.items():
            if kind not in self._first and mask.any():
                index = int(mask.argmax())
                self._first[kind] = (int(lines[index]), readings["spelling"][index].as_py())
            if kind in self._proofs:
                self._proofs[kind].append(lines[mask])
        self._lines_read += len(np.unique(lines[is_readable]))
        self.shows_seconds |= bool(readings["has_seconds"].to_numpy()[is_readable].any())
        self.shows_fractions |= bool(readings["has_fraction"].to_numpy()[is_readable].any())
        self._is_off_the_minute |= bool(readings["is_off_the_minute"].to_numpy()[is_readable].any())
        if not self._is_off_the_minute:
            spellings = readings["spelling"].filter(is_readable).unique()
            self._on_the_minute.update(spellings[:_TOO_MANY_ON_THE_MINUTE].to_pylist())

    def require_seconds(self, span: Sequence[datetime], *, allow_a_few_on_the_minute: bool) -> None:
        """A spreadsheet drops the seconds on saving, and writes them as :00 if its format then shows them.

        ``span`` holds the file's first and last time.
        """
        if not span or self._is_off_the_minute:
            return
        is_few = len(self._on_the_minute) < _TOO_MANY_ON_THE_MINUTE
        if self.shows_seconds and allow_a_few_on_the_minute and is_few:
            return
        problem = "has no seconds but :00" if self.shows_seconds else "has no seconds"
        raise LostSecondsError(
            f"{self._about('anything', f'{problem}, like every time in the file')} "
            "Durations need them, and spreadsheets drop them on saving. Export the file again.",
            # No release has loaded times that show no seconds.
            (min(span), max(span)) if self.shows_seconds else None,
        )

    def proves(self, order: DateOrder) -> bool:
        """Whether a date read so far cannot do without that order."""
        return order in self._first

    def settle(self, date_order: DateOrder | None, bad_lines: BadLines) -> DateOrder:
        """The order of the whole file. Stray lines in the other are bad. Call it once every date has been read."""
        proofs = {order: np.unique(np.concatenate(blocks)) for order, blocks in self._proofs.items()}
        order = date_order or ("mdy" if len(proofs["mdy"]) > len(proofs["dmy"]) else "dmy")
        other = "mdy" if order == "dmy" else "dmy"
        contrary = len(proofs[other])
        if not date_order and not self.proves(order) and "ambiguous" in self._first:
            raise ConfigError(
                f"{self._about('ambiguous', 'can be day or month first, and no other date settles it')} "
                "Set date_order: dmy or date_order: mdy on the source."
            )
        is_outvoted = contrary < len(proofs[order])
        is_rare = contrary <= max(1, _STRAY_SHARE * self._lines_read) and 2 * contrary < self._lines_read
        if contrary and date_order and not (is_outvoted or is_rare):
            raise ConfigError(
                f"{self._about(other, f'is {_WORDS[other]}, but date_order is {date_order}')} "
                f"Set date_order: {other} on the source, or remove the setting."
            )
        if contrary and not date_order and not (is_outvoted and is_rare):
            line, value = self._first[order]
            raise ConfigError(
                f"{self._about(other, f'is {_WORDS[other]}, but {value!r} on line {line} is {_WORDS[order]}')} "
                "Split the file where the order changes, or set date_order to pass over the fewer lines."
            )
        bad_lines.add(proofs[other], f"a date that is {_WORDS[other]}, where the others are {_WORDS[order]}")
        return order

    def _about(self, kind: str, problem: str) -> str:
        """Only values that were read as dates are quoted, so none is a secret."""
        line, value = self._first[kind]
        return f"{self._path}, line {line}: {value[:60]!r} {problem}."
