"""A run as the analysis sees it: its fact row and its place in the run tree. All fact queries start here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from etl_audit.analyze.stats.grid import datekey_of, day_of
from etl_audit.analyze.words import batch_title
from etl_audit.warehouse.session import Query, Session, in_chunks
from etl_audit.warehouse.tables import loading, star
from etl_audit.warehouse.tables.links import run_tree

Condition = sa.ColumnElement[bool]
STOPPED = ("Failed", "Cancelled", "Abandoned")

_tree = run_tree.c


class Level(Enum):
    """Its value is the ``RunLevel`` of the warehouse."""

    BATCH = "Batch"
    PACKAGE = "Package"
    TASK = "Task"

    @cached_property
    def table(self) -> sa.Table:
        return {"Batch": star.batches, "Package": star.package_runs, "Task": star.task_runs}[self.value]

    @property
    def c(self) -> Any:
        return self.table.c

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The column behind each field of a ``Run``."""
        c, coalesce = self.c, sa.func.coalesce
        fields = {name: c.get(column, sa.null()) for name, column in _COLUMNS.items()}
        fields |= {
            "key": c["PhaseBatchKey" if self is Level.BATCH else f"{self.value}RunKey"],
            "top_key": coalesce(_tree.TopBatchKey, c.PhaseBatchKey),
            "same_as": _tree.SameAsRunKey,
            "linked_by": _tree.LinkedBy,
            "own_rows": coalesce(c.RowsWritten, c.RowsRead),
        }
        if self is Level.TASK:
            rows = {name: coalesce(fields[name], _tree[_COLUMNS[name]]) for name in ("rows", "rows_read")}
            return fields | rows | {"parent_key": c.PackageRunKey}
        for name in ("parent_key", "rows", "rows_read", "failed_runs"):
            fields[name] = coalesce(_tree[_COLUMNS[name]], fields[name])
        for name in ("status", "end", "end_utc", "seconds"):
            fields[name] = sa.case((_tree.Status.is_(None), fields[name]), else_=_tree[_COLUMNS[name]])
        return fields

    @cached_property
    def has_stopped(self) -> Condition:
        """A second record of a run that only lacks its end is no failure."""
        is_copy = (_tree.LinkedBy if self is Level.BATCH else _tree.SameAsRunKey).is_not(None)
        stopped: Condition = self.c.Status.in_(STOPPED) & ~((self.c.Status == "Abandoned") & is_copy)
        return stopped

    @cached_property
    def whole_runs(self) -> Query:
        return self.select(*Run._fields[1:])

    def select(self, *columns: str | sa.ColumnElement[Any]) -> Query:
        """Fields by name, or any columns of the facts and the tree. A task has its package's place."""
        level, key = ("Batch", "PhaseBatchKey") if self is Level.BATCH else ("Package", "PackageRunKey")
        joined = self.table.outerjoin(run_tree, (_tree.RunLevel == level) & (_tree.RunKey == self.c[key]))
        wanted = (
            self.fields[each].label(f"run_{each}") if isinstance(each, str) else each for each in columns
        )
        # A trial's row in a log that production shares says nothing of the work that it is named after.
        is_real = _tree.LinkedBy.is_(None) | (_tree.LinkedBy != sa.literal_column("'elsewhere'"))
        return sa.select(*wanted).select_from(joined).where(is_real)


_COLUMNS = {
    "series": "SeriesKey", "status": "Status", "source": "Source", "phase": "ETLPhase", "system": "SourceSystem",
    "datekey": "LoadDatekey", "first_seen": "FirstSeenUtc", "end_utc": "EndTimeUtc", "start": "StartTime",
    "end": "EndTime", "seconds": "DurationSec", "batch_key": "PhaseBatchKey", "failed_runs": "FailedRuns",
    "deadline_utc": "DeadlineUtc", "package_run_key": "PackageRunKey", "package_key": "PackageKey",
    "package": "PackageName", "item": "Item", "error": "ErrorMessage", "version": "Version",
    "validation_sec": "ValidationSec", "task_key": "TaskKey", "task": "TaskName", "iterations": "Iterations",
    "busy_sec": "BusySec", "parent_key": "ParentRunKey", "rows": "RowsWritten", "rows_read": "RowsRead",
}  # fmt: skip


class Run(NamedTuple):
    """A field that its level does not have is None."""

    level: Level
    key: int
    series: int
    status: str
    source: str
    phase: str
    system: str
    datekey: int
    first_seen: datetime  # UTC: its start, where that is logged
    end_utc: datetime | None
    start: datetime | None  # these two on the source's wall clock
    end: datetime | None
    seconds: float | None
    rows: int | None  # a task that logs none has those that another log has for its package
    rows_read: int | None
    own_rows: int | None
    batch_key: int | None
    top_key: int | None  # the outermost batch that it lies in
    parent_key: int | None  # the package run directly around it, in any log
    same_as: int | None  # where it is a second record of a package run: the main one
    linked_by: str | None  # a batch has one only if it is a second record
    failed_runs: int | None
    deadline_utc: datetime | None
    package_run_key: int | None
    package_key: int | None
    package: str | None
    item: str | None
    error: str | None
    version: str | None
    validation_sec: float | None
    task_key: int | None
    task: str | None
    iterations: int | None
    busy_sec: float | None

    @property
    def day(self) -> int:
        return day_of(self.datekey)

    @property
    def is_task(self) -> bool:
        return self.level is Level.TASK

    @property
    def has_borrowed_rows(self) -> bool:
        return self.is_task and self.own_rows is None

    @property
    def name(self) -> str:
        """Within its batch: ``Copy in LoadTable[Customer]``."""
        whole = f"{self.package}[{self.item}]" if self.item else self.package or "the batch"
        return f"{self.task} in {whole}" if self.task and self.task != self.package else whole

    @property
    def title(self) -> str:
        """How a sentence calls it."""
        if self.level is Level.BATCH:
            return batch_title(self.phase, self.system)
        # With no batch in its own log, its phase and system are only defaults.
        names = (self.phase, self.system) if self.batch_key else (self.source,)
        places = dict.fromkeys(place for place in names if place != self.package)
        return f"{self.name} ({', '.join(places)})" if places else self.name


def read_runs(session: Session, level: Level, *conditions: Condition) -> list[Run]:
    """In order of their starts."""
    rows = session.rows(level.whole_runs.where(*conditions))
    return sorted((Run(level, *row) for row in rows), key=in_order)


def in_order(run: Run) -> tuple[datetime, datetime, int]:
    return run.first_seen, run.end_utc or datetime.max, run.key


def runs_with(session: Session, level: Level, field: str, keys: Iterable[Any], *more: Condition) -> list[Run]:
    """The runs that have one of these keys in a field, which must be a plain column."""
    ways = (among(level.fields[field], some) for some in in_chunks(keys))
    return [run for way in ways for run in read_runs(session, level, way, *more)]


def among(column: sa.ColumnElement[Any], keys: list[int]) -> Condition:
    """As literals, because DuckDB takes longer over each parameter than over the row that it finds."""
    return column.in_(sa.bindparam(None, keys, expanding=True, literal_execute=True))


def by_key(session: Session, level: Level, keys: Iterable[Any]) -> dict[int, Run]:
    return {run.key: run for run in runs_with(session, level, "key", keys)}


def grouped(runs: Iterable[Run], field: str) -> dict[Any, list[Run]]:
    """By the value of a field. Any other value has an empty list."""
    groups = defaultdict(list)
    for run in runs:
        groups[getattr(run, field)].append(run)
    return groups


def tasks_of(session: Session, packages: Collection[Run], *more: Condition) -> list[Run]:
    """The date spares a warehouse with no index its earlier history."""
    first = min((run.day for run in packages), default=0)
    is_no_earlier = Level.TASK.c.LoadDatekey >= datekey_of(first - 1)
    return runs_with(session, Level.TASK, "parent_key", (run.key for run in packages), is_no_earlier, *more)


def children_of(session: Session, keys: Iterable[Any]) -> list[Run]:
    """The package runs directly inside these, in any log."""
    logged = Level.PACKAGE.c.ParentRunKey
    return [
        run
        for some in in_chunks(keys)
        for way in (among(logged, some) & _tree.ParentRunKey.is_(None), among(_tree.ParentRunKey, some))
        for run in read_runs(session, Level.PACKAGE, way)
    ]


def in_trees(level: Level, batches: Collection[Run]) -> Condition:
    """Finds the runs of these batches, and of the trees that they lie in."""
    keys = sorted({key for batch in batches for key in (batch.key, batch.top_key) if key})
    placed = Level.BATCH if level is Level.BATCH else Level.PACKAGE
    key = placed.fields["key"]
    # A union, because an OR could use no index.
    own = sa.select(key).where(placed.c.PhaseBatchKey.in_(keys))
    guests = sa.select(_tree.RunKey).where(_tree.RunLevel == placed.value, _tree.TopBatchKey.in_(keys))
    is_inside = level.c[key.name].in_(sa.union_all(own.correlate(None), guests.correlate(None)))
    # The dates spare a warehouse with no index the rest of its history. Two sources can give one night different ones.
    days = [batch.day for batch in batches] or [0]
    return sa.and_(
        is_inside, level.c.LoadDatekey.between(datekey_of(min(days) - 1), datekey_of(max(days) + 2))
    )


def last_reads(session: Session, now: datetime = datetime.max) -> dict[str, datetime]:
    """When each source was last read in full. What its log did not hold by then had not happened."""
    loads = loading.loads.c
    newest = sa.select(loads.Source, sa.func.max(loads.StartedUtc).label("read")).where(
        loads.Outcome == "Succeeded", loads.Command == "load"
    )
    return {row.Source: min(row.read, now) for row in session.rows(newest.group_by(loads.Source))}
