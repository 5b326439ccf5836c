"""A history with a row for each run: DWLog, a table that event handlers fill, a query, or files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc
import pydantic

from etl_audit.clock import Clock
from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.db.workspace import Workspace
from etl_audit.errors import AuditError
from etl_audit.files.log_file import LogFile
from etl_audit.settings import Text, Zones
from etl_audit.sources.base import Links, Proposal, Remark, Window
from etl_audit.sources.custom_tables import (
    as_text,
    guess_item,
    holds_whole_numbers,
    real_time,
    spelt_columns,
)
from etl_audit.sources.numbered import NumberedReader
from etl_audit.sources.own_log import OwnLog
from etl_audit.sources.pieces import Rows
from etl_audit.sources.reading import Feed, Reader
from etl_audit.sources.run_log_settings import (
    DWLOG_COLUMNS,
    USUAL_WORDS,
    Columns,
    DurationUnit,
    Statuses,
)
from etl_audit.sources.timed import TimedReader

# Where nothing else ties tasks to a run, one that starts this long after the others is of the next run.
LONGEST_PAUSE = timedelta(minutes=10)
# A row whose start moves by more is another run under the same id, as in a table that is emptied each night.
LONGEST_MOVE = timedelta(hours=12)
_TEXT_LENGTHS = {
    "package": 512,
    "task": 512,
    "execution": 200,
    "status": 200,
    "error": 2000,
    "item": 2000,
    "parent": 512,
}
_TIME = "coalesce(start_time, end_time)"
# An export that has dropped the fractions of a second adds nothing.
_IS_COARSER = """(new.start_time < held.start_time AND new.end_time <= held.end_time
    AND new.status IS NOT DISTINCT FROM held.status)"""
_SAYS_RUNNING = f"coalesce(lower({{0}}.status) IN {USUAL_WORDS['Running']}, true)"
# Runs that share a name and a start are numbered by their ends. When one is deleted, the others move up.
_TAKES_A_TWINS_PLACE = """(held.end_time IS NOT NULL AND (new.row_id, new.row_time, new.package) IN (
    SELECT (row_id, row_time, package) FROM held
    EXCEPT ALL SELECT (row_id, row_time, package) FROM read_parquet(getvariable('incoming_file'))))"""

FEED = Feed(
    "run_row",
    {
        **dict.fromkeys((*_TEXT_LENGTHS, "label"), "VARCHAR"),
        **dict.fromkeys(("start_time", "end_time"), "TIMESTAMP"),
        **dict.fromkeys(("start_is_utc", "end_is_utc", "has_error"), "BOOLEAN"),
        **dict.fromkeys(("row_total", "rows_failed"), "BIGINT"),
        "duration_sec": "DOUBLE",  # where the start or the end is worked out from it. NaN if it cannot be read
        "turn_in_file": "INTEGER",  # among the file's runs of that name and start, by their ends. NULL in a table
    },
    identity=(f"CASE WHEN turn_in_file IS NULL THEN {_TIME} ELSE date_trunc('second', {_TIME}) END", "label"),
    content=("package", "task", "execution"),
    end="end_time",
    tidy="sources/run_log/tidy",
    # A restore takes back no end and no outcome.
    replaces=f"NOT {_TAKES_A_TWINS_PLACE} AND {_IS_COARSER} IS NOT TRUE "
    "AND (new.end_time IS NOT NULL OR (held.end_time IS NULL "
    f"AND new.has_error >= held.has_error AND ({_SAYS_RUNNING.format('held')} OR NOT {_SAYS_RUNNING.format('new')})))",
    # Some teams log the error in the place of the status.
    messages={"error": "true", "status": "false", "item": "false"},
    has_grown=True,
)


class RunLog(OwnLog):
    links: ClassVar = Links(detail=1, logs_packages=True, omits_parents=True)
    feeds: ClassVar = (FEED,)
    shape_sql: ClassVar = ("sources/run_log/shape",)
    upgrade_sql: ClassVar = "sources/run_log/upgrade"
    row_weight: ClassVar = 4
    read_settings: ClassVar = (
        "table",
        "query",
        "columns",
        "duration_unit",
        "ignore_offsets",
        "date_order",
        "encoding",
    )
    file_key: ClassVar = "date_trunc('second', row_time), coalesce(log_id::VARCHAR, package_name)"

    table: Text = "DWLog"
    columns: Columns = pydantic.Field(default_factory=Columns)
    statuses: Statuses = pydantic.Field(default_factory=Statuses)
    duration_unit: DurationUnit | None = None  # seconds
    # Unused, it is left out of the stored settings, so that those of earlier releases do not count as changed.
    append_only: bool = pydantic.Field(default=False, exclude_if=lambda is_set: not is_set)
    end_timezone: Zones | None = None  # from timezone: {start: ..., end: ...}

    @pydantic.model_validator(mode="before")
    @classmethod
    def _two_clocks(cls, given: Any) -> Any:
        zones = given.get("timezone") if isinstance(given, dict) else None
        clocks = {str(key).lower(): zone for key, zone in zones.items()} if isinstance(zones, dict) else {}
        if not {"start", "end"} & set(clocks):
            return given
        if set(clocks) != {"start", "end"} or not all(clocks.values()):
            raise ValueError("write timezone like {start: Europe/London, end: UTC}, with both and no more")
        return {**given, "timezone": clocks["start"], "end_timezone": clocks["end"]}

    @property
    def item_names(self) -> tuple[str, ...]:
        return (self.columns.item,) if self.columns.item else ()

    @contextmanager
    def table_reader(self) -> Iterator[Reader]:
        with self.open_log() as (db, log):
            parts = self._select_list(db, log)
            time = parts.get("start") or parts["end"]

            def read(where: str) -> Rows:
                rows = db.capped_query("sources/run_log/select", log=log, where=where, **parts)
                return {FEED.name: self._fetched(rows, "1" in (parts["start_is_utc"], parts["end_is_utc"]))}

            if parts["id"] == "NULL":
                yield TimedReader(db, log, time, read, self.since_time)
            else:
                yield NumberedReader(
                    db,
                    log,
                    id=parts["id"],
                    time=time,
                    read=lambda ids: read(f"{parts['id']} {ids}"),
                    since=self.since_time,
                    open_ids=_open_ids,
                    restarts=True,
                    may_lack_ids=True,
                )

    def read_files(self, files: Sequence[LogFile]) -> Iterator[tuple[LogFile, pa.Table]]:
        from etl_audit.files.own_table import OwnTable
        from etl_audit.files.run_rows import run_rows

        headings = self._mapped(lambda name: True).values()
        table = OwnTable(
            headings, self._mapped, ("start", "end"), self.ignore_offsets, not self.columns.duration
        )
        return table.read(
            files, lambda file, cells: run_rows(file, cells, _TEXT_LENGTHS, bool(self.columns.id))
        )

    def feed_rows(self, workspace: Workspace, rows: pa.Table) -> Rows:
        has_offsets = pc.any(pc.or_(rows["start_is_utc"], rows["end_is_utc"])).as_py()
        workspace.put("fetched", rows.drop_columns("row_time"))
        labelled = workspace.run("sources/run_log/file_labels").to_arrow_table()
        return {FEED.name: self._fetched(labelled, has_offsets)}

    def _mapped(self, has: Callable[[str], bool]) -> dict[str, str]:
        """The column of each role, for a log that has these. A duration can stand in for the start or the end."""
        names = {role: name for role, name in dict(self.columns).items() if name}
        names |= {role: name for role, name in DWLOG_COLUMNS.items() if role not in names and has(name)}
        for role in ("end", "start") if self.columns.duration else ():
            if role not in self.columns.model_fields_set and not has(names[role]):
                del names[role]
                break
        return names

    def _select_list(self, db: SourceDatabase, log: Table) -> dict[str, str]:
        names = self._mapped(log.has)
        parts = {role: log.column(names[role]) if role in names else "NULL" for role in Columns.model_fields}
        if parts["id"] != "NULL" and not holds_whole_numbers(db, log, parts["id"]):
            if self.columns.id:
                raise AuditError(
                    f"Column {self.columns.id} of {log.label} holds no whole numbers. "
                    "Remove id from columns, and the table is read by start time."
                )
            parts["id"] = "NULL"
        for role, length in _TEXT_LENGTHS.items():
            parts[role] = as_text(db, parts[role], 1 if parts[role] == "NULL" else length)
        for role in ("start", "end"):
            if role in names:
                column = self.time_column(db, log, names[role])
                parts |= {
                    role: column.sql,
                    f"real_{role}": real_time(db, column.sql, is_start=role == "start"),
                }
                parts[f"{role}_is_utc"] = str(int(column.has_offset))
            else:
                parts |= {role: "", f"real_{role}": "NULL", f"{role}_is_utc": "0"}
        return parts

    def _fetched(self, rows: pa.Table, has_offsets: bool) -> pa.Table:
        """What tidy.sql takes, from the rows of select.sql."""
        if self.columns.duration:
            with Workspace() as workspace:
                workspace.put("fetched", rows)
                unit = self.duration_unit or "seconds"
                rows = workspace.run("sources/run_log/durations", unit=unit).to_arrow_table()
        return self._with_local_starts(rows) if has_offsets else rows

    def _with_local_starts(self, rows: pa.Table) -> pa.Table:
        starts = rows["start_time"].cast(pa.timestamp("us"), safe=False).drop_null()
        if not len(starts):
            return rows
        first, last = pc.min_max(starts).as_py().values()
        with Workspace() as workspace:
            workspace.db.execute(Clock.of_zones(self.zones, first, last + timedelta(days=1)).macros())
            workspace.put("fetched", rows)
            return workspace.run("sources/run_log/local_starts").to_arrow_table()

    def define_clock(self, workspace: Workspace, window: Window) -> None:
        super().define_clock(workspace, window)
        ends = Clock.of_zones(self.end_timezone or self.zones, window.first, window.last)
        workspace.db.execute(ends.macros("_end"))

    def shape(self, workspace: Workspace, window: Window) -> None:
        meanings = self.statuses.meanings()
        workspace.set(words=list(meanings), meanings=list(meanings.values()), longest_pause=LONGEST_PAUSE)
        workspace.set(running_words=self.statuses.running_words())
        workspace.run("sources/run_log/rows")
        workspace.run("sources/run_log/moved_starts", longest_move=LONGEST_MOVE)
        if self.append_only or workspace.value("SELECT count(turn_in_file) FROM entry_row"):
            workspace.run("sources/run_log/superseded", append_only=self.append_only)
        super().shape(workspace, window)
        if self.columns.parent:
            workspace.run("sources/run_log/parents")

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        from etl_audit.sources.run_tables.propose import run_tables

        return run_tables(db)

    def _spare_columns(self) -> list[str]:
        if self.files:
            return []
        with self.open_log() as (_, log):
            mapped = {name.lower() for name in self._mapped(log.has).values()}
            return [name for name in spelt_columns(log) if name.lower() not in mapped]

    def item_advice(self, executions: list[str]) -> str:
        if self.columns.item:
            return f"Have it log what it works on in column {self.columns.item}."
        if not (spare := self._spare_columns()):
            return "Add a column for what each run works on, and set columns: {item: NAME}."
        likeliest = guess_item(spare) or "NAME"
        return f"If one of {', '.join(spare[:20])} says what it works on, set columns: {{item: {likeliest}}}."

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        if not (self.columns.status or self.columns.error):
            spare = ", ".join(self._spare_columns()[:20])
            remedy = f"If one of {spare} says how a run went, set" if spare else "Log a status, and set"
            yield Remark(
                "No outcome column is mapped, so every run that ended counts as a success. "
                f"{remedy} columns: {{status: NAME}}.",
                misleads=True,
            )
        yield from self._about_outcomes(workspace)
        early, early_in_utc = workspace.run("sources/run_log/early_ends").fetchall()[0]
        if early_in_utc < early:
            yield Remark(
                f"{early} runs end before they start, which suggests a local start with a UTC end. "
                f"Set timezone: {{start: {self.zones[max(self.zones)]}, end: UTC}}.",
                is_problem=True,
            )

    def _about_outcomes(self, workspace: Workspace) -> Iterator[Remark]:
        unsaid, with_errors, starts = workspace.run("sources/run_log/doubts").fetchall()[0]
        status = self.columns.status
        if status and unsaid:
            yield Remark(
                f"{status} is empty in {unsaid:,} of the runs that ended, and those count as successes. "
                "If they are not, fill it in, as a query can.",
                misleads=True,
            )
        if with_errors:
            yield Remark(
                f"{status} never shows a failure, and {with_errors:,} of its successes have an error. If those "
                "failed, remove status from columns.",
                misleads=True,
            )
        if starts > 1:
            yield Remark(
                f"{starts:,} rows never end, and each has a twin that did. If a run logs one row at its start and "
                "another at its end, set append_only: true.",
                misleads=True,
            )


def _open_ids(rows: Rows) -> list[int]:
    fetched = rows[FEED.name]
    ids: list[int] = fetched["log_id"].filter(fetched["end_time"].is_null()).to_pylist()
    return ids
