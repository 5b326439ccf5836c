"""Parts a line that was cut short from the event or header that was then appended to it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.files.delimited import Quotes, matches
from etl_audit.files.log_layout import Layout
from etl_audit.files.text import CUT_MARK, MARKS

_MAX_CUTS_IN_A_LINE = 20
_BREAK = f"{CUT_MARK}\n"


def part_cut_lines(lines: pa.Table, layout: Layout) -> pa.Table:
    """The lines, with a row for each piece of a cut one. A mark stands in for a piece that is lost."""
    text = lines["text"].combine_chunks()
    places = np.flatnonzero(matches(text, layout.cut_pattern()))
    if not len(places):
        return lines
    whole = text.take(places)
    parted = _with_breaks(whole, layout)
    if not layout.is_text_log:
        # A quoted message may tell of another event.
        first_piece = pc.list_element(pc.split_pattern(parted, "\n"), 0)
        opens_quote = pc.count_substring(first_piece, '"').to_numpy() % 2 == 1
        quotes = Quotes(text, layout.gap)
        is_quoted = (quotes.open_before[places] ^ opens_quote) & quotes.are_proper()[places]
        parted = pc.if_else(is_quoted, whole, parted)
    if layout.columns[-1] == "message":
        # An event that is cut in its message still counts, but the words do not: 12 rows may have been 1200.
        cut_in_message = f"(?m)^({layout.head_pattern()})[^\\n]*([{MARKS}])[^\\n]*"
        parted = pc.replace_substring_regex(parted, cut_in_message, "\\1\n\\2")
    parted = pc.replace_substring_regex(parted, f"(?m)^.*([{MARKS}]).*", "\\1")
    is_parted = pa.array(np.isin(np.arange(len(text)), places))
    pieces = pc.split_pattern(pc.replace_with_mask(text, is_parted, parted), "\n")
    return pa.table({"line": lines["line"].take(pc.list_parent_indices(pieces)), "text": pieces.flatten()})


def _with_breaks(lines: pa.StringArray, layout: Layout) -> pa.StringArray:
    # Each round parts the last event or header from what is before it.
    for _ in range(_MAX_CUTS_IN_A_LINE):
        before = lines
        for pattern in layout.appended_patterns():
            lines = pc.replace_substring_regex(lines, pattern, f"\\1{_BREAK}\\2")
        if lines == before:
            break
    # The break fell as late as it could. An id's digits or User:, and an opening quote, belong after it.
    lead = r"\d{1,10}" if layout.columns[0] == "id" else "(?i:User:)"
    lines = pc.replace_substring_regex(lines, f"({lead}){_BREAK}", f"{_BREAK}\\1")
    lines = pc.replace_substring_regex(lines, f'"{_BREAK}([\\w:]+")', f'{_BREAK}"\\1')
    # There is no telling where an event of an unknown name begins, so that one is lost too.
    for pattern in layout.two_events_patterns():
        lines = pc.replace_substring_regex(lines, pattern, f"\\1{_BREAK}{CUT_MARK}")
    return lines
