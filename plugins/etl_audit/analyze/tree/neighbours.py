"""Other work that overlapped a slow stretch, and does not on normal nights. See include/sql/analyze/neighbours.sql."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import pyarrow as pa

from etl_audit.analyze.runs import Level, Run, by_key, last_reads
from etl_audit.analyze.stats.causes import MIN_EXTRA_SEC, SLOW_RATIO, Neighbour
from etl_audit.analyze.stats.grid import DAY_SEC
from etl_audit.analyze.tree.nodes import to_moment, to_seconds
from etl_audit.db.workspace import Workspace
from etl_audit.warehouse.session import Query, Session

T = TypeVar("T")
# Three weeks of normal nights before the stretches, and the children of what ran in them.
_BEFORE_SEC, _AFTER_SEC = 23 * DAY_SEC, 2 * DAY_SEC


class Stretch(NamedTuple):
    """Some or all of a run, in seconds since 1970."""

    run: Run
    start: float
    finish: float
    lost_sec: float


def neighbours(session: Session, wanted: Mapping[T, Stretch]) -> dict[T, Neighbour]:
    """For those that have one. Work in the same tree, or the same job, is no neighbour."""
    if not wanted:
        return {}
    labels, (runs, starts, ends, lost) = list(wanted), zip(*wanted.values(), strict=True)
    stretches = {"number": range(len(runs)), "start": starts, "finish": ends, "lost_sec": lost}
    stretches |= {name: [getattr(run, name) for run in runs] for name in ("package_run_key", "top_key")}
    now = max(map(to_seconds, last_reads(session).values()), default=0)
    with Workspace(threads=1) as work, work.joins_as_written():
        work.put("stretch", pa.table(stretches))
        work.put("logged", session.read(_package_runs(min(starts) - _BEFORE_SEC, max(ends) + _AFTER_SEC)))
        found = work.run(
            "analyze/neighbours", now=now, slow_ratio=SLOW_RATIO, slow_sec=MIN_EXTRA_SEC
        ).fetchall()
    packages = by_key(session, Level.PACKAGE, (key for *_, key in found))
    jobs = by_key(session, Level.BATCH, (package.top_key for package in packages.values()))
    return {
        labels[number]: _named(packages[key], jobs.get(packages[key].top_key or 0), was_slow, runs[number])
        for number, was_slow, key in found
    }


def _package_runs(first: float, last: float) -> Query:
    level, tops = Level.PACKAGE, Level.BATCH.table.alias("tops")
    fields = ("key", "series", "parent_key", "same_as", "top_key", "first_seen", "end_utc", "status")
    query = level.select(*fields, tops.c.SeriesKey.label("job"))
    query = query.outerjoin(tops, tops.c.PhaseBatchKey == level.fields["top_key"])
    return query.where(level.c.FirstSeenUtc.between(to_moment(first), to_moment(last)))


def _named(package: Run, job: Run | None, was_slow: bool, own: Run) -> Neighbour:
    name = package.name
    if job:
        name = job.phase if job.system == job.source and job.phase != own.phase else job.title
    if not was_slow:
        return Neighbour(name, f"{name} ran at the same time, which it does not on normal nights")
    called = name if package.name == name else f"{package.name} in {name}"
    return Neighbour(name, f"{called} was slow at the same time")
