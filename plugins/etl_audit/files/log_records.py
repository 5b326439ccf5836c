"""Cuts an SSIS log file into records, and those into fields of text."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from etl_audit.errors import AuditError
from etl_audit.files.delimited import HEADER_WITHIN_LINES, MAX_LINE_CHARS, QUOTED, Lines, read_lines, unquote
from etl_audit.files.log_layout import TEXT_LOG_COLUMNS, TEXT_LOG_MARK, WANTED, Layout, find_layout

_TEXT_LOG_HEADER = f"{TEXT_LOG_MARK} {','.join(TEXT_LOG_COLUMNS)}"
# What sqlcmd, Management Studio and spreadsheets put below a result.
_FOOTER = r"(?:\n+(?:\(\d+ rows?(?:\(s\))? affected\)|Completion time: .*|Total[,;\t|]{5}.*))+\s*$"


def read_records(path: Path, from_byte: int = 0) -> Iterator[pa.Table]:
    """Blocks of records: ``line``, where each starts, and those of the wanted columns that the file has.

    Only a text log can be read from a later byte. Any other file then gives nothing.
    """
    blocks = read_lines(path)
    first = next(blocks)
    head = first.text[:HEADER_WITHIN_LINES].to_pylist()
    if first.is_last and len(head) == len(first.text) and _TEXT_LOG_HEADER.startswith("".join(head).strip()):
        return
    layout = find_layout(path, head)
    if from_byte:
        if not layout.is_text_log:
            return
        layout, blocks = replace(layout, lines_above=0), read_lines(path, from_byte)
        first = next(blocks)
    held = pa.schema({"line": pa.int64(), "text": pa.string()}).empty_table()
    for block in chain([first], blocks):
        lines = pa.concat_tables([held, _data_lines(block, layout)]).combine_chunks()
        if not len(lines):
            continue
        starts = _record_starts(lines["text"].chunk(0), layout)
        if not block.is_last:
            # The last record may go on in the next block.
            lines, held, starts = lines[: starts[-1]], lines[starts[-1] :], starts[:-1]
            if len(held) + pc.sum(pc.utf8_length(held["text"])).as_py() > MAX_LINE_CHARS:
                raise AuditError(
                    f"{path}, line {held['line'][0]}: this event is longer than the limit of "
                    f"{MAX_LINE_CHARS:,} characters. Remove it, or take the file out of the source's files."
                )
        if not len(starts):
            continue
        records = _join(lines, starts)
        if block.is_last and not layout.is_text_log:
            records = _without_cut_end(records, layout, block.ends_mid_line)
        # Blank lines, and the rule that sqlcmd draws under a header.
        records = records.filter(pc.invert(_matches(records["text"], f"^[-=\\s{layout.gap}]*$")))
        if len(records):
            yield _split(path, records.combine_chunks(), layout)


def _matches(text: pa.StringArray, pattern: str) -> pa.BooleanArray:
    return pc.match_substring_regex(text, pattern)


def _data_lines(block: Lines, layout: Layout) -> pa.Table:
    """The block without titles, headers, empty spreadsheet rows and a text log's unfinished line."""
    numbers = np.arange(block.first_number, block.first_number + len(block.text), dtype=np.int64)
    lines = pa.table({"line": numbers, "text": block.text})
    if block.ends_mid_line and layout.is_text_log:
        lines = lines[:-1]
    lines = lines[max(0, layout.lines_above + 1 - block.first_number) :]
    empty_row = f'(?:[ "]*{layout.gap}){{{len(layout.columns) - 1},}}[ "]*$'
    noise = _matches(lines["text"], f"^(?:{TEXT_LOG_MARK} ?event|{empty_row})")
    if layout.header:
        noise = pc.or_(noise, pc.equal(lines["text"], layout.header))
    return lines.filter(pc.invert(noise))


def _record_starts(lines: pa.StringArray, layout: Layout) -> NDArray[np.intp]:
    starts = _matches(lines, layout.boundary_pattern()).to_numpy(zero_copy_only=False)
    if not layout.known_by_start:
        starts = np.roll(starts, 1)
    if not layout.is_text_log:
        starts &= ~_inside_quotes(lines, starts, layout)
    starts[0] = True
    return np.flatnonzero(starts)


def _inside_quotes(lines: pa.StringArray, starts: NDArray[np.bool_], layout: Layout) -> NDArray[np.bool_]:
    """Lines within a quoted message. In proper CSV they are text, even if they look like a record."""
    open_after = np.cumsum(pc.count_substring(lines, '"').to_numpy(), dtype=np.int32) % 2 == 1
    closed = int(np.flatnonzero(~open_after).max(initial=-1)) + 1
    inside = np.zeros(len(lines), dtype=np.bool_)
    inside[1:closed] = open_after[:closed][:-1]
    if (inside & starts).any():
        field = f'(?:{QUOTED}|[^"{layout.gap}\\n]*)'
        text = pc.binary_join(pa.ListArray.from_arrays([0, closed], lines), "\n")
        inside &= _matches(text, f"^{field}(?:[{layout.gap}\\n]{field})*$")[0].as_py()
    return inside


def _join(lines: pa.Table, starts: NDArray[np.intp]) -> pa.Table:
    offsets = pa.array(np.append(starts, len(lines)), pa.int32())
    text = pc.binary_join(pa.ListArray.from_arrays(offsets, lines["text"].combine_chunks()), "\n")
    return pa.table({"line": lines["line"].take(starts), "text": pc.ascii_trim(text, "\n")})


def _without_cut_end(records: pa.Table, layout: Layout, ends_mid_line: bool) -> pa.Table:
    """Exports often lack their last line end, so the last record counts unless it is plainly cut."""

    def has(text: str, pattern: str) -> bool:
        return bool(_matches(pa.array([text]), pattern)[0].as_py())

    open_quote = f'^(?:(?:{QUOTED}|[^"{layout.gap}\\n]*){layout.gap})*"(?:[^"]|"")*$'
    last = pc.replace_substring_regex(records["text"][-1], _FOOTER, "").as_py()
    before, _, last_line = last.rpartition("\n")
    word = r"\d*" if layout.columns[0] == "id" else r"[\w:]*"
    begins_record = ends_mid_line and has(last_line, f'^"?{word}"?(?:{layout.gap}|$)')
    if before and begins_record and layout.known_by_start and not has(before, open_quote):
        last = before.rstrip("\n")
    elif has(last, open_quote) or (ends_mid_line and not has(last, layout.record_patterns()[-1])):
        last = ""
    return pa.concat_tables([records[:-1], pa.table({"line": records["line"][-1:], "text": [last]})])


def _split(path: Path, records: pa.Table, layout: Layout) -> pa.Table:
    names = [name for name in layout.columns if name in WANTED]
    parts = []
    # Splitting is many times faster than capturing, and serves nearly every record.
    if layout.columns[-1] == "message":
        plain = _matches(records["text"], layout.plain_pattern())
        taken, records = records.filter(plain), records.filter(pc.invert(plain))
        fields = pc.split_pattern(taken["text"], layout.separator, max_splits=len(layout.columns) - 1)
        columns = {name: pc.list_element(fields, layout.columns.index(name)) for name in names}
        parts.append(pa.table({"line": taken["line"], **columns}))
    for pattern in layout.record_patterns():
        if len(records):
            fields = pc.extract_regex(records["text"], pattern)
            columns = {name: pc.struct_field(fields, name) for name in names}
            parts.append(pa.table({"line": records["line"], **columns}).filter(fields.is_valid()))
            records = records.filter(fields.is_null())
    if len(records):
        raise AuditError(
            f"{path}, line {records['line'][0]}: not an SSIS log event, with {len(layout.columns)} fields "
            "and GUIDs for sourceid and executionid. Correct that line, or export the log again."
        )
    table = pa.concat_tables(parts)
    if any(0 < len(part) < len(table) for part in parts):
        table = table.sort_by("line")
    columns = {name: _clean(table[name].combine_chunks(), layout) for name in names}
    return pa.table({"line": table["line"], **columns})


def _clean(values: pa.StringArray, layout: Layout) -> pa.StringArray:
    values = pc.ascii_trim_whitespace(values)
    return values if layout.is_text_log else pc.ascii_trim_whitespace(unquote(values))
