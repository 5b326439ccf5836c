"""Reads files of a team's own log, whose columns the source names."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.errors import AuditError
from etl_audit.files.bad_lines import CUT_SHORT
from etl_audit.files.dates import NO_TIME, DateReader
from etl_audit.files.delimited import FOOTER_LINE, Header, column_name, find_header, matches
from etl_audit.files.log_file import LogFile
from etl_audit.files.table import SavedTable, null_if_blank, open_table, read_tables, split_lines
from etl_audit.files.text import BREAK_IN_CELL, LONG_MARK, TOO_LONG
from etl_audit.settings import suggestion

MAX_LINES = 1_000_000
_FOOTER = rf"(?i)^(?:(?:grand |sub)?totals?\b.*|{FOOTER_LINE}|[-= ]*)$"
_OFFSET = (
    r"^(?P<time>.*\d:\d\d(?:[.,]\d+)?(?: ?[AP]M)?) ?"
    r"(?:Z|UTC|(?P<sign>[+-])(?P<hours>[01]\d):?(?P<minutes>[0-5]\d)?)$"
)


@dataclass(frozen=True)
class OwnTable:
    headings: Collection[str]  # all that the source may use
    # The heading of each role, given a test of whether the file has one.
    mapped: Callable[[Callable[[str], bool]], Mapping[str, str]]
    # The roles that hold times. A row needs the first of them that is mapped, or else another.
    times: Sequence[str]
    ignore_offsets: bool
    needs_seconds: bool = True

    def read(
        self, files: Sequence[LogFile], finish: Callable[[LogFile, pa.Table], pa.Table]
    ) -> Iterator[tuple[LogFile, pa.Table]]:
        """``finish`` gets a column for each role, ``ROLE_is_utc`` for each time, ``line`` and ``row_time``."""
        return read_tables(
            files, self._cells, self.times, lambda file, *parts: finish(file, self._with_times(file, *parts))
        )

    def _cells(self, file: LogFile) -> pa.Table:
        known = set(map(column_name, self.headings))
        first, *later = _sections(open_table(file, known, MAX_LINES), known)
        parts = [self._section_cells(file, first)]
        for section in later:
            try:
                parts.append(self._section_cells(file, section))
            except AuditError:
                lines = range(section.header.index + 1, len(section.lines) + 1) if section.header else ()
                file.bad_lines.add(lines, "a header that lacks a column, or a row below it")
        return pa.concat_tables(parts, promote_options="default")

    def _section_cells(self, file: LogFile, table: SavedTable) -> pa.Table:
        header = table.header
        names = self.mapped(lambda name: header is not None and column_name(name) in header.columns)
        if not header:
            raise AuditError(
                f"{file.path} is not this source's log: no line has the headings {', '.join(names.values())}. "
                "Save it as CSV or .xlsx with a row of headings, or correct the source's files or columns."
            )
        if missing := [name for name in names.values() if column_name(name) not in header.columns]:
            unused = set(header.columns) - set(map(column_name, names.values()))
            raise AuditError(
                f"{file.path} has no column {', '.join(missing)}.{suggestion(missing[0], unused)} "
                "Save it as CSV or .xlsx with that column, or correct the source's columns."
            )
        places = {role: header.columns.index(column_name(name)) for role, name in names.items()}
        rows, others = split_lines(table.lines, header)
        if mended := list(self._mended(file, table, header, others, places)):
            rows = pa.concat_tables([rows, pa.Table.from_pylist(mended, rows.schema)]).sort_by("line")
        cells = {"line": rows["line"].combine_chunks()}
        for role, place in places.items():
            cells[role] = null_if_blank(pc.utf8_trim_whitespace(rows[str(place)].combine_chunks()))
        if "error" in cells:
            cells["error"] = pc.replace_substring(cells["error"], BREAK_IN_CELL, "\n")
        cells |= {role: pa.nulls(len(rows), pa.string()) for role in self.times if role not in cells}

        # Empty rows, rules, totals and repeated headers have no digit in a time.
        times = pc.binary_join_element_wise(*(cells[role].fill_null("") for role in self.times), "")
        has_time = matches(times, r"\d")
        if not has_time.all():
            line_text = table.lines.take(pc.subtract(cells["line"], 1))
            words = pc.ascii_trim(line_text, f' "{header.separator}')
            is_header = np.asarray(pc.equal(line_text, table.lines[header.index]))
            is_noise = is_header | matches(pc.replace_substring(words, header.separator, " "), _FOOTER)
            file.bad_lines.add(cells["line"].filter(~has_time & ~is_noise), NO_TIME)
        for role in self.times:
            cells[role], cells[f"{role}_offset"] = _split_offsets(cells[role])
        return pa.table(cells).filter(has_time).replace_schema_metadata({"separator": header.separator})

    def _mended(
        self,
        file: LogFile,
        table: SavedTable,
        header: Header,
        records: list[tuple[int, list[str]]],
        places: Mapping[str, int],
    ) -> Iterator[dict[str, object]]:
        """The rows that the other records give, with as many cells as there are headings."""
        width = len(header.columns)
        for line, cells in records:
            surplus = len(cells) - width if any(cells[width:]) else 0
            if surplus and (at := places.get("error")) is not None:
                # Management Studio quotes nothing by default, and errors hold separators.
                cells[at : at + surplus + 1] = [f"{header.separator} ".join(cells[at : at + surplus + 1])]
            # Spreadsheets leave out empty cells at a row's end, but a row that has ended has its status.
            has_ended = any(
                cells[places[role] :][:1] not in ([], [""]) for role in {"end", "duration"} & set(places)
            )
            is_cut = line == table.unfinished or (has_ended and len(cells) <= places.get("status", -1))
            if any(LONG_MARK in cell for cell in cells):
                file.bad_lines.add(line, TOO_LONG)
            elif any(cells[width:]):
                file.bad_lines.add(line, f"more values than the {width} headings")
            elif len(cells) < width and is_cut and not re.match(_FOOTER, cells[0]):
                file.bad_lines.add(line, CUT_SHORT)
            else:
                yield {
                    "line": line,
                    **{str(at): cell for at, cell in enumerate((cells + [""] * width)[:width])},
                }

    def _with_times(
        self, file: LogFile, cells: pa.Table, times: list[pa.Array], dates: DateReader
    ) -> pa.Table:
        if self.needs_seconds and not dates.shows_seconds:
            dates.require_seconds(
                pa.concat_arrays(times).drop_null()[:1].to_pylist(), allow_a_few_on_the_minute=False
            )
        # Mended later, a row that had lost its first time would count twice.
        is_lost = pc.and_(cells[self.times[0]].is_valid(), times[0].is_null())
        for role, time in zip(self.times, times, strict=True):
            offset = cells[f"{role}_offset"].combine_chunks()
            is_utc = pc.and_(offset.is_valid(), not self.ignore_offsets)
            if is_utc.true_count:
                time = pc.if_else(is_utc, pc.subtract(time, offset), time)
            cells = cells.set_column(cells.column_names.index(role), role, time).append_column(
                f"{role}_is_utc", is_utc
            )
        cells = cells.append_column("row_time", pc.coalesce(*(cells[role] for role in self.times)))
        cells = cells.filter(pc.and_not(cells["row_time"].is_valid(), is_lost))
        if file.bad_lines and not len(cells):
            raise file.bad_lines.refusal()
        return cells


def _sections(table: SavedTable, known: Collection[str]) -> Iterator[SavedTable]:
    """Exports that were joined can each have their own order of columns. Lines keep their numbers."""
    if header := table.header:
        timeless = np.flatnonzero(~matches(table.lines, r"\d[:.]\d\d"))
        letters = pc.replace_substring_regex(pc.utf8_lower(table.lines.take(timeless)), r"[^\pL\pN]", "")
        for at in timeless[np.asarray(pc.count_substring_regex(letters, "|".join(known))) >= 3].tolist():
            other = find_header([table.lines[at].as_py()], known) if at > header.index else None
            if other and other.columns != header.columns:
                yield SavedTable(table.lines[:at], header, None)
                header = replace(other, index=at)
    yield replace(table, header=header)


def _split_offsets(texts: pa.StringArray) -> tuple[pa.StringArray, pa.Array]:
    """The times without their offsets from UTC, and those offsets. NULL where a time has none."""
    parts = pc.extract_regex(texts, _OFFSET)
    if parts.null_count == len(parts):
        return texts, pa.nulls(len(texts), pa.duration("s"))
    hours, minutes = (
        pc.utf8_lpad(pc.struct_field(parts, name), 1, "0").cast(pa.int64()) for name in ("hours", "minutes")
    )
    sign = pc.if_else(pc.equal(pc.struct_field(parts, "sign"), "-"), -60, 60)
    seconds = pc.multiply(pc.add(pc.multiply(hours, 60), minutes), sign)
    return pc.coalesce(pc.struct_field(parts, "time"), texts), seconds.cast(pa.duration("s"))
