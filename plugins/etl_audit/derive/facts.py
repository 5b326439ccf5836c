"""Turns a workspace's runs and batches into rows of the fact tables, in place of those that are out of date."""

from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.derive.dimensions import extend_dates
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import counters, names
from etl_audit.warehouse.tables.star import RUN_FACTS, batches, component_times, package_runs, task_runs

ERROR_SLICE_BYTES = 2**25
# Each table, and the workspace table that holds its new rows.
_FACTS = {
    batches: "batch_fact",
    package_runs: "package_fact",
    task_runs: "task_fact",
    component_times: "component_fact",
}


def _outdated(table: sa.Table, source: str, start: datetime) -> sa.ColumnElement[bool]:
    return sa.and_(table.c.Source == source, table.c.FirstSeenUtc >= start)


def replace_facts(session: Session, workspace: Workspace, source: str, start: datetime) -> None:
    """Delete the facts from ``start`` on, and store the workspace's."""
    # The numbering goes on from what stays: the stored counts less the rows that go.
    going = (
        sa.select(table.c.SeriesKey).where(_outdated(table, source, start), table.c.BatchId.is_not(None))
        for table in RUN_FACTS
    )
    series = sa.union_all(*going).subquery()
    counts = sa.select(series.c.SeriesKey, sa.func.count().label("Succeeded")).group_by(series.c.SeriesKey)
    workspace.put("outdated_count", session.read(counts))
    workspace.put("stored_count", session.read(sa.select(counters).where(counters.c.Source == source)))
    workspace.run("derive/facts", slice=0)

    for table in reversed(_FACTS):
        session.delete(table, _outdated(table, source, start))
    has_tasks = workspace.value("SELECT count(*) FROM numbered_task")
    with workspace.joins_as_written():
        _write(session, workspace, batches)
        for _ in _error_slices(workspace):
            _write(session, workspace, package_runs)
            if has_tasks:  # the view takes long to plan
                _write(session, workspace, task_runs)
        _write(session, workspace, component_times)
    session.delete(counters, counters.c.Source == source)
    session.write(counters, workspace.get("new_count"))
    extend_dates(session, workspace.run("derive/date_range").fetchall()[0], workspace)


def _write(session: Session, workspace: Workspace, table: sa.Table) -> None:
    for rows in workspace.stream(_FACTS[table], table.c.keys()):
        session.write(table, rows)


def _error_slices(workspace: Workspace) -> Iterator[None]:
    """At each turn, the views of runs and tasks show those whose errors are in the next slice."""
    if not workspace.value("SELECT count(*) FROM wanted_error"):
        yield
        return
    workspace.run("derive/error_message")
    folder = str(workspace.folder / "errors")
    slices = workspace.run("derive/errors", error_folder=folder, slice_bytes=ERROR_SLICE_BYTES).fetchall()
    for (number,) in slices:
        workspace.run("derive/error_slice", slice=number)
        yield


def replace_names(session: Session, workspace: Workspace, source: str, start: datetime) -> bool:
    """Store the package and task names that the new facts bring. Returns whether any have changed."""
    workspace.put("stored_name", session.read(sa.select(names).where(names.c.Source == source)))
    have_changed: bool = workspace.run("derive/names").fetchall()[0][0]
    if have_changed:
        session.delete(names, _outdated(names, source, start))
        session.write(names, workspace.get("new_name"))
    return have_changed
