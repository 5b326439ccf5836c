"""Gives the cells of a run log's file the names and types that its table would have."""

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.files.delimited import decimal_numbers, whole_numbers
from etl_audit.files.log_file import LogFile

_TEXTS = {
    "package": "package_name",
    "task": "task_name",
    "execution": "execution_id",
    "status": "status_word",
    "error": "error_text",
    "item": "item_name",
    "parent": "parent_name",
}
_NUMBERS = {"id": "log_id", "rows": "row_total", "rejected": "rows_failed"}


def run_rows(file: LogFile, cells: pa.Table, lengths: dict[str, int], needs_id: bool) -> pa.Table:
    """The columns of sources/run_log/select.sql, and ``row_time``. A bad number costs only itself."""
    roles, size = cells.column_names, len(cells)
    rows = {name: cells[name] for name in ("start_is_utc", "end_is_utc", "row_time")}
    rows |= {
        "start_time": cells["start"],
        "end_time": cells["end"],
        "local_start": pa.nulls(size, pa.timestamp("us")),
    }
    for role, name in _TEXTS.items():
        rows[name] = (
            pc.utf8_slice_codeunits(cells[role], 0, lengths[role])
            if role in roles
            else pa.nulls(size, pa.string())
        )
    for role, name in _NUMBERS.items():
        rows[name] = pa.nulls(size, pa.int64())
        if role in roles:
            rows[name], is_bad = whole_numbers(cells[role].combine_chunks())
            if role != "id" or needs_id:
                file.bad_lines.add(cells["line"].filter(is_bad), f"no whole number for {role}")
    rows["duration_sec"] = pa.nulls(size, pa.string())
    if "duration" in roles:
        separator = cells.schema.metadata[b"separator"].decode()
        rows["duration_sec"], is_doubtful = decimal_numbers(cells["duration"].combine_chunks(), separator)
        doubt = "a duration such as 1.234, whose mark may group thousands or not; save it without grouping"
        file.bad_lines.add(cells["line"].filter(is_doubtful), doubt)
    return pa.table(rows)
