"""Stores which tasks are containers and callers, for the views and the findings."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.runs import Level, by_key, children_of, grouped, runs_with, tasks_of
from etl_audit.analyze.stats.grid import Ints, numbered
from etl_audit.analyze.stats.history import History
from etl_audit.analyze.stats.nights import EARLIER_NIGHTS, Nights
from etl_audit.analyze.tree.design import read_design
from etl_audit.analyze.tree.members import members
from etl_audit.analyze.tree.nodes import Earlier, Grower
from etl_audit.warehouse.session import Session, arrow_schema
from etl_audit.warehouse.tables.answers import task_roles

_SETTLED_RUNS = 14


class Samples(NamedTuple):
    """An entry per series of tasks: the run to judge it by, and its runs of late, counted up to a fortnight's."""

    series: Ints
    key: Ints
    runs: Ints


def samples_of(tasks: History) -> Samples:
    """Each series' latest full and clean run, or else its latest."""
    # A loop that had nothing to do shows nothing of what it holds.
    is_full = ~(tasks.seconds < tasks.baseline_seconds / 2)
    series, rank = numbered(tasks.series), tasks.started + (tasks.clean & is_full) * 2**40
    best = np.full(series.max(initial=0) + 1, rank.min(initial=0))
    np.maximum.at(best, series, rank)
    chosen = np.flatnonzero(rank == best[series])
    runs = np.bincount(series)[series[chosen]].clip(max=_SETTLED_RUNS)
    return Samples(tasks.series[chosen], tasks.key[chosen], runs)


def store_roles(session: Session, nights: Nights, samples: Samples, is_all_history: bool) -> None:
    """Roles seldom change, so they are judged again only while a task is young, with new package files, and weekly.

    A task that has not run of late keeps its role.
    """
    counts = sorted(set(zip(samples.series.tolist(), samples.runs.tolist(), strict=True)))
    week = int(nights.day.max(initial=0)) // 7
    digest = zlib.crc32(repr((counts, week, read_design(session))).encode())
    stored = {row.SeriesKey: row._asdict() for row in session.rows(sa.select(task_roles))}
    if is_all_history or {row["InputDigest"] for row in stored.values()} != {digest}:
        judged = {row["SeriesKey"]: row for row in _roles(session, nights, samples.key)}
        rows = [
            row | {"InputDigest": digest} for row in (judged if is_all_history else stored | judged).values()
        ]
        session.delete(task_roles)
        session.write(task_roles, pa.Table.from_pylist(rows, arrow_schema(task_roles.c)))


def _roles(session: Session, nights: Nights, keys: Ints) -> Iterator[dict[str, Any]]:
    latest = {run.series: run for run in runs_with(session, Level.TASK, "key", keys)}
    owners = by_key(session, Level.PACKAGE, (run.parent_key for run in latest.values()))
    own_tasks = tasks_of(session, owners.values())
    inside = grouped([*own_tasks, *children_of(session, owners)], "parent_key")
    # The last days tell what lies in a task each night from what ran beside it once. One batch a day will do.
    is_recent = nights.clean & nights.is_top & (nights.day > nights.day.max(initial=0) - EARLIER_NIGHTS)
    earlier = Earlier(session, list({(run.series, run.day): run for run in nights.runs(is_recent)}.values()))
    for key, run in owners.items():
        owner = Grower(inside[key], earlier, {}, {}).node([run])
        members(owner, read_design(session))
        roles = {outer: "container" for node in owner.inside for outer in node.around}
        roles |= {outer: "caller" for node in owner.inside if not node.run.is_task for outer in node.around}
        for node in (node for node in owner.inside if latest.get(node.run.series) in node.runs):
            innermost = max(node.around, key=lambda outer: len(outer.around), default=None)
            yield {
                "SeriesKey": node.run.series,
                "TaskRole": roles.get(node, "work"),
                "ContainerSeriesKey": innermost and innermost.run.series,
            }
