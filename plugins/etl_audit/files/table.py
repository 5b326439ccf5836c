"""Reads files that hold a table with a header: its cells as text, and then its times."""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from etl_audit.errors import AuditError
from etl_audit.files.dates import DateReader, name_unreadable, parse_dates
from etl_audit.files.delimited import HEADER_WITHIN_LINES, QUOTED, Header, find_header, matches
from etl_audit.files.log_file import LogFile
from etl_audit.files.saved import read_saved
from etl_audit.files.text import BREAK_IN_CELL, MARKS

MAX_MB = 100
MAX_COLUMNS = 250
_TIME = r" *\d+[-/.]\w+[-/.]\d+[ T]\d\d?[:.]\d\d.{0,25}"


@dataclass(frozen=True)
class SavedTable:
    lines: pa.StringArray
    header: Header | None
    unfinished: int | None  # the last line's number, if it has no line end


def open_table(file: LogFile, headings: Collection[str], max_lines: int) -> SavedTable:
    parts = []
    for block in read_saved(file, headings)[1]:
        parts.append(block.text)
        if sum(map(len, parts)) > max_lines or sum(part.nbytes for part in parts) > MAX_MB * 2**20:
            raise AuditError(
                f"{file.path} is longer than the limit of {max_lines:,} lines or {MAX_MB} MB of text. "
                "Export fewer runs per file."
            )
    lines = pa.concat_arrays(parts)
    head = lines[:HEADER_WITHIN_LINES].to_pylist()
    # A line with fewer of the headings can at least show which are missing.
    header = find_header(head, headings) or find_header(head, headings, least=1)
    if header and len(header.columns) > MAX_COLUMNS:
        raise AuditError(f"{file.path} has over {MAX_COLUMNS} columns. Export only those that are needed.")
    return SavedTable(lines, header, len(lines) if block.ends_mid_line else None)


def split_lines(lines: pa.StringArray, header: Header) -> tuple[pa.Table, list[tuple[int, list[str]]]]:
    """The lines that are proper rows by themselves, as a table with ``line`` and a column for each place.

    Then the other records, each with its first line's number.
    """
    gap, width = f"\\x{ord(header.separator):02x}", len(header.columns)
    cell = f'(?:{QUOTED}| *[^" {gap}][^{gap}]*| *)'
    is_below = np.arange(len(lines)) > header.index
    is_proper = matches(lines, f"^{cell}(?:{gap}{cell}){{{width - 1}}}$") & ~matches(lines, f"[{MARKS}]")
    is_blank = np.asarray(pc.equal(lines, ""))
    others, end = [], 0
    for at in np.flatnonzero(is_below & ~is_proper & ~is_blank).tolist():
        if at >= end:
            record, end = record_at(lines, at, header.separator)
            others.append((at + 1, record))
            is_proper[at:end] = False
    places = np.flatnonzero(is_below & is_proper & ~is_blank)
    schema = pa.schema(dict.fromkeys(map(str, range(width)), pa.string()))
    rows = schema.empty_table()
    if len(places):
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(places)], lines.take(places)), "\n")[0].as_py()
        data = f"{text}\n".encode()
        rows = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=header.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=schema),
        )
    return rows.append_column("line", pa.array(places + 1, pa.int64())), others


def record_at(lines: pa.StringArray, at: int, separator: str) -> tuple[list[str], int]:
    """The cells of the record that starts there, and where the next does. An open quote spoils only its own line."""
    rest = (f"{lines[index].as_py()}\n" for index in range(at, len(lines)))
    reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        record, length = next(reader), reader.line_num
    except csv.Error:
        record, length = [], 0
    if not length or (length > 1 and _holds_rows(lines[at : at + length].to_pylist(), separator)):
        loose = f'(?:^|[{separator}]) *(?:"([^"]*)" *(?=[{separator}]|$)|([^{separator}]*))'
        record, length = [quoted or plain for quoted, plain in re.findall(loose, lines[at].as_py())], 1
    return [cell.strip().replace(BREAK_IN_CELL, "\n") for cell in record], at + length


def _holds_rows(lines: list[str], separator: str) -> bool:
    """Where nothing is quoted, one message can open a quote and a later one close it. The rows between have times too."""
    first, *rest = (
        {at for at, cell in enumerate(line.split(separator)) if re.fullmatch(_TIME, cell)} for line in lines
    )
    return bool(first) and any(min(first) in places for places in rest)


def null_if_blank(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(["", "null"])), None, cells)


def read_tables(
    files: Sequence[LogFile],
    read_cells: Callable[[LogFile], pa.Table],
    time_columns: Sequence[str],
    finish: Callable[[LogFile, pa.Table, list[pa.Array], DateReader], pa.Table],
) -> Iterator[tuple[LogFile, pa.Table]]:
    """The rows that ``finish`` makes of each file's cells and times. One statement reads the times of them all."""
    tables = {}
    for file in files:
        with file.trying():
            tables[file] = read_cells(file)
    texts = [
        pa.concat_arrays([cells[name].combine_chunks() for name in time_columns]) for cells in tables.values()
    ]
    with duckdb.connect(config={"threads": 1}) as connection:
        parsed = parse_dates(connection, [each.fill_null("") for each in texts])
    for (file, cells), text, readings in zip(tables.items(), texts, parsed, strict=True):
        with file.trying():
            lines = pa.concat_arrays([cells["line"].combine_chunks()] * len(time_columns))
            dates = DateReader(file.path)
            dates.note(readings, lines)
            if (is_bad := np.asarray(text.is_valid()) & ~np.asarray(readings["is_readable"])).any():
                name_unreadable(text.filter(is_bad), lines.filter(is_bad), file.bad_lines)
            times = readings[dates.settle(file.date_order, file.bad_lines)].combine_chunks()
            columns = [times.slice(at * len(cells), len(cells)) for at in range(len(time_columns))]
            yield file, finish(file, cells, columns, dates)
