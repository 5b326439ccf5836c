"""Turns the aligned columns of Management Studio's Results to Text, or of sqlcmd, into CSV."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.files.delimited import FOOTER_LINE, HEADER_WITHIN_LINES, column_name, matches
from etl_audit.files.text import BREAK_IN_CELL, MAX_LINE_CHARS, Lines

_RULE = r"-+(?: -+){2,} *"


def find_columns(lines: pa.StringArray, headings: Collection[str]) -> list[int]:
    """Where each column starts, if the first lines have a header with a rule of dashes below it."""
    head = lines[:HEADER_WITHIN_LINES]
    for at in np.flatnonzero(pc.starts_with(head, "-")):
        if at and re.fullmatch(_RULE, rule := head[at].as_py()):
            dashes, header = list(re.finditer("-+", rule)), head[at - 1].as_py()
            if any(column_name(header[slice(*each.span())]) in headings for each in dashes):
                return [each.start() for each in dashes]
    return []


def as_delimited(blocks: Iterable[Lines], starts: list[int]) -> Iterator[Lines]:
    """Lines keep their numbers: the further lines of a row's last cell join it, and leave blank ones."""
    held = pa.array([], pa.string())
    for block in blocks:
        lines = pa.concat_arrays([held, block.text])
        text, last_row = _rows(lines, starts)
        # The last row may go on in the next block.
        end = len(lines) if block.is_last or lines[last_row:].nbytes > MAX_LINE_CHARS else last_row
        first_number, held = block.first_number - len(held), lines[end:]
        if end or block.is_last:
            yield replace(block, text=text[:end], first_number=first_number)


def _rows(padded: pa.StringArray, starts: list[int]) -> tuple[pa.StringArray, int]:
    """The lines as CSV, and the place of the last row."""
    lines = pc.ascii_rtrim_whitespace(padded)
    is_noise = matches(lines, f"^(?:{_RULE}|{FOOTER_LINE})$")
    lines = pc.if_else(is_noise, "", lines)
    lengths = np.asarray(pc.utf8_length(padded))
    is_row = (np.asarray(pc.utf8_length(lines)) > starts[1]) & (lengths >= starts[len(starts) // 2])
    cells = []
    for start, end in pairwise(starts):
        cell = pc.utf8_slice_codeunits(lines, start, end)
        is_row &= np.asarray(pc.ends_with(cell, " ")) | (np.asarray(pc.utf8_length(cell)) < end - start)
        cells.append(pc.if_else(lengths > start, cell, None))
    places = np.flatnonzero(is_row)
    if not len(places):
        return lines, len(lines)
    tails = pc.if_else(is_row, pc.utf8_slice_codeunits(lines, starts[-1]), lines)
    offsets = pa.array(np.append(places, len(lines)), pa.int32())
    last = pc.binary_join(pa.ListArray.from_arrays(offsets, tails), BREAK_IN_CELL)
    # A row that is cut stays short of cells. An editor may have trimmed a blank last one.
    cells = [*(cell.take(places) for cell in cells), pc.if_else(lengths[places] > starts[-2], last, None)]
    rows = pc.binary_join_element_wise(*map(_quoted, cells), ",", null_handling="skip")
    titles = pc.if_else(np.arange(len(lines)) < places[0], lines, "")
    return pc.replace_with_mask(titles, pa.array(is_row), rows), int(places[-1])


def _quoted(cells: pa.StringArray) -> pa.StringArray:
    cells = pc.ascii_trim_whitespace(cells)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f'[",{BREAK_IN_CELL}]'), quoted, cells)
