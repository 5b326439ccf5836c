"""Cuts a DAC task list into rows of text, and saves what it can of a damaged one."""

import re
from collections.abc import Iterator
from os.path import commonprefix
from pathlib import Path

import pyarrow as pa

from etl_audit.errors import AuditError
from etl_audit.files.bad_lines import CUT_SHORT, BadLines
from etl_audit.files.delimited import Header, column_name
from etl_audit.files.log_file import LogFile
from etl_audit.files.table import null_if_blank, open_table, record_at
from etl_audit.files.text import LONG_MARK, TOO_LONG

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
_NOT_STARTED = {"queued", "runnable", "waiting", "not executed", "stopped"}
_FOOTER = re.compile(r"(?i)(grand )?total\b|\(?\d+ rows?\b|[-=\s]*$")

Row = dict[str, str]


def read_cells(file: LogFile) -> pa.Table:
    """The tasks' cells as text, NULL where empty, and ``line``. One that ``is_damaged`` has a name and a word."""
    known = {name for some in _HEADINGS.values() for name in some}
    table = open_table(file, known, MAX_LINES)
    if not table.header or len(known.intersection(table.header.columns)) < 3:
        raise AuditError(
            f"{file.path} is not a DAC task list: no line has the headings {', '.join(_REQUIRED.values())}. "
            "Save a run's tasks with Output to File, and name only such lists in the source's files."
        )
    records = list(_records(table.lines, table.header))
    reader = _RowReader(file.path, table.header, [record for _, record in records], file.bad_lines)
    rows = [
        (line, row) for line, record in records for row in reader.rows(line, record, line == table.unfinished)
    ]
    cells = {
        "line": pa.array([line for line, _ in rows], pa.int64()),
        "is_damaged": pa.array(["started" not in row for _, row in rows], pa.bool_()),
    }
    for column in _HEADINGS:
        cells[column] = null_if_blank(pa.array([row.get(column, "") for _, row in rows], pa.string()))
    return pa.table(cells)


def _records(lines: pa.StringArray, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line's number."""
    at = header.index + 1
    while at < len(lines):
        record, end = record_at(lines, at, header.separator)
        yield at + 1, record
        at = end


class _RowReader:
    def __init__(self, path: Path, header: Header, records: list[list[str]], bad_lines: BadLines) -> None:
        self._headings, self._separator, self._bad_lines = header.columns, header.separator, bad_lines
        self._width = len(header.columns)
        self._places = {
            column: header.columns.index(found[0])
            for column, headings in _HEADINGS.items()
            if (found := [heading for heading in headings if heading in header.columns])
        }
        if missing := [heading for column, heading in _REQUIRED.items() if column not in self._places]:
            raise AuditError(
                f"{path} has no column {', '.join(missing)}. Export it again with that column shown."
            )
        whole = [record for record in records if len(record) == self._width]
        self._seen = [{record[place] for record in whole} for place in range(self._width)]

    def rows(self, line: int, record: list[str], is_unfinished: bool) -> Iterator[Row]:
        """None for an empty row, a total or a heading; two where a task was appended to a cut line."""
        if self._is_heading(record) or not any(record):
            return
        if any(LONG_MARK in field for field in record):
            yield from self._damaged(line, record[: self._width], TOO_LONG)
        elif self._is_heading(record[-self._width :]):
            yield from self._damaged(line, record[: -self._width], CUT_SHORT)
        elif len(record) > self._width and (task := self._appended(record)):
            yield from self._damaged(line, record[: -self._width], CUT_SHORT)
            yield task
        elif any(record[self._width :]) and self._places.get("error") != self._width - 1:
            yield from self._damaged(line, record, f"more values than the {self._width} headings")
        else:
            yield from self._single(line, record, is_unfinished)

    def _single(self, line: int, record: list[str], is_unfinished: bool) -> Iterator[Row]:
        if any(record[self._width :]):  # a description that holds the separator
            record = [*record[: self._width - 1], f"{self._separator} ".join(record[self._width - 1 :])]
        row = self._row(record)
        if not row["started"] and not row["word"]:
            if len(record) < self._width and not _FOOTER.match(record[0]):
                self._bad_lines.add(line, "not a task")
        elif len(record) < self._width and (is_unfinished or self._is_cut(record, row)):
            yield from self._damaged(line, record[:-1], CUT_SHORT)
        elif row["name"].lower() in ("", "null"):
            yield from self._damaged(line, record, "the task has no name")
        else:
            yield row

    def _is_cut(self, record: list[str], row: Row) -> bool:
        """Spreadsheets leave out empty cells at a row's end, so a short row need not be cut."""
        if not row["started"]:
            return row["word"].lower() not in _NOT_STARTED
        if len(record) <= max(self._places[column] for column in _REQUIRED):
            return True
        ends_with_end = len(record) == self._places["ended"] + 1 and row["ended"]
        return bool(ends_with_end) and len(re.findall(r"\w+", row["ended"])) < len(
            re.findall(r"\w+", row["started"])
        )

    def _damaged(self, line: int, fields: list[str], cause: str) -> Iterator[Row]:
        self._bad_lines.add(line, cause)
        row = self._row(fields)
        yield {"name": row["name"][:200] or "Unknown", "word": row["word"], "folder": row.get("folder", "")}

    def _appended(self, record: list[str]) -> Row | None:
        """The task at the end of a record. Its first value has run together with the one that was cut."""
        if not self._is_task(record[-self._width :]):
            return None
        joined, *rest = record[-self._width :]
        cut_column = min(len(record) - self._width, self._width - 1)
        first = max(
            (value for value in self._seen[0] if value and joined.endswith(value)), key=len, default=""
        )
        if not first:
            # The cut value is likely to start like another in its column, or to be a number or a time.
            starts = (commonprefix([joined, value]) for value in self._seen[cut_column])  # noqa: RUF071 - no paths
            like_another = max(map(len, starts), default=0)
            first = re.sub(r"^[\d\W]+([AP]M)?", "", joined[like_another:])
        return self._row([first, *rest]) if first else None

    def _row(self, record: list[str]) -> Row:
        return {column: record[at] if at < len(record) else "" for column, at in self._places.items()}

    def _is_heading(self, record: list[str]) -> bool:
        return column_name(self._row(record)["started"]) == self._headings[self._places["started"]]

    def _is_task(self, record: list[str]) -> bool:
        row = self._row(record)
        has_time = re.search(r"\d[:.]\d\d", row["started"]) or row["word"].lower() in _NOT_STARTED
        return bool(has_time and re.fullmatch(r"\D+", row["word"]))
