"""Splits the records of an SSIS log file into fields, and names those that are no event."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from etl_audit.files.bad_lines import CUT_SHORT, BadLines
from etl_audit.files.delimited import matches, unquote, whole_numbers
from etl_audit.files.log_layout import GUIDS, Layout
from etl_audit.files.text import BREAK_IN_CELL, CUT_MARK, LONG_MARK, TOO_LONG

NO_EVENT = "not an SSIS log event"


def read_fields(blocks: Iterable[pa.Table], layout: Layout, bad_lines: BadLines) -> Iterator[pa.Table]:
    """Blocks of events: ``line``, and those of the wanted columns that the file has. Times are still text."""
    cut_lines = np.empty(0, np.int64)
    has_mark = pc.starts_with if layout.known_by_start else pc.ends_with
    for records in blocks:
        for mark, cause in ((CUT_MARK, CUT_SHORT), (LONG_MARK, TOO_LONG)):
            is_marked = np.asarray(has_mark(records["text"], mark))
            if is_marked.any():
                lines, records = records["line"].filter(is_marked), records.filter(~is_marked)
                bad_lines.add(lines, cause)
                cut_lines = np.append(cut_lines, lines)
        events = typed(_split(records, layout, bad_lines), bad_lines)
        if layout.columns[0] == "id" and len(cut_lines):
            events = _with_own_ids(events, np.isin(events["line"], cut_lines))
        if len(events):
            yield events


def _split(records: pa.Table, layout: Layout, bad_lines: BadLines) -> pa.Table:
    # Two events can share a line, so that is no order.
    parts, rest = _match(records.append_column("place", pa.array(np.arange(len(records)))), layout)
    if len(rest) and layout.known_by_start:
        # Stray text below a row whose message is not its last field.
        first_lines = pc.replace_substring_regex(rest["text"], "(?s)\n.*", "")
        saved, rest = _match(rest.drop_columns("text").append_column("text", first_lines), layout)
        for part in saved:
            bad_lines.add(pc.add(part["line"], 1), NO_EVENT)
        parts += saved
    bad_lines.add(rest["line"], NO_EVENT)
    table = pa.concat_tables(parts)
    if any(0 < len(part) < len(table) for part in parts):
        table = table.sort_by("place")
    columns = {name: _clean(table[name].combine_chunks(), layout) for name in layout.wanted}
    if not layout.is_text_log:
        columns["message"] = pc.replace_substring(columns["message"], BREAK_IN_CELL, "\n")
    return _without_two_heads(pa.table({"line": table["line"], **columns}), layout, bad_lines)


def _match(records: pa.Table, layout: Layout) -> tuple[list[pa.Table], pa.Table]:
    """The fields of the records that match, in parts, and the records that do not."""
    # Splitting is many times faster than capturing, and serves nearly every record.
    plain = matches(records["text"], layout.plain_pattern()) & (layout.columns[-1] == "message")
    taken, records = records.filter(plain), records.filter(~plain)
    fields = pc.split_pattern(taken["text"], layout.separator, max_splits=len(layout.columns) - 1)
    columns = {name: pc.list_element(fields, layout.columns.index(name)) for name in layout.wanted}
    parts = [pa.table({"line": taken["line"], "place": taken["place"], **columns})]
    for pattern in layout.record_patterns():
        if len(records):
            fields = pc.extract_regex(records["text"], pattern)
            columns = {name: pc.struct_field(fields, name) for name in layout.wanted}
            part = pa.table({"line": records["line"], "place": records["place"], **columns})
            parts.append(part.filter(fields.is_valid()))
            records = records.filter(fields.is_null())
    return parts, records


def _clean(values: pa.StringArray, layout: Layout) -> pa.StringArray:
    values = pc.ascii_trim_whitespace(values)
    return values if layout.is_text_log else pc.ascii_trim_whitespace(unquote(values))


def _without_two_heads(events: pa.Table, layout: Layout, bad_lines: BadLines) -> pa.Table:
    """A line cut before its GUIDs, with an event of an unknown name after it, reads as one with a long source.

    The second event's computer gives it away.
    """
    places = np.flatnonzero(pc.match_substring(events["source"], layout.separator))
    if not len(places) or not {"computer", "operator"} <= set(events.column_names):
        return events
    suspects = events.take(places)
    names = pc.binary_join_element_wise(suspects["operator"], suspects["source"], layout.separator)
    words = pc.split_pattern(names, layout.separator)
    computers = events["computer"].unique()
    is_computer = pc.is_in(pc.list_flatten(words), computers.filter(pc.not_equal(computers, "")))
    cut = places[np.asarray(pc.list_parent_indices(words).filter(is_computer))]
    bad_lines.add(events["line"].take(cut), CUT_SHORT)
    return events.filter(~np.isin(np.arange(len(events)), cut))


def typed(events: pa.Table, bad_lines: BadLines) -> pa.Table:
    columns = {name: events[name].combine_chunks() for name in events.column_names}
    for name in columns.keys() & {"computer", "operator", "datacode", *GUIDS}:
        is_absent = pc.is_in(columns[name], pa.array(["", "NULL"]))
        if is_absent.true_count:
            columns[name] = pc.if_else(is_absent, None, columns[name])
    columns["message"] = pc.if_else(pc.equal(columns["message"], "NULL"), "", columns["message"])
    is_good = np.ones(len(events), np.bool_)
    for name in sorted(columns.keys() & {"id", "datacode"}):
        columns[name], is_bad = whole_numbers(columns[name])
        bad_lines.add(columns["line"].filter(is_bad), f"no whole number for {name}")
        is_good &= ~is_bad
    return pa.table(columns) if is_good.all() else pa.table(columns).filter(is_good)


def _with_own_ids(events: pa.Table, is_in_cut_line: NDArray[np.bool_]) -> pa.Table:
    """An id that was appended to digits has run together with them. It is the ending nearest its neighbour's."""
    ids = events["id"].to_numpy().copy()
    whole = np.flatnonzero(~is_in_cut_line)
    for place in np.flatnonzero(is_in_cut_line) if len(whole) else ():
        neighbour = ids[whole[min(int(whole.searchsorted(place)), len(whole) - 1)]]
        endings = ids[place] % 10 ** np.arange(1, 19)
        ids[place] = endings[np.abs(endings - neighbour).argmin()]
    return events.set_column(events.column_names.index("id"), "id", pa.array(ids))
