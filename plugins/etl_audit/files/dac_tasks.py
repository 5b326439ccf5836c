"""Reads the task list that DAC's Output to File writes: the steps of one run of a plan, or of several."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.files.dac_rows import read_cells
from etl_audit.files.dates import DateReader
from etl_audit.files.delimited import whole_numbers
from etl_audit.files.log_file import LogFile
from etl_audit.files.table import read_tables

_BAD_OUTCOMES = pa.array(["failed", "stopped", "aborted"])


def read_task_lists(files: Sequence[LogFile]) -> Iterator[tuple[LogFile, pa.Table]]:
    return read_tables(files, read_cells, ("started", "ended"), _tasks)


def _tasks(file: LogFile, cells: pa.Table, times: list[pa.Array], dates: DateReader) -> pa.Table:
    """One row per task: its cells, ``start_text``, and its run's start as ``row_time``.

    A run's outcome is that of its tasks. So a bad count or end costs only that value, and a task that failed
    stays even if nothing more of its line can be read.
    """
    bad_lines = file.bad_lines
    _require_seconds(times, dates)
    columns = {name: cells[name].combine_chunks() for name in cells.column_names}
    lines, is_damaged = columns["line"], columns.pop("is_damaged")
    start_text = columns["started"]
    columns["started"], columns["ended"] = times
    if columns["started"].null_count == len(cells):
        if bad_lines:
            raise bad_lines.refusal()
        return pa.table({"row_time": pa.array([], pa.timestamp("us"))})
    for name in ("rows_written", "rows_failed"):
        columns[name], is_bad = whole_numbers(columns[name])
        bad_lines.add(lines.filter(is_bad), "a count of rows that is no whole number")
    word = pc.utf8_lower(columns["word"])
    columns["error"] = pc.if_else(pc.equal(word, "completed"), None, columns["error"])
    columns["start_text"] = pc.if_else(columns["started"].is_valid(), start_text, None)
    is_damaged = pc.or_(is_damaged, pc.and_(start_text.is_valid(), columns["started"].is_null()))
    rows = pa.table(columns)
    steps = _with_run_starts(rows.filter(pc.invert(is_damaged)))
    failed = rows.filter(pc.and_(is_damaged, pc.is_in(word, _BAD_OUTCOMES)))
    steps = pa.concat_tables([steps, _in_neighbours_runs(failed, steps)])
    # A task that never started is told from its namesakes in other runs by its run's start.
    start_text = pc.coalesce(steps["start_text"], steps["row_time"].cast(pa.string()))
    return steps.drop_columns(["start_text", "line"]).append_column("start_text", start_text)


def _in_neighbours_runs(damaged: pa.Table, steps: pa.Table) -> pa.Table:
    """A task with no start is in the run of the line before it, or of the next if that run has the task."""
    steps = steps.sort_by("line")
    before = np.maximum(np.searchsorted(steps["line"], damaged["line"]) - 1, 0)
    after = np.minimum(np.searchsorted(steps["line"], damaged["line"]), len(steps) - 1)
    known = set(zip(steps["row_time"].to_pylist(), steps["name"].to_pylist(), strict=True))
    asked = zip(steps["row_time"].take(before).to_pylist(), damaged["name"].to_pylist(), strict=True)
    neighbours = steps.take(np.where([task in known for task in asked], after, before))
    of_run = ("plan", "process_id", "row_time")
    return pa.table({name: (neighbours if name in of_run else damaged)[name] for name in steps.column_names})


def _require_seconds(times: list[pa.Array], dates: DateReader) -> None:
    (starts, ends), known = times, pa.concat_arrays(times).drop_null()
    # The times of a lone task say too little, and DAC itself writes :00.0. But a task of no length gives it away.
    may_be_chance = (len(known) <= 2 or dates.shows_fractions) and not pc.equal(starts, ends).true_count
    span = list(filter(None, pc.min_max(known).as_py().values()))
    dates.require_seconds(span, allow_a_few_on_the_minute=may_be_chance)


def _with_run_starts(steps: pa.Table) -> pa.Table:
    """Where a task comes again, a new run began: after the longest pause between the two."""
    values = [name for name in steps.column_names if name != "line"]
    steps = steps.group_by(values, use_threads=False).aggregate([("line", "min")])
    steps = steps.rename_columns({"line_min": "line"})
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
