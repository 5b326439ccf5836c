"""Cuts an SSIS log file into records. Damaged text becomes a record of its own, so that it spoils no other."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from etl_audit.files.cut_lines import part_cut_lines
from etl_audit.files.delimited import FOOTER_LINE, QUOTED, Quotes, matches
from etl_audit.files.log_layout import TEXT_LOG_MARK, Layout
from etl_audit.files.text import CUT_MARK, LONG_MARK, MARKS, MAX_LINE_CHARS, Lines

# Spreadsheets add a total, and empty cells.
_FOOTER = rf"(?:(?:^|\n+)(?:(?:{FOOTER_LINE})[,;\t|]*|Total[,;\t|]{{5}}.*))+\s*$"
_BINARY = r"[\x01-\x08\x0e-\x19]"


def read_records(blocks: Iterable[Lines], layout: Layout) -> Iterator[pa.Table]:
    """Blocks of records: ``line``, where each starts, and ``text``."""
    held = pa.schema({"line": pa.int64(), "text": pa.string()}).empty_table()
    for block in blocks:
        lines = part_cut_lines(pa.concat_tables([held, _data_lines(block, layout)]), layout)
        lines = _without_noise(lines, layout).combine_chunks()
        if not len(lines):
            continue
        starts = _record_starts(lines["text"].chunk(0), layout)
        if not block.is_last:
            # The last record may go on in the next block.
            lines, held, starts = lines[: starts[-1]], _within_limit(lines[starts[-1] :]), starts[:-1]
        if not len(starts):
            continue
        records = _join(lines, starts)
        if block.is_last and not layout.is_text_log:
            records = _with_cut_end_marked(records, layout, block.ends_mid_line)
        # Blank lines, the rule that sqlcmd draws under a header, and footers.
        records = records.filter(~matches(records["text"], f"^(?:[-=\\s{layout.gap}]*$|{_FOOTER})"))
        if len(records):
            yield records.combine_chunks()


def _data_lines(block: Lines, layout: Layout) -> pa.Table:
    """The block without titles, the header and a text log's unfinished line."""
    numbers = np.arange(block.first_number, block.first_number + len(block.text), dtype=np.int64)
    lines = pa.table({"line": numbers, "text": block.text})
    if block.ends_mid_line and layout.is_text_log:
        lines = lines[:-1]
    return lines[max(0, layout.lines_above + 1 - block.first_number) :]


def _without_noise(lines: pa.Table, layout: Layout) -> pa.Table:
    """Drops repeated headers and empty spreadsheet rows."""
    empty_row = f'(?:[ "]*{layout.gap}){{{len(layout.columns) - 1},}}[ "]*$'
    noise = matches(lines["text"], f"^(?:{TEXT_LOG_MARK} ?event|{empty_row})")
    if layout.header:
        noise |= np.asarray(pc.equal(lines["text"], layout.header))
    return lines.filter(~noise)


def _within_limit(record: pa.Table) -> pa.Table:
    """Of a record over the limit, the first line and a mark for the rest."""
    if len(record) + pc.sum(pc.utf8_length(record["text"])).as_py() <= MAX_LINE_CHARS:
        return record
    mark = pa.table({"line": record["line"][:1], "text": [LONG_MARK]})
    return pa.concat_tables([record[:1], mark])


def _record_starts(lines: pa.StringArray, layout: Layout) -> NDArray[np.intp]:
    starts = matches(lines, layout.boundary_pattern())
    if not layout.known_by_start:
        starts = np.roll(starts, 1)
    elif layout.columns[-1] == "message":
        starts[_strays(lines, starts, layout)] = True
    if not layout.is_text_log:
        # In proper CSV the lines of a quoted message are text, even if they look like a record.
        quotes = Quotes(lines, layout.gap)
        if (starts & quotes.open_before).any():
            starts &= ~(quotes.open_before & quotes.are_proper()) | matches(lines, f"^[{MARKS}]")
    starts[0] = True
    return np.flatnonzero(starts)


def _strays(lines: pa.StringArray, starts: NDArray[np.bool_], layout: Layout) -> NDArray[np.intp]:
    """Lines that cannot be more of the message before them: it has only one line, or they are not text."""
    others = np.flatnonzero(~starts)
    others = others[matches(lines.take(others), r'[^\s"]')]
    record_start = np.maximum.accumulate(np.where(starts, np.arange(len(lines)), 0))
    follows_brief = matches(lines.take(record_start[others]), layout.brief_pattern())
    return others[follows_brief | matches(lines.take(others), _BINARY)]


def _join(lines: pa.Table, starts: NDArray[np.intp]) -> pa.Table:
    offsets = pa.array(np.append(starts, len(lines)), pa.int32())
    text = pc.binary_join(pa.ListArray.from_arrays(offsets, lines["text"].combine_chunks()), "\n")
    return pa.table({"line": lines["line"].take(starts), "text": pc.ascii_trim(text, "\n")})


def _with_cut_end_marked(records: pa.Table, layout: Layout, ends_mid_line: bool) -> pa.Table:
    """Exports often lack their last line end, so the last record counts unless it is plainly cut."""

    def has(text: str, pattern: str) -> bool:
        return bool(matches(pa.array([text]), pattern)[0])

    open_quote = f'^(?:(?:{QUOTED}|[^"{layout.gap}\\n]*){layout.gap})*"(?:[^"]|"")*$'
    last = pc.replace_substring_regex(records["text"][-1], _FOOTER, "").as_py()
    before, _, last_line = last.rpartition("\n")
    word = r"\d*" if layout.columns[0] == "id" else r"[\w:]*"
    begins_record = ends_mid_line and has(last_line, f'^"?{word}"?(?:{layout.gap}|$)')
    line = records["line"][-1].as_py()
    if before and begins_record and layout.known_by_start and not has(before, open_quote):
        end = {"line": [line, line + last.count("\n")], "text": [before.rstrip("\n"), CUT_MARK]}
    elif has(last, open_quote) or (ends_mid_line and last and not has(last, layout.record_patterns()[-1])):
        end = {"line": [line], "text": [CUT_MARK]}
    else:
        end = {"line": [line], "text": [last]}
    return pa.concat_tables([records[:-1], pa.table(end)])
