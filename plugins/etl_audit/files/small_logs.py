"""Reads many small SSIS logs at once. One by one, nearly all the time would go to preparing patterns and statements."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.files.bad_lines import BadLines
from etl_audit.files.dates import DateReader, parse_dates
from etl_audit.files.delimited import matches
from etl_audit.files.log_fields import read_fields
from etl_audit.files.log_file import LogFile
from etl_audit.files.log_layout import TEXT_LOG_COLUMNS, TEXT_LOG_HEADER, Layout
from etl_audit.files.log_records import read_records
from etl_audit.files.ssis_log import (
    Earlier,
    Numbering,
    OpenLog,
    event_keys,
    in_order,
    open_log,
    settle_dates,
    with_times,
)
from etl_audit.files.text import Lines
from etl_audit.files.xml_log import read_xml_fields

_TEXT_LOG = Layout(TEXT_LOG_COLUMNS, ",", TEXT_LOG_HEADER, 0, True)


def read_small_logs(files: Sequence[LogFile]) -> Iterator[tuple[LogFile, pa.Table]]:
    """Each file's events, just as ``read_ssis_log`` gives them."""
    logs = {}
    for file in files:
        with file.trying():
            if log := open_log(file):
                logs[file] = log
    whole = {file: log for file, log in logs.items() if log.first.is_last}
    xml = {file: log.first.text for file, log in whole.items() if not log.layout}
    fields = _read_joined(xml, read_xml_fields) | _read_joined(_text_logs(whole), _text_fields)
    for file in logs.keys() - fields.keys():
        with file.trying():
            if blocks := list(logs[file].fields(file.bad_lines)):
                fields[file] = pa.concat_tables(blocks)
            elif file.bad_lines:
                raise file.bad_lines.refusal()
    with duckdb.connect(config={"threads": 1}) as connection:
        timed = {}
        spellings = [each["starttime"].combine_chunks() for each in fields.values()]
        for file, readings in zip(fields, parse_dates(connection, spellings), strict=True):
            with file.trying():
                dates, earlier = DateReader(file.path), Earlier()
                events, spans = with_times(fields[file], readings, dates, file.bad_lines)
                timed[file] = in_order(events, settle_dates(file, logs[file], dates, spans, earlier))
        if not timed:
            return
        keys = event_keys(connection, pa.concat_tables(timed.values()))
    ends = np.cumsum([len(events) for events in timed.values()])
    own_keys = dict(zip(timed, np.split(keys, ends[:-1]), strict=True))
    for file in files:
        if file in timed and len(timed[file]):
            yield file, Numbering(Earlier()).add_to(timed[file], own_keys[file])


def _text_logs(logs: dict[LogFile, OpenLog]) -> dict[LogFile, pa.StringArray]:
    """The finished lines of the text logs that open with an event, which so cannot run on from another file."""
    lines = {
        file: log.first.text[: -1 if log.first.ends_mid_line else None]
        for file, log in logs.items()
        if log.layout == _TEXT_LOG
        and len(log.first.text) > 2
        and log.first.text[0].as_py() == TEXT_LOG_HEADER
    }
    second_lines = pa.array([text[1] for text in lines.values()], pa.string())
    opens = matches(second_lines, _TEXT_LOG.record_sign())
    return {file: text for (file, text), does in zip(lines.items(), opens, strict=True) if does}


def _text_fields(blocks: Iterable[Lines], bad_lines: BadLines) -> Iterator[pa.Table]:
    return read_fields(read_records(blocks, _TEXT_LOG), _TEXT_LOG, bad_lines)


def _read_joined(
    texts: dict[LogFile, pa.StringArray], read: Callable[[Iterable[Lines], BadLines], Iterator[pa.Table]]
) -> dict[LogFile, pa.Table]:
    """Reads these lines as those of one file. A file with any bad line is left out, to be read by itself."""
    if not texts:
        return {}
    bad_lines = BadLines(Path())
    blocks = list(read([Lines(pa.concat_arrays(list(texts.values())), 1, True, False)], bad_lines))
    if not blocks:
        return {}
    fields = pa.concat_tables(blocks).combine_chunks()
    before = np.cumsum([0, *map(len, texts.values())])
    bounds = np.searchsorted(fields["line"], before, side="right")
    damaged = set(np.searchsorted(before, bad_lines.numbers()) - 1)
    own_lines = pc.subtract(fields["line"], np.repeat(before[:-1], np.diff(bounds)))
    fields = fields.set_column(fields.column_names.index("line"), "line", own_lines)
    return {
        file: fields[bounds[at] : bounds[at + 1]]
        for at, file in enumerate(texts)
        if at not in damaged and bounds[at] < bounds[at + 1]
    }
