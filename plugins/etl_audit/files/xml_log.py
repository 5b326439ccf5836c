"""Reads the log of SSIS's XML provider.

A run that is killed or still going leaves the XML open, and the next run is appended all the same. So records are cut
out of the text, and no parser sees the file: damage costs one record, and no entity is expanded.
"""

import html
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.files.bad_lines import CUT_SHORT, BadLines
from etl_audit.files.delimited import matches
from etl_audit.files.log_fields import NO_EVENT, typed
from etl_audit.files.log_layout import WANTED
from etl_audit.files.text import MAX_LINE_CHARS, Lines

_OPEN, _CLOSE = "<record>", "</record>"


def is_xml_log(head: list[str]) -> bool:
    start = "".join(line[:200] for line in head[:10]).lstrip()
    return start.startswith("<") and "<dtslog" in start


def read_xml_fields(blocks: Iterable[Lines], bad_lines: BadLines) -> Iterator[pa.Table]:
    """Blocks of events, as ``read_fields`` gives them. A last record that is still open waits for the next load."""
    held = ""
    for block in blocks:
        first_line = block.first_number - held.count("\n")
        text = pc.binary_join(pa.ListArray.from_arrays([0, len(block.text)], block.text), "\n")[0].as_py()
        pieces = pc.split_pattern(pa.array([f"{held}{text}\n"]), _OPEN).flatten()
        lines = first_line + np.cumsum(np.asarray(pc.count_substring(pieces, "\n"), np.int64))[:-1]
        records, held = pieces[1:], ""
        if len(records) and _CLOSE not in (last := records[-1].as_py()) and len(last) < MAX_LINE_CHARS:
            records, lines, held = records[:-1], lines[:-1], _OPEN + last
        is_whole = np.asarray(pc.match_substring(records, _CLOSE))
        bad_lines.add(lines[~is_whole], CUT_SHORT)
        fields = {name: _element(records, name) for name in WANTED if name != "id"}
        is_event = is_whole & np.asarray(pc.not_equal(fields["event"], ""))
        # A record that is cut within its first tag leaves no sign but an end too many.
        bad_lines.add(lines[is_whole & (~is_event | matches(records, f"(?s){_CLOSE}.*{_CLOSE}"))], NO_EVENT)
        if len(events := typed(pa.table({"line": lines, **fields}).filter(is_event), bad_lines)):
            yield events


def _element(records: pa.StringArray, name: str) -> pa.StringArray:
    found = pc.extract_regex(
        records, rf"(?s)<{name}>\s*(?:<!\[CDATA\[(?P<plain>.*?)\]\]>|(?P<text>.*?))\s*</{name}>"
    )
    text = pc.struct_field(found, "text").fill_null("")
    if (has_entity := pc.match_substring(text, "&")).true_count:
        distinct = text.filter(has_entity).dictionary_encode()
        plain = pa.array(
            [html.unescape(each).replace("\r\n", "\n") for each in distinct.dictionary.to_pylist()]
        )
        text = pc.replace_with_mask(text, has_entity, plain.take(distinct.indices))
    return pc.ascii_trim_whitespace(
        pc.binary_join_element_wise(text, pc.struct_field(found, "plain").fill_null(""), "")
    )
