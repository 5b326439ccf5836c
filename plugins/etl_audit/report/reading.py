"""What the report asks of the warehouse. Each query is a plain sum or selection."""

from typing import Any

import sqlalchemy as sa

from etl_audit.analyze.runs import Condition, Level
from etl_audit.analyze.stats.groups import series_groups
from etl_audit.report import limits, views
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import answers, star
from etl_audit.warehouse.tables.base import Count, Key, Name, Number, Real
from etl_audit.warehouse.tables.delays import delays
from etl_audit.warehouse.tables.links import run_tree

Query = sa.Select[Any]

FACTS = {"Batch": star.batches, "Package": star.package_runs, "Task": star.task_runs}
CYCLES = {"Package": views.package_cycles, "Task": views.task_cycles}
_tree = run_tree.c
_either = sa.func.coalesce


def _count(column: Any = None) -> sa.Cast[int]:
    return sa.cast(sa.func.count(column), Count)


def _average(column: Any) -> sa.Function[float]:
    return sa.func.avg(column, type_=Real)


def _or_null(table: sa.Table, name: str, kind: sa.types.TypeEngine[Any]) -> sa.Label[Any]:
    return (sa.func.min(table.c[name]) if name in table.c else sa.cast(sa.null(), kind)).label(name)


def _in_tree(level: str, key: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    return (_tree.RunLevel == level) & (_tree.RunKey == key)


def months(session: Session) -> list[Query]:
    """aud.StepMonths sorts every run, so it is asked for a group of series at a time."""
    c = views.step_months.c
    return [
        sa.select(views.step_months).where(c.RunLevel == level.value, *group.conditions(c.SeriesKey))
        for level in Level
        for group in series_groups(session, level)
    ]


def untimed_days(level: str) -> Query:
    """The runs that aud.StepMonths leaves out, per series, load date and status."""
    facts = FACTS[level]
    grain = facts.c["SeriesKey", "LoadDatekey", "Status"]
    names = ("Source", "ETLPhase", "SourceSystem", "TaskName", "Item")
    return (
        sa.select(*grain, _count().label("Runs"), _or_null(facts, "PackageKey", Key))
        .add_columns(sa.func.max(facts.c.DurationSec).label("LongestSec"))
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
    """Per series of packages or tasks and load date, the averages of the succeeded runs."""
    cycles = CYCLES[level].c
    return (
        sa.select(
            *cycles["SeriesKey", "LoadDatekey"],
            _count().label("Runs"),
            _average(cycles.SucceededSec).label("AvgSec"),
            _average(cycles.BaselineSec).label("BaselineSec"),
            _average(sa.cast(cycles.RowsMoved, Real)).label("AvgRows"),
            _average(cycles.BaselineRows).label("BaselineRows"),
        )
        .where(cycles.SucceededSec.is_not(None), *conditions)
        .group_by(*cycles["SeriesKey", "LoadDatekey"])
    )


def runs_per_batch(level: Level) -> Query:
    """Per outermost batch."""
    top = level.fields["top_key"]
    return level.select(top.label("PhaseBatchKey"), _count().label("Runs")).group_by(top)


def _placed(level: Level, *more: sa.ColumnElement[Any]) -> Query:
    """Runs with their places in the tree. The parent of a task is its package run."""
    names = {"key": "RunKey", "parent_key": "ParentKey", "same_as": "SameAsKey", "top_key": "TopBatchKey"}
    return level.select(
        *(level.fields[field].label(name) for field, name in names.items()),
        *level.c["PhaseBatchKey", "SeriesKey", "FirstSeenUtc"],
        *more,
    )


def runs(level: Level, condition: Condition) -> Query:
    fields, usual = level.fields, answers.baselines.c
    query = _placed(
        level,
        level.c.Source,
        fields["status"].label("Status"),
        fields["seconds"].label("DurationSec"),
        # A task's own: the fields have those of its package where it logs none.
        (fields["own_rows"] if level is Level.TASK else _either(fields["rows"], fields["rows_read"])).label(
            "RowsMoved"
        ),
        usual.BaselineSec,
        _either(usual.BaselineRows, usual.BaselineRowsRead).label("BaselineRows"),
    )
    has_baseline = (usual.RunLevel == level.value) & (usual.RunKey == fields["key"])
    return query.outerjoin(answers.baselines, has_baseline).where(condition)


def errors(level: Level) -> Query:
    """Each series' newest come first, so that a job that fails all day hides no other's."""
    c = level.c
    turn = sa.func.row_number(type_=Count).over(partition_by=c.SeriesKey, order_by=c.FirstSeenUtc.desc())
    found = _placed(level, *c["LoadDatekey", "StartTime", "ErrorMessage"], turn.label("Turn"))
    rows = found.where(c.ErrorMessage.is_not(None)).subquery()
    return (
        sa.select(rows).order_by(rows.c.Turn, rows.c.FirstSeenUtc.desc(), rows.c.RunKey).limit(limits.ERRORS)
    )


def findings() -> Query:
    table, acks = answers.findings, answers.acknowledgements
    open_first = sa.case((table.c.State == "resolved", 1), else_=0)
    return (
        sa.select(table, *acks.c["UntilDate", "Note"])
        .outerjoin_from(table, acks, acks.c.FindingKey == table.c.FindingKey)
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
