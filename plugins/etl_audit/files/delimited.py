"""Delimited text as people save it: its lines, its header and its quotes."""

import codecs
import csv
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.errors import AuditError
from etl_audit.files.find import unreadable

SEPARATORS = ",;\t|"
MAX_LINE_CHARS = 8_000_000
BLOCK_CHARS = 4_000_000
HEADER_WITHIN_LINES = 200
QUOTED = r'"(?:[^"]|"")*"'
_GROUP_MARK = r"[,.'’\s\p{Z}]"  # noqa: RUF001

# Windows' ANSI files carry no mark, so a byte that is not UTF-8 is read as Windows-1252. Detection libraries
# cannot do this for a stream: a log's first accent can lie gigabytes in, and joined files hold both encodings.
codecs.register_error(
    "etl_audit_ansi",
    lambda error: (error.object[error.start : error.end].decode("cp1252", "replace"), error.end),  # type: ignore[union-attr]
)


@dataclass(frozen=True)
class Lines:
    """Consecutive lines of a file, without their line ends."""

    text: pa.StringArray
    first_number: int
    is_last: bool
    ends_mid_line: bool


@dataclass(frozen=True)
class Header:
    index: int
    separator: str
    columns: list[str]


def read_lines(path: Path, from_byte: int = 0) -> Iterator[Lines]:
    """A file's lines in blocks. There is always a last block, though it may be empty."""
    try:
        with path.open("rb") as raw:
            encoding = json.detect_encoding(raw.read(4))
        with path.open(encoding=encoding, errors="etl_audit_ansi") as stream:
            stream.seek(from_byte)
            number, rest, is_last = 1, "", False
            while not is_last:
                chunk = stream.read(BLOCK_CHARS)
                is_last = len(chunk) < BLOCK_CHARS
                # Joining files leaves marks between them, and a crash leaves zeros.
                chunk = chunk.replace("\ufeff", "").replace("\x1a", "").replace("\0", "")
                lines = pc.split_pattern(pa.array([rest + chunk]), "\n").flatten()
                # Only a line that began in an earlier block can be longer than a block.
                if len(lines[0].as_py()) > MAX_LINE_CHARS:
                    raise AuditError(
                        f"{path}, line {number}: longer than the limit of {MAX_LINE_CHARS:,} characters. "
                        "Remove that line, or take the file out of the source's files."
                    )
                rest = lines[-1].as_py()
                ends_mid_line = is_last and rest != ""
                lines = lines if ends_mid_line else lines[:-1]
                if len(lines) or is_last:
                    yield Lines(lines, number, is_last, ends_mid_line)
                number += len(lines)
    except OSError as error:
        raise unreadable(path, error) from None


def column_name(heading: str) -> str:
    """``[Start Time]`` and ``start_time`` are both ``starttime``."""
    return re.sub(r"^\W*fields:|[\W_]", "", heading.lower())


def find_header(lines: Sequence[str], known: Collection[str]) -> Header | None:
    """The first line that names three known columns or more, whatever titles stand above it."""
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            headings = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            columns = [column_name(heading) for heading in headings]
            if len(set(columns) & set(known)) >= 3:
                return Header(index, separator, columns)
    return None


def unquote(values: pa.StringArray) -> pa.StringArray:
    """Takes CSV quoting off. A value that only starts with a quote, as ``"Orders" wrote``, stays as it is."""
    quoted = pc.match_substring_regex(values, f"^ *{QUOTED}$")
    if not quoted.true_count:
        return values
    inner = pc.utf8_slice_codeunits(pc.ascii_ltrim(values.filter(quoted), " "), 1, -1)
    return pc.replace_with_mask(values, quoted, pc.replace_substring(inner, '""', '"'))


def whole_numbers(path: Path, values: pa.Array, lines: pa.Array, what: str) -> pa.Array:
    """As they are whole, a mark before three digits groups thousands. A final .0 or .00 is dropped."""
    whole = pc.replace_substring_regex(values, r"[.,]0{1,2}$", "")
    shape = rf"^-?(\d{{1,18}}|\d{{1,3}}({_GROUP_MARK}\d{{2,3}}){{0,4}}{_GROUP_MARK}\d{{3}})$"
    if (index := pc.index(pc.match_substring_regex(whole, shape), False).as_py()) >= 0:
        problem = bad_value(path, lines[index].as_py(), values[index].as_py(), f"is no whole number {what}")
        raise AuditError(f"{problem} Correct that line, or export again with plain digits.")
    return pc.replace_substring_regex(whole, _GROUP_MARK, "").cast(pa.int64())


def bad_value(path: Path, line: int, value: str, problem: str) -> str:
    """The start of a message about one value."""
    return f"{path}, line {line}: {value[:60]!r} {problem}."
