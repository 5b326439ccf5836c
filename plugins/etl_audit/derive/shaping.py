"""Turns the feeds in a workspace into runs, and the runs into batches."""

from datetime import datetime, timedelta

import pyarrow as pa

from etl_audit.clock import FURTHEST_AHEAD
from etl_audit.db.workspace import Workspace
from etl_audit.derive.renames import Renamed, renames
from etl_audit.derive.rules import rules_of, show_rules
from etl_audit.derive.sites import Guest, Namesake, SideSite, Sites
from etl_audit.settings import plain_name
from etl_audit.sources.base import Source, Window
from etl_audit.sources.verdicts import Verdict, logged_packages, show_verdicts
from etl_audit.warehouse.session import Session

_MARGIN = timedelta(days=3)  # covers any offset from UTC, and a deadline on the next day
_NO_TIME = datetime(2000, 1, 1)
_SPAN = pa.schema({"from_time": pa.timestamp("us"), "until_time": pa.timestamp("us")})
_VERDICTS = {"renamed_package": Renamed, "package_elsewhere": Namesake, "side_site": SideSite, "guest": Guest}


def draw_verdicts(session: Session, source: Source) -> frozenset[Verdict]:
    logged = logged_packages(session, source.name)
    own = source.verdicts(session, logged)
    return frozenset((*renames(session, source, logged), *Sites(source, logged).verdicts(), *own))


def time_span(workspace: Workspace, source: Source, present: datetime) -> tuple[datetime, datetime]:
    """Two times between which all times in the feeds lie, but for placeholders and those of a wrong clock."""
    is_real = f"BETWEEN '1980-01-01' AND '{present + _MARGIN}'"
    found: list[datetime] = []
    for feed in source.feeds:
        names = (f'"{name}"' for name, kind in feed.all_columns.items() if kind == "TIMESTAMP")
        times = (f"CASE WHEN {name} {is_real} THEN {name} END" for name in names)
        ends = ", ".join(f"min({time}), max({time})" for time in times)
        found += filter(None, workspace.db.execute(f"SELECT {ends} FROM {feed.name}").fetchall()[0])
    return (min(found) - _MARGIN, max(found) + _MARGIN) if found else (_NO_TIME, _NO_TIME)


def define_shape(workspace: Workspace, source: Source, window: Window) -> frozenset[str]:
    """Make the empty tables and the macros for the kind's ``shape``. Returns the tables that there are by then."""
    workspace.run(
        "derive/shape",
        old_names=list(map(plain_name, source.renamed)),
        new_names=list(source.renamed.values()),
        source=source.name,
        abandon_after=source.abandon_after,
        day_starts=source.day_starts,
        error_text=source.error_text,
        rebuild_from=window.rebuild_from,
        present=window.present,
        horizon=window.present + FURTHEST_AHEAD,
    )
    spans = [{"from_time": start, "until_time": end} for start, end in window.unread.spans]
    workspace.put("unread", pa.Table.from_pylist(spans, _SPAN))
    source.define_clock(workspace, window)
    workspace.run("derive/clock")
    return workspace.tables()


def settle_runs(workspace: Workspace, window: Window) -> frozenset[str]:
    """Fill the table ``run`` from the common shape. Returns the tables that there were before."""
    tables = workspace.tables()
    workspace.run("derive/stray_times")
    for table, sort in _VERDICTS.items():
        show_verdicts(workspace, table, sort, window.verdicts)
    workspace.run("derive/runs")
    return tables


def form_batches(workspace: Workspace, source: Source, window: Window) -> None:
    """Fill the tables ``batch`` and ``member``."""
    rules = rules_of(source)
    show_rules(workspace, source, rules)
    origin = "own" if source.has_own_batches else "configured" if rules else "top_level"
    if origin == "configured":
        workspace.run("derive/candidates")
        workspace.run("derive/stops")
    workspace.run(f"derive/batches_{origin}")
    workspace.run("derive/batches")
    if any(start <= window.last and end > window.first for start, end in window.unread.spans):
        workspace.run("derive/unread")
