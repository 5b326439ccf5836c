"""Reads the logs of SSIS's text and XML providers, and exports of sysssislog, as blocks of events."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from etl_audit.errors import AuditError, TransientError
from etl_audit.files.bad_lines import BadLines
from etl_audit.files.dates import DateReader, name_unreadable, parse_dates
from etl_audit.files.delimited import HEADER_WITHIN_LINES
from etl_audit.files.log_fields import read_fields
from etl_audit.files.log_file import DateOrder, LogFile
from etl_audit.files.log_layout import HEADINGS, TEXT_LOG_HEADER, Layout, find_layout
from etl_audit.files.log_records import read_records
from etl_audit.files.saved import read_saved
from etl_audit.files.text import Lines, read_lines
from etl_audit.files.xml_log import is_xml_log, read_xml_fields
from etl_audit.sqlfiles import read_sql

BLOCK_EVENTS = 200_000
BLOCK_BYTES = 40 * 2**20
_EPOCH = datetime(1970, 1, 1)

_TEXT_COLUMNS = dict.fromkeys(
    ("event", "computer", "operator", "source", "sourceid", "executionid"), pa.string()
)
LOG_SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "position": pa.int64(),
        "log": pa.int64(),
        **_TEXT_COLUMNS,
        "starttime": pa.timestamp("us"),
        "datacode": pa.int64(),
        "message": pa.string(),
    }
)
# An event before the file's date order is known. Its id is NULL where the file has none.
_PARSED_SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        **_TEXT_COLUMNS,
        "dmy": pa.timestamp("us"),
        "mdy": pa.timestamp("us"),
        "datacode": pa.int64(),
        "message": pa.string(),
    }
)


@dataclass
class Earlier:
    """What the events in a file's first ``size`` bytes mean for those after them."""

    size: int = 0
    events: int = 0
    log: int = 0
    latest_us: int = 0  # the latest time, in microseconds from 1970
    proven_order: DateOrder | None = None


# Under either date order, the first and last time of each block.
Spans = dict[str, list[datetime]]


@dataclass(frozen=True)
class OpenLog:
    first: Lines
    blocks: Iterator[Lines]  # from the first on
    layout: Layout | None  # None for XML

    def fields(self, bad_lines: BadLines) -> Iterator[pa.Table]:
        if not self.layout:
            return read_xml_fields(self.blocks, bad_lines)
        return read_fields(read_records(self.blocks, self.layout), self.layout, bad_lines)


def open_log(file: LogFile) -> OpenLog | None:
    """None for a text log that is still writing its header."""
    first, blocks = read_saved(file, HEADINGS)
    head = first.text[:HEADER_WITHIN_LINES].to_pylist()
    if first.is_last and len(head) == len(first.text) and TEXT_LOG_HEADER.startswith("".join(head).strip()):
        return None
    return OpenLog(first, blocks, None if is_xml_log(head) else find_layout(file.path, head))


def read_ssis_log(file: LogFile, earlier: Earlier | None = None) -> Iterator[pa.Table]:
    """The file's events in file order, as LOG_SCHEMA. A fault of the whole file is raised before the first block.

    The last line can settle the date order, so parsed events wait in a temporary file. Reading
    the log twice would take twice as long, and it could change in between.

    Given ``earlier``, it reads on from there, and adds the events read to it. Only a text log allows that.
    """
    earlier = earlier or Earlier()
    if not (log := open_log(file)):
        return
    if earlier.size:
        if not (log.layout and log.layout.is_text_log):
            raise AuditError(f"{file.path} is no text log. Read it from its start.")
        log = OpenLog(log.first, read_lines(file, earlier.size), replace(log.layout, lines_above=0))
    try:
        with tempfile.TemporaryFile() as spool, duckdb.connect(config={"threads": 1}) as connection:
            dates = DateReader(file.path)
            spans: Spans = {"dmy": [], "mdy": []}
            options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
            with pa.ipc.new_stream(spool, _PARSED_SCHEMA, options=options) as writer:
                for fields in log.fields(file.bad_lines):
                    (readings,) = parse_dates(connection, [fields["starttime"].combine_chunks()])
                    events, own = with_times(fields, readings, dates, file.bad_lines)
                    spans = {order: span + own[order] for order, span in spans.items()}
                    writer.write_table(events)
            order = settle_dates(file, log, dates, spans, earlier)
            spool.seek(0)
            numbering = Numbering(earlier)
            for block in _in_blocks(pa.ipc.open_stream(spool)):
                if len(events := in_order(block, order)):
                    yield numbering.add_to(events, event_keys(connection, events))
    except OSError as error:
        raise TransientError(
            f"Cannot write a temporary file while reading {file.path}: {error.strerror or error}. "
            "Free some space in the temporary folder, or set TMPDIR to another."
        ) from None


def with_times(
    fields: pa.Table, readings: pa.Table, dates: DateReader, bad_lines: BadLines
) -> tuple[pa.Table, Spans]:
    """The events that have a time, as _PARSED_SCHEMA."""
    dates.note(readings, fields["line"].combine_chunks())
    columns = dict(zip(fields.column_names, fields.columns, strict=True)) | {
        order: readings[order] for order in ("dmy", "mdy")
    }
    arrays = [
        columns[field.name] if field.name in columns else pa.nulls(len(fields), field.type)
        for field in _PARSED_SCHEMA
    ]
    events = pa.table(arrays, schema=_PARSED_SCHEMA)
    if not (is_readable := readings["is_readable"].to_numpy()).all():
        bad = fields.filter(~is_readable)
        name_unreadable(bad["starttime"], bad["line"], bad_lines)
        events = events.filter(is_readable)
    return events, {
        order: list(filter(None, pc.min_max(events[order]).as_py().values())) for order in ("dmy", "mdy")
    }


def settle_dates(file: LogFile, log: OpenLog, dates: DateReader, spans: Spans, earlier: Earlier) -> DateOrder:
    """The date order, once every event has been seen. Raises any fault of the whole file."""
    order = dates.settle(file.date_order or earlier.proven_order, file.bad_lines)
    span = spans[order]
    if file.bad_lines and (earlier.size or not span):
        # After a bookmark, the start of a line and its number are unknown.
        raise file.bad_lines.refusal()
    dates.require_seconds(span, allow_a_few_on_the_minute=not log.layout or log.layout.is_text_log)
    span_us = [(time - _EPOCH) // timedelta(microseconds=1) for time in span]
    # An event's id counts its equals of the same time, so none of those may lie in the part not read.
    if earlier.size and min(span_us, default=0) <= earlier.latest_us:
        raise AuditError(f"{file.path} does not go on with later events. Read it from its start.")
    earlier.latest_us = max(span_us, default=0)
    if dates.proves(order):
        earlier.proven_order = order
    return order


def in_order(events: pa.Table, order: DateOrder) -> pa.Table:
    """Those whose date fits the order, with their ``starttime``."""
    events = events.append_column("starttime", events[order])
    return events.filter(events[order].is_valid()) if events[order].null_count else events


def event_keys(connection: duckdb.DuckDBPyConnection, events: pa.Table) -> NDArray[np.int64]:
    """Only events with no id need them."""
    if not events["id"].null_count:
        return np.zeros(len(events), np.int64)
    connection.register("events", events)
    keys: NDArray[np.int64] = connection.execute(read_sql("files/event_keys")).to_arrow_table()[0].to_numpy()
    connection.unregister("events")
    return keys


def _in_blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    block: list[pa.RecordBatch] = []
    for batch in batches:
        block.append(batch)
        if sum(map(len, block)) >= BLOCK_EVENTS or sum(part.nbytes for part in block) >= BLOCK_BYTES:
            yield pa.Table.from_batches(block)
            block = []
    if block:
        yield pa.Table.from_batches(block)


class Numbering:
    """Gives id, position and log to one file's events, block after block."""

    def __init__(self, earlier: Earlier) -> None:
        self._earlier = earlier
        self._seen = np.empty(0, dtype=np.int64)  # the key of every event of the blocks before, sorted

    def add_to(self, events: pa.Table, keys: NDArray[np.int64]) -> pa.Table:
        if events["id"].null_count:
            self._earlier.log = self._earlier.log or int(keys[0])
            position = pa.array(np.arange(1, len(events) + 1, dtype=np.int64) + self._earlier.events)
            self._earlier.events += len(events)
            events = events.drop_columns("id").append_column("id", pa.array(self._occurrences(keys)))
        else:
            position = events["id"]
        log = pa.array(np.full(len(events), self._earlier.log, dtype=np.int64))
        return events.append_column("position", position).append_column("log", log).select(LOG_SCHEMA.names)

    def _occurrences(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        order = np.argsort(keys, kind="stable")
        ranked = keys[order]
        slots = self._seen.searchsorted(ranked)
        in_earlier_blocks = self._seen.searchsorted(ranked, side="right") - slots
        earlier_in_block = np.arange(len(keys)) - ranked.searchsorted(ranked)
        self._seen = np.insert(self._seen, slots, ranked)
        occurrences = np.empty_like(keys)
        occurrences[order] = in_earlier_blocks + earlier_in_block + 1
        return occurrences
