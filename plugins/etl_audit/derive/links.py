"""Links each Agent step to the package run that it started, from the facts of all sources."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.warehouse.history import source_kinds
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.links import run_links
from etl_audit.warehouse.tables.star import package_runs, packages

# The kinds of source that log the run of an SSIS package, the most detailed first.
_PACKAGE_KINDS = ("ssisdb", "sysssislog", "run_log")
# How far the clocks of two servers may differ.
_SKEW = timedelta(seconds=60)

_runs = package_runs.c


def refresh_links(session: Session, workspace: Workspace, changed_from: datetime) -> None:
    """Redo the links that facts from this time (UTC) on can have changed. Needs the dimensions up to date."""
    kinds = source_kinds(session)
    agents = [name for name, kind in kinds.items() if kind == "agent"]
    if not agents:
        return
    # The steps that a changed run can fall in; those that compete with them for a run; and theirs in turn,
    # which are only read.
    link_from = _first_step(session, agents, _first_step(session, agents, changed_from))
    read_from = _first_step(session, agents, link_from)
    session.delete(run_links, run_links.c.FirstSeenUtc >= link_from)

    logs = {name: kind for name, kind in kinds.items() if kind in _PACKAGE_KINDS}
    steps = sa.select(*_runs["PackageRunKey", "Source", "FirstSeenUtc", "EndTimeUtc", "Calls"]).where(
        _runs.Source.in_(agents), _runs.FirstSeenUtc >= read_from, _runs.Calls.is_not(None)
    )
    if not logs or not (calling := session.read(steps)).num_rows:
        return
    workspace.put("agent_step", calling)
    _show_runs(session, workspace, logs, read_from - _SKEW)
    session.write(run_links, workspace.run("derive/links", link_from=link_from, skew=_SKEW).to_arrow_table())


def _first_step(session: Session, agents: Collection[str], moment: datetime) -> datetime:
    """The start of the oldest step that could claim a run which a step from this moment on could claim."""
    moment -= 3 * _SKEW
    start = session.value(
        # Not min() on the column itself, which tempts a planner to walk all history in that order.
        sa.select(sa.func.min(sa.func.coalesce(_runs.FirstSeenUtc, _runs.OpenUntilUtc))).where(
            _runs.Source.in_(agents), _runs.OpenUntilUtc >= moment, _runs.Calls.is_not(None)
        )
    )
    return min(moment, start or moment)


def _show_runs(session: Session, workspace: Workspace, kinds: Mapping[str, str], since: datetime) -> None:
    columns = _runs["PackageRunKey", "Source", "PackageKey", "PackageName", "executionid", "FirstSeenUtc"]
    top_level = (_runs.Source.in_(kinds), _runs.FirstSeenUtc >= since, _runs.ParentRunKey.is_(None))
    workspace.put("top_level_run", session.read(sa.select(*columns).where(*top_level)))
    workspace.put("package_name", session.read(sa.select(*packages.c["PackageKey", "Folder", "Project"])))
    sources = [
        {"Source": name, "kind_rank": _PACKAGE_KINDS.index(kind), "is_catalog": kind == "ssisdb"}
        for name, kind in kinds.items()
    ]
    workspace.put("package_source", pa.Table.from_pylist(sources))
