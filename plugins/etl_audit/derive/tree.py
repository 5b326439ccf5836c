"""Works out what ran inside what, from the facts of all sources. docs/run-tree.md gives the rules."""

from dataclasses import asdict
from datetime import datetime, timedelta

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.derive.open_work import oldest_open
from etl_audit.sources.registry import source_class
from etl_audit.warehouse.history import source_kinds
from etl_audit.warehouse.session import Session, arrow_schema, in_chunks
from etl_audit.warehouse.tables.links import run_links, run_tree
from etl_audit.warehouse.tables.loading import fact_changes
from etl_audit.warehouse.tables.star import batches, package_runs, packages, task_runs

# A link by timing must have held on the days before, too.
_LOOK_BACK = timedelta(days=7, hours=12)
# Runs this near to each other can be twins, or compete for a step.
_NEAR = timedelta(minutes=5)
# A long history goes slice by slice, to bound memory. A run that lasts longer than the overlap can lose children.
_SLICE, _OVERLAP = timedelta(days=180), timedelta(days=7)
# Work keeps its usual folder through so long a pause.
_FOLDER_LOOK_BACK = timedelta(days=3)
_SHORTEST_WAIT_SEC = 60

_runs = package_runs.c


def refresh_tree(session: Session, workspace: Workspace, changed_from: datetime) -> None:
    """Redo what facts from this time (UTC) on can have changed, and note it for ``analyze``.

    Needs the dimensions up to date.
    """
    kinds = source_kinds(session)
    links = {name: source_class(kind).links for name, kind in kinds.items()}
    # A changed run can fall in an earlier one, and that competes with others for its own parent.
    start = _open_since(session, kinds, _open_since(session, kinds, changed_from))
    session.insert(fact_changes, FromUtc=start)
    for table in (run_links, run_tree):
        session.delete(table, table.c.FirstSeenUtc >= start)
    has_several_kinds = len(set(kinds.values())) > 1
    if not has_several_kinds and not any(each.omits_parents for each in links.values()):
        return
    described = [{"Source": name, "kind": kinds[name], **asdict(links[name])} for name in kinds]
    workspace.put("source_kind", pa.Table.from_pylist(described))
    workspace.put("package_folder", session.read(sa.select(*packages.c["PackageKey", "Folder", "Project"])))
    seen = sa.select(sa.func.min(_runs.FirstSeenUtc)).where(_runs.Source.in_(kinds))
    while first := session.value(seen.where(_runs.FirstSeenUtc >= start)):
        until = first + _SLICE
        since = _open_since(session, kinds, first) - _LOOK_BACK - _FOLDER_LOOK_BACK
        _show_runs(session, workspace, kinds, since, until + _OVERLAP)
        if _link(session, workspace, since, has_several_kinds):
            workspace.set(tree_from=start, tree_until=until)
            session.write(run_links, workspace.get("link_fact"))
            session.write(run_tree, workspace.get("tree_fact"))
        start = until


def _open_since(session: Session, sources: dict[str, str], moment: datetime) -> datetime:
    """The start of the oldest run or batch that was open at about this time."""
    moment -= _NEAR
    return min([moment, *oldest_open(session, sources, moment)])


def _show_runs(
    session: Session, workspace: Workspace, sources: dict[str, str], since: datetime, until: datetime
) -> None:
    shared = "Source PhaseBatchKey LoadDatekey Status FirstSeenUtc EndTime EndTimeUtc DurationSec"

    def read(table: sa.Table, names: str) -> pa.Table:
        query = sa.select(*(table.c[name] for name in f"{shared} {names}".split()))
        return session.read(
            query.where(table.c.Source.in_(sources), table.c.FirstSeenUtc.between(since, until))
        )

    workspace.put("batch", read(batches, ""))
    keys = "PackageRunKey ParentRunKey SeriesKey PackageKey"
    workspace.put(
        "package_run",
        read(package_runs, f"{keys} PackageName Item executionid Calls RowsWritten RowsRead"),
    )


def _link(session: Session, workspace: Workspace, since: datetime, has_several_kinds: bool) -> bool:
    """Returns whether there can be anything to store."""
    workspace.run("tree/runs")
    if has_several_kinds:
        workspace.run("tree/steps")
    masters = [key for (key,) in workspace.run("tree/enclosed").fetchall()]
    if not masters and not has_several_kinds:
        return False
    workspace.put("waiting_task", _waiting_tasks(session, masters, since))
    workspace.run("tree/twins")
    workspace.run("tree/callers", look_back=_LOOK_BACK)
    workspace.run("tree/places", folder_look_back=_FOLDER_LOOK_BACK)
    return True


def _waiting_tasks(session: Session, package_keys: list[int], since: datetime) -> pa.Table:
    tasks = task_runs.c
    query = sa.select(*tasks["PackageRunKey", "TaskName", "Iterations", "FirstSeenUtc", "EndTimeUtc"]).where(
        tasks.FirstSeenUtc >= since, tasks.DurationSec >= _SHORTEST_WAIT_SEC, tasks.RowsWritten.is_(None)
    )
    found = [session.read(query.where(tasks.PackageRunKey.in_(keys))) for keys in in_chunks(package_keys)]
    return pa.concat_tables([arrow_schema(query.selected_columns).empty_table(), *found])
