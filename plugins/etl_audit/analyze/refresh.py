"""Brings ``aud.Baselines`` up to date from a day on, a group of series at a time, writing only dates that differ."""

from dataclasses import fields
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.runs import Level
from etl_audit.analyze.stats.detect import long_enough
from etl_audit.analyze.stats.grid import LAST_DAY, datekey_of
from etl_audit.analyze.stats.groups import ALL_SERIES, SeriesGroup, series_groups
from etl_audit.analyze.stats.history import History, in_reach, read_history
from etl_audit.analyze.stats.turns import Role
from etl_audit.analyze.stats.volume import with_odd_rows
from etl_audit.analyze.tree.roles import Samples, samples_of
from etl_audit.db.workspace import Workspace
from etl_audit.warehouse.session import Session, in_chunks
from etl_audit.warehouse.tables.answers import baselines
from etl_audit.warehouse.tables.loading import derivations


class Refreshed(NamedTuple):
    """``changed_days`` were written again. The rest was noted of the tasks while they were in memory."""

    changed_days: set[int]
    notable_tasks: set[int]
    samples: Samples


def refresh_baselines(session: Session, batches: History, first_day: int) -> Refreshed:
    days, notable, samples = (first_day, LAST_DAY), set[int](), []
    with Workspace() as work, work.joins_as_written():
        work.put("settings", session.read(sa.select(*derivations.c["Source", "Digest"])))
        work.set(first_day=first_day, restart=Role.RESTART.value, total=Role.TOTAL.value)
        changed = _store(session, work, Level.BATCH, ALL_SERIES, batches, first_day)
        for level in (Level.PACKAGE, Level.TASK):
            for group in series_groups(session, level, *in_reach(level, days)):
                history = read_history(session, level, *group.conditions(level.c.SeriesKey), days=days)
                changed |= _store(session, work, level, group, history, first_day)
                if level is Level.TASK:
                    notable.update(long_enough(history).tolist(), with_odd_rows(history, first_day).tolist())
                    samples.append(samples_of(history))
                del history
    return Refreshed(changed, notable, Samples(*map(np.concatenate, zip(*samples, strict=True))))


def _store(
    session: Session, work: Workspace, level: Level, group: SeriesGroup, history: History, first_day: int
) -> set[int]:
    """Returns the days that were written again. After a nightly load, that is one."""
    c = baselines.c
    own = (c.RunLevel == level.value, c.LoadDatekey >= datekey_of(first_day), *group.conditions(c.SeriesKey))
    total = sa.cast(sa.func.sum(c.RowDigest), sa.BigInteger).label("total")
    work.put("stored", session.read(sa.select(c.LoadDatekey, total).where(*own).group_by(c.LoadDatekey)))
    work.put("history", pa.table({each.name: getattr(history, each.name) for each in fields(History)}))
    changed = dict(work.run("analyze/baselines", level=level.value).fetchall())
    for dates in in_chunks(changed):
        session.delete(baselines, *own, c.LoadDatekey.in_(dates))
    new = "sorted_baseline" if session.connection.dialect.name == "postgresql" else "new_baseline"
    for rows in work.stream(new, c.keys()) if changed else ():
        session.write(baselines, rows)
    work.db.unregister("history")
    return set(changed.values())
