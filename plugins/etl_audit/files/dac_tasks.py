"""Reads the task list that DAC's Output to File writes: the steps of one run of a plan, or of several."""

import csv
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.errors import AuditError
from etl_audit.files.dates import DateOrder, DateReader
from etl_audit.files.delimited import (
    HEADER_WITHIN_LINES,
    bad_value,
    column_name,
    find_header,
    read_lines,
    whole_numbers,
)

MAX_LINES = 200_000

# Each column's headings, best first: the console's, the repository's, and those of the usual queries on it.
_HEADINGS = {
    "name": ("taskname", "task", "stepname", "name"),
    "started": ("starttimestamp", "startts", "starttime", "start"),
    "ended": ("endtimestamp", "endts", "endtime", "end"),
    "word": ("taskstatus", "status"),
    "plan": ("executionplanname", "executionplan", "etldefnname"),
    "process_id": ("processid", "etlprocwid"),
    "folder": ("phyfoldername", "foldername", "folder"),
    "task_phase": ("taskphase", "phase"),
    "task_group": ("taskgroup", "groupname", "group"),
    "rows_written": ("successfulrows", "successrows", "sucessrows"),
    "rows_failed": ("failedrows",),
    "error": ("statusdescription", "statusdesc"),
}
_REQUIRED = {"name": "Name", "started": "Start Timestamp", "ended": "End Timestamp", "word": "Task Status"}


def read_task_list(path: Path, date_order: DateOrder | None) -> pa.Table:
    """One row per task: the columns of _HEADINGS, ``start_text``, and its run's start as ``row_time``."""
    cells = _read_cells(path)
    if cells["started"].null_count == cells.num_rows:
        return pa.table({"row_time": pa.array([], pa.timestamp("us"))})
    columns = {name: cells[name].combine_chunks() for name in cells.column_names}
    lines = columns.pop("line")
    if (index := pc.index(columns["name"].is_null(), True).as_py()) >= 0:
        raise AuditError(f"{path}, line {lines[index]}: the task has no name. Correct or remove that line.")
    columns["start_text"] = columns["started"]
    columns["started"], columns["ended"] = _times(
        path, columns["started"], columns["ended"], lines, date_order
    )
    for name in ("rows_written", "rows_failed"):
        columns[name] = whole_numbers(path, columns[name], lines, "of rows")
    completed = pc.equal(pc.utf8_lower(columns["word"]), "completed")
    columns["error"] = pc.if_else(completed, None, columns["error"])
    steps = _with_run_starts(pa.table(columns))
    # A task that never started is told from its namesakes in other runs by its run's start.
    start_text = pc.coalesce(steps["start_text"], steps["row_time"].cast(pa.string()))
    return steps.drop_columns("start_text").append_column("start_text", start_text)


def _read_cells(path: Path) -> pa.Table:
    """The tasks' cells as text, NULL where empty, and the line on which each task ends."""
    lines: list[str] = []
    for block in read_lines(path):
        lines += block.text.to_pylist()
        if len(lines) > MAX_LINES:
            raise AuditError(
                f"{path} is longer than the limit of {MAX_LINES:,} lines. Export fewer runs per file."
            )
    header = find_header(lines[:HEADER_WITHIN_LINES], [name for some in _HEADINGS.values() for name in some])
    if not header:
        raise AuditError(
            f"{path} is not a DAC task list: no line has the headings {', '.join(_REQUIRED.values())}. "
            "Name only such lists in the source's files."
        )
    places = {
        column: header.columns.index(found[0])
        for column, headings in _HEADINGS.items()
        if (found := [heading for heading in headings if heading in header.columns])
    }
    if missing := [heading for column, heading in _REQUIRED.items() if column not in places]:
        raise AuditError(
            f"{path} has no column {', '.join(missing)}. Export it again with that column shown."
        )

    above = header.index + 1
    reader = csv.reader(
        (f"{line}\n" for line in lines[above:]), delimiter=header.separator, skipinitialspace=True
    )
    try:
        records = [(above + reader.line_num, record) for record in reader]
    except csv.Error as error:
        raise AuditError(f"{path}, line {above + reader.line_num}: {error}. Close the open quote.") from None
    width, needed = len(header.columns), max(places[column] for column in _REQUIRED)
    rows = []
    for line, record in records:
        fields = [field.strip() for field in record] + [""] * (width - len(record))
        start = fields[places["started"]]
        if any(fields[width:]) or (start and len(record) <= needed):
            problem = f"has {len(record)} values under {width} headings"
            raise AuditError(
                f"{bad_value(path, line, fields[0], problem)} Correct that line, or export again."
            )
        # Empty rows, totals and repeated headings are no tasks.
        if (start or fields[places["word"]]) and column_name(start) != header.columns[places["started"]]:
            rows.append((line, fields))
    cells = {"line": pa.array([line for line, _ in rows], pa.int64())}
    for column in _HEADINGS:
        values = pa.array(
            [fields[places[column]] if column in places else "" for _, fields in rows], pa.string()
        )
        cells[column] = pc.if_else(pc.is_in(pc.utf8_lower(values), pa.array(["", "null"])), None, values)
    return pa.table(cells)


def _times(
    path: Path, starts: pa.Array, ends: pa.Array, lines: pa.Array, date_order: DateOrder | None
) -> tuple[pa.Array, pa.Array]:
    with duckdb.connect(config={"threads": 1}) as connection:
        dates = DateReader(path, connection)
        read = [dates.read(values.drop_null(), lines.filter(values.is_valid())) for values in (starts, ends)]
    order = dates.settle(date_order)
    dates.require_seconds()
    started, ended = (
        pc.replace_with_mask(
            pa.nulls(len(values), pa.timestamp("us")), values.is_valid(), times[order].combine_chunks()
        )
        for values, times in zip((starts, ends), read, strict=True)
    )
    return started, ended


def _with_run_starts(steps: pa.Table) -> pa.Table:
    """Where a task comes again, a new run began: after the longest pause between the two."""
    steps = steps.group_by(steps.column_names, use_threads=False).aggregate([])
    steps = steps.sort_by([(name, "ascending") for name in ("plan", "process_id", "started", "name")])
    starts = steps["started"].to_numpy()
    ends = pc.coalesce(steps["ended"], steps["started"]).to_numpy()
    runs = list(zip(steps["plan"].to_pylist(), steps["process_id"].to_pylist(), strict=True))
    tasks = zip(steps["folder"].to_pylist(), steps["name"].to_pylist(), strict=True)

    firsts = [0]
    last_place: dict[tuple[str | None, str | None], int] = {}
    for place, task in enumerate(tasks):
        if runs[place] != runs[firsts[-1]]:
            firsts.append(place)
        elif np.isnat(starts[place]):
            continue
        elif runs[place][1] is None and (before := last_place.get(task, -1)) >= firsts[-1]:
            busy_until = np.maximum.accumulate(ends[firsts[-1] : place])[before - firsts[-1] :]
            firsts.append(before + 1 + int(np.argmax(starts[before + 1 : place + 1] - busy_until)))
        last_place[task] = place
    run_starts = np.repeat(starts[firsts], np.diff([*firsts, len(starts)]))
    return steps.append_column("row_time", pa.array(run_starts))
