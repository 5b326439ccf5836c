"""A table with a row for each run, with its start and its end: DWLog, or one that event handlers fill."""

from collections.abc import Iterator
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
from etl_audit.settings import Text, Zones
from etl_audit.sources.base import Links, Proposal, Remark, Source, Window
from etl_audit.sources.custom_tables import (
    as_text,
    candidate_tables,
    guess_item,
    holds_times,
    holds_whole_numbers,
    real_time,
    short_name,
    spelt_columns,
    time_column,
)
from etl_audit.sources.numbered import NumberedReader
from etl_audit.sources.pieces import Rows
from etl_audit.sources.reading import Feed, Reader
from etl_audit.sources.run_log_settings import DWLOG_COLUMNS, USUAL_WORDS, Columns, Statuses, guess_columns
from etl_audit.sources.timed import TimedReader

# Where nothing else ties tasks to a run, one that starts this long after the others is of the next run.
LONGEST_PAUSE = timedelta(minutes=10)
_TEXT_LENGTHS = {"package": 512, "task": 512, "execution": 200, "status": 200, "error": 2000, "item": 2000}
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
        "row_total": "BIGINT",
    },
    identity=("coalesce(start_time, end_time)", "label"),
    content=("package", "task", "execution"),
    end="end_time",
    tidy="sources/run_log/tidy",
    # A restore takes back no end and no outcome.
    replaces=f"NOT {_TAKES_A_TWINS_PLACE} AND (new.end_time IS NOT NULL OR (held.end_time IS NULL "
    f"AND new.has_error >= held.has_error AND ({_SAYS_RUNNING.format('held')} OR NOT {_SAYS_RUNNING.format('new')})))",
    # Some teams log the error in the place of the status.
    messages={"error": "true", "status": "false", "item": "false"},
    has_grown=True,
)


class RunLog(Source):
    links: ClassVar = Links(detail=1, logs_packages=True, omits_parents=True)
    feeds: ClassVar = (FEED,)
    shape_sql: ClassVar = ("sources/run_log/rows", "sources/run_log/shape")
    upgrade_sql: ClassVar = "sources/run_log/upgrade"
    row_weight: ClassVar = 4
    read_settings: ClassVar = ("table", "columns")

    table: Text = "DWLog"
    columns: Columns = pydantic.Field(default_factory=Columns)
    statuses: Statuses = pydantic.Field(default_factory=Statuses)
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
    def reader(self) -> Iterator[Reader]:
        with self.database() as db:
            log = db.table(self.table)
            parts = self._select_list(db, log)

            def read(where: str) -> Rows:
                rows = db.query("sources/run_log/select", log=log, where=where, **parts)
                return {FEED.name: self._with_local_starts(rows) if parts["start_is_utc"] == "1" else rows}

            if parts["id"] == "NULL":
                yield TimedReader(db, log, parts["start"], read, self.since_time)
            else:
                yield NumberedReader(
                    db,
                    log,
                    id=parts["id"],
                    time=parts["start"],
                    read=lambda ids: read(f"{parts['id']} {ids}"),
                    since=self.since_time,
                    open_ids=_open_ids,
                    may_lack_ids=True,
                )

    def _select_list(self, db: SourceDatabase, log: Table) -> dict[str, str]:
        parts = {
            role: log.column(name) if name else log.optional(DWLOG_COLUMNS.get(role, ""))
            for role, name in self.columns.model_dump().items()
        }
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
            column = time_column(db, log, getattr(self.columns, role))
            parts |= {role: column.sql, f"real_{role}": real_time(db, column.sql, is_start=role == "start")}
            parts[f"{role}_is_utc"] = str(int(column.has_offset))
        return parts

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
        super().shape(workspace, window)

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        for log in candidate_tables(db, "log|audit|run|exec|histor|etl|track"):
            columns = guess_columns(spelt_columns(log))
            if columns and all(holds_times(db, log, columns[role]) for role in ("start", "end")):
                own = {
                    role: name
                    for role, name in columns.items()
                    if name.lower() != DWLOG_COLUMNS.get(role, "").lower()
                    and (role != "id" or holds_whole_numbers(db, log, log.column(name)))
                }
                settings = {"table": log.label, **({"columns": own} if own else {})}
                yield Proposal(short_name(log.label).lower(), settings)

    def item_advice(self, executions: list[str]) -> str:
        with self.database() as db:
            names = spelt_columns(db.table(self.table))
        mapped = {
            name.lower() for name in (DWLOG_COLUMNS | self.columns.model_dump(exclude_none=True)).values()
        }
        if self.columns.item:
            return f"Have it log what it works on in column {self.columns.item}."
        if not (spare := [name for name in names if name.lower() not in mapped]):
            return "Add a column for what each run works on, and set columns: {item: NAME}."
        likeliest = guess_item(spare) or "NAME"
        return f"If one of {', '.join(spare[:20])} says what it works on, set columns: {{item: {likeliest}}}."

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        early, early_in_utc = workspace.run("sources/run_log/early_ends").fetchall()[0]
        if early_in_utc < early:
            yield Remark(
                f"{early} runs end before they start, which suggests a local start with a UTC end. "
                f"Set timezone: {{start: {self.zones[max(self.zones)]}, end: UTC}}.",
                is_problem=True,
            )


def _open_ids(rows: Rows) -> list[int]:
    fetched = rows[FEED.name]
    ids: list[int] = fetched["log_id"].filter(fetched["end_time"].is_null()).to_pylist()
    return ids
