"""Delimited text as people save it: its header, its quotes and its numbers."""

import csv
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 200
QUOTED = r'"(?:[^"]|"")*"'
_GROUP_MARK = r"[,.'’\s\p{Z}]"  # noqa: RUF001
_OTHER_NEGATIVES = r"^(?:\x{2212}(.+)|\((.+)\)|(.+)-)$"
# What sqlcmd and Management Studio put below a result.
FOOTER_LINE = r"\(\d+ rows?(?:\(s\))? affected\)|Completion time: .*"


@dataclass(frozen=True)
class Header:
    index: int
    separator: str
    columns: list[str]


class Quotes:
    """Where the quotes of some lines of CSV open and close."""

    def __init__(self, lines: pa.StringArray, gap: str) -> None:
        self._lines, self._gap = lines, gap
        self._open_after = np.cumsum(pc.count_substring(lines, '"').to_numpy(), dtype=np.int32) % 2 == 1
        self.open_before = np.append(False, self._open_after[:-1])

    def are_proper(self) -> NDArray[np.bool_]:
        """The lines whose quotes can be trusted: all up to the last that closes, if they are proper CSV."""
        closed = int(np.flatnonzero(~self._open_after).max(initial=-1)) + 1
        field = f'(?:{QUOTED}|[^"{self._gap}\\n]*)'
        text = pc.binary_join(pa.ListArray.from_arrays([0, closed], self._lines), "\n")
        is_proper = matches(text, f"^{field}(?:[{self._gap}\\n]{field})*$")[0]
        return np.arange(len(self._lines)) < (closed if is_proper else 0)


def matches(text: pa.Array | pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(text, pattern))


def column_name(heading: str) -> str:
    """``[Start Time]`` and ``start_time`` are both ``starttime``."""
    return re.sub(r"^\W*fields:|[\W_]", "", heading.lower())


def find_header(lines: Sequence[str], known: Collection[str], least: int = 3) -> Header | None:
    """The first line that names enough known columns, whatever titles stand above it."""
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            headings = next(
                csv.reader([line[:10_000].replace("\r", " ")], delimiter=separator, skipinitialspace=True), []
            )
            columns = [column_name(heading) for heading in headings]
            if len(set(columns) & set(known)) >= least and len(columns) > 1:
                return Header(index, separator, columns)
    return None


def unquote(values: pa.StringArray) -> pa.StringArray:
    """Takes CSV quoting off. A value that only starts with a quote, as ``"Orders" wrote``, stays as it is."""
    quoted = pc.match_substring_regex(values, f"^ *{QUOTED}$")
    if not quoted.true_count:
        return values
    inner = pc.utf8_slice_codeunits(pc.ascii_ltrim(values.filter(quoted), " "), 1, -1)
    return pc.replace_with_mask(values, quoted, pc.replace_substring(inner, '""', '"'))


def whole_numbers(values: pa.Array) -> tuple[pa.Array, NDArray[np.bool_]]:
    """The numbers, and which values are none. A mark before three digits groups thousands; .0 is dropped."""
    if pc.all(pc.ascii_is_decimal(values)).as_py() and pc.max(pc.binary_length(values)).as_py() <= 18:
        return values.cast(pa.int64()), np.zeros(len(values), np.bool_)
    signed = pc.replace_substring_regex(values, _OTHER_NEGATIVES, r"-\1\2\3")
    whole = pc.replace_substring_regex(signed, r"[.,]0{1,2}$", "")
    shape = rf"^-?(\d{{1,18}}|\d{{1,3}}({_GROUP_MARK}\d{{2,3}}){{0,4}}{_GROUP_MARK}\d{{3}})$"
    is_number = pc.match_substring_regex(whole, shape)
    digits = pc.replace_substring_regex(pc.if_else(is_number, whole, None), _GROUP_MARK, "")
    return digits.cast(pa.int64()), ~np.asarray(is_number.fill_null(True))


def decimal_numbers(values: pa.Array, separator: str) -> tuple[pa.Array, NDArray[np.bool_]]:
    """The values with a decimal point and no grouping, and which of them became NULL because they may have either.

    The whole column shows which mark is the decimal one. Values that are no numbers stay as they are.
    """
    is_number = matches(values.fill_null(""), rf"^-?\d+(?:{_GROUP_MARK}\d+)*$")
    numbers = values.filter(is_number)
    is_unsettled = matches(values.fill_null(""), r"^-?[1-9]\d{0,2}[.,]\d{3}$")

    def shows(mark: str, other: str) -> bool:
        is_decimal = matches(numbers, rf"^[^{mark}]*[{mark}]\d+$") & ~is_unsettled[is_number]
        # A column with three decimals has the mark in every value. Semicolons go with a decimal comma.
        is_fixed = mark == ("," if separator == ";" else ".") and matches(numbers, f"[{mark}]").all()
        return bool(is_decimal.any() or matches(numbers, f"[{other}].*[{other}]").any() or is_fixed)

    mark = "," if shows(",", ".") else "." if separator == "," or shows(".", ",") else ""
    is_doubtful = is_unsettled & (not mark)
    plain = pc.replace_substring(pc.replace_substring_regex(values, rf"[^-\d{mark}]", ""), ",", ".")
    return pc.if_else(is_doubtful, None, pc.if_else(is_number, plain, values)), is_doubtful
