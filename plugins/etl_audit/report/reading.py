"""What the report asks of the warehouse. Each query is a plain sum or selection."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from etl_audit.report import limits, views
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import answers, star
from etl_audit.warehouse.tables.base import Count, Key, Name, Number, Real
from etl_audit.warehouse.tables.delays import critical_path, delays
from etl_audit.warehouse.tables.links import run_tree

Query = sa.Select[Any]

FACTS = {"Batch": star.batches, "Package": star.package_runs, "Task": star.task_runs}
CYCLES = {"Batch": views.batch_cycles, "Package": views.package_cycles, "Task": views.task_cycles}
_RUN_COLUMNS = (
    *("PhaseBatchKey", "SeriesKey", "Status", "FirstSeenUtc"),
    *("DurationSec", "BaselineSec", "RowsMoved", "IsCritical"),
)
_tree = run_tree.c


def _count(column: Any = None) -> sa.Cast[int]:
    return sa.cast(sa.func.count(column), Count)


def _average(column: Any) -> sa.Function[float]:
    return sa.func.avg(column, type_=Real)


def _or_null(table: sa.Table, name: str, kind: sa.types.TypeEngine[Any]) -> sa.Label[Any]:
    return (sa.func.min(table.c[name]) if name in table.c else sa.cast(sa.null(), kind)).label(name)


def _in_tree(level: str, key: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    return (_tree.RunLevel == level) & (_tree.RunKey == key)


def _is_guest(runs: sa.Table) -> sa.ColumnElement[bool]:
    """Joins the tree to package or task runs that lie in another batch than their own, once for all logs."""
    is_elsewhere = runs.c.PhaseBatchKey.is_(None) | (runs.c.PhaseBatchKey != _tree.TopBatchKey)
    return _in_tree("Package", runs.c.PackageRunKey) & _tree.SameAsRunKey.is_(None) & is_elsewhere


def untimed_days(level: str) -> Query:
    """The runs that aud.StepMonths leaves out, per series, load date and status."""
    facts = FACTS[level]
    grain = facts.c["SeriesKey", "LoadDatekey", "Status"]
    names = ("Source", "ETLPhase", "SourceSystem", "TaskName", "Item")
    return (
        sa.select(*grain, _count().label("Runs"), _or_null(facts, "PackageKey", Key))
        .add_columns(_or_null(facts, "TaskKey", Key), *(_or_null(facts, name, Name) for name in names))
        .where(sa.or_(facts.c.Status != "Succeeded", facts.c.DurationSec.is_(None)))
        .group_by(*grain)
    )


def package_names() -> Query:
    """The latest of each: the facts have the names as they were logged."""
    return sa.select(*star.packages.c["PackageKey", "PackageName"])


def children_seconds() -> Query:
    """Per series of packages that run others, the time that those others took."""
    parent, child = star.package_runs.alias("parent"), star.package_runs.alias("child")
    return (
        sa.select(parent.c.SeriesKey, sa.func.sum(child.c.DurationSec).label("ChildSec"))
        .outerjoin_from(child, run_tree, _in_tree("Package", child.c.PackageRunKey))
        .join(parent, parent.c.PackageRunKey == sa.func.coalesce(_tree.ParentRunKey, child.c.ParentRunKey))
        .where(parent.c.Status == "Succeeded")
        .group_by(parent.c.SeriesKey)
    )


def inner_runs() -> Query:
    """Per series of batches and series of outermost batches, how many of the one lay in the other."""
    own, top = star.batches.alias("own"), star.batches.alias("outermost")
    return (
        sa.select(own.c.SeriesKey, top.c.SeriesKey.label("TopSeriesKey"), _count().label("Runs"))
        .join_from(own, run_tree, _in_tree("Batch", own.c.PhaseBatchKey))
        .join(top, top.c.PhaseBatchKey == _tree.TopBatchKey)
        .where(top.c.SeriesKey != own.c.SeriesKey)
        .group_by(own.c.SeriesKey, top.c.SeriesKey)
    )


def copied_runs() -> Query:
    """Per two series of packages, how many runs of the one are second records of the other's."""
    own, main = star.package_runs.alias("own"), star.package_runs.alias("main_record")
    return (
        sa.select(own.c.SeriesKey, main.c.SeriesKey.label("MainSeriesKey"), _count().label("Runs"))
        .join_from(own, run_tree, _in_tree("Package", own.c.PackageRunKey))
        .join(main, main.c.PackageRunKey == _tree.SameAsRunKey)
        .group_by(own.c.SeriesKey, main.c.SeriesKey)
    )


def days(level: str, *conditions: sa.ColumnElement[bool]) -> Query:
    """Per series and load date, the averages of the succeeded runs. For batches, those are of whole nights."""
    cycles = CYCLES[level].c
    length, usual = (
        cycles.get("NightSec", cycles.SucceededSec),
        cycles.get("NightBaselineSec", cycles.BaselineSec),
    )
    return (
        sa.select(
            *cycles["SeriesKey", "LoadDatekey"],
            _count().label("Runs"),
            _count(length).label("Timed"),
            _average(length).label("AvgSec"),
            _average(usual).label("BaselineSec"),
            _average(sa.cast(cycles.RowsMoved, Real)).label("AvgRows"),
        )
        .where(cycles.SucceededSec.is_not(None), *conditions)
        .group_by(*cycles["SeriesKey", "LoadDatekey"])
    )


def batches() -> Query:
    cycles = views.batch_cycles
    return (
        sa.select(cycles, _tree.TopBatchKey)
        .outerjoin_from(cycles, run_tree, _in_tree("Batch", cycles.c.PhaseBatchKey))
        .order_by(cycles.c.FirstSeenUtc.desc(), cycles.c.SeriesKey)
        .limit(limits.BATCHES)
    )


def runs_per_batch(level: str) -> Query:
    key = FACTS[level].c.PhaseBatchKey
    return sa.select(key, _count().label("Runs")).where(key.is_not(None)).group_by(key)


def guests_per_batch(level: str) -> Query:
    return (
        sa.select(_tree.TopBatchKey.label("PhaseBatchKey"), _count().label("Runs"))
        .join_from(run_tree, FACTS[level], _is_guest(FACTS[level]))
        .group_by(_tree.TopBatchKey)
    )


def runs(level: str, batch_keys: Collection[int]) -> Query:
    cycles = CYCLES[level]
    return sa.select(*cycles.c[_RUN_COLUMNS]).where(cycles.c.PhaseBatchKey.in_(batch_keys))


def guests(level: str, batch_keys: Collection[int]) -> Query:
    """Like ``runs``, for those of other batches that ran inside these."""
    cycles, path = CYCLES[level], critical_path.c
    is_on_path = (path.PhaseBatchKey == _tree.TopBatchKey) & (path.RunLevel == level)
    placed: dict[str, sa.ColumnElement[Any]] = {
        "PhaseBatchKey": _tree.TopBatchKey,
        "IsCritical": sa.cast(sa.case((path.RunKey.is_(None), 0), else_=1), Number),
    }
    return (
        sa.select(*(placed.get(name, cycles.c[name]).label(name) for name in _RUN_COLUMNS))
        .join_from(run_tree, cycles, _is_guest(cycles))
        .outerjoin(critical_path, is_on_path & (path.RunKey == cycles.c[f"{level}RunKey"]))
        .where(_tree.TopBatchKey.in_(batch_keys))
    )


def errors(level: str) -> Query:
    facts = FACTS[level].c
    return (
        sa.select(*facts["PhaseBatchKey", "SeriesKey", "FirstSeenUtc", "ErrorMessage"])
        .where(facts.ErrorMessage.is_not(None), facts.PhaseBatchKey.is_not(None))
        .order_by(facts.FirstSeenUtc.desc(), facts.SeriesKey)
        .limit(limits.ERRORS)
    )


def findings() -> Query:
    table = answers.findings
    open_first = sa.case((table.c.State == "resolved", 1), else_=0)
    return (
        sa.select(table)
        .order_by(open_first, table.c.LastDatekey.desc(), table.c.FindingKey)
        .limit(limits.FINDINGS)
    )


def causes() -> Query:
    packages, tasks = star.package_runs, star.task_runs
    return (
        sa.select(*delays.c["PhaseBatchKey", "CauseNumber", "Cause", "ExtraSec", "LateStartSec", "Summary"])
        .add_columns(sa.func.coalesce(tasks.c.SeriesKey, packages.c.SeriesKey).label("SeriesKey"))
        .outerjoin_from(delays, packages, packages.c.PackageRunKey == delays.c.PackageRunKey)
        .outerjoin(tasks, tasks.c.TaskRunKey == delays.c.TaskRunKey)
    )


def rows_per_date(table: sa.Table) -> Query:
    """Newest first."""
    date = table.c.LoadDatekey
    return sa.select(date, _count().label("Total")).group_by(date).order_by(date.desc())


def components(first_datekey: int) -> Query:
    cycles = views.component_cycles.c
    grain = cycles["SeriesKey", "LoadDatekey", "ComponentName", "ComponentPhase"]
    return (
        sa.select(*grain, _average(cycles.SucceededSec).label("AvgSec"))
        .where(cycles.SucceededSec.is_not(None), cycles.LoadDatekey >= first_datekey)
        .group_by(*grain)
    )


def tune_for_sums(session: Session) -> None:
    """PostgreSQL expects a group per row, so it would compile each query and sort all history on disk."""
    if session.connection.dialect.name == "postgresql":
        for setting in ("jit = off", "enable_sort = off", "work_mem = '32MB'"):
            session.connection.exec_driver_sql(f"SET LOCAL {setting}")


def is_analyzed(session: Session) -> bool:
    return bool(
        session.rows(sa.select(sa.literal_column("1", Number)).select_from(answers.baselines).limit(1))
    )
