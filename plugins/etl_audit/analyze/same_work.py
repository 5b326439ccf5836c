"""Work that two sources both describe, such as an Agent step and the package run that it started."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

from etl_audit.analyze.grid import datekey_of, days_of
from etl_audit.analyze.history import in_chunks, rows_with
from etl_audit.settings import plain_name
from etl_audit.warehouse.history import source_kinds
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import star
from etl_audit.warehouse.tables.links import run_links

_steps, _packages = star.package_runs.alias("steps"), star.package_runs.alias("packages")
# Two logs of the same work start and end this near to each other: a share of its time, up to a minute.
_NEAR_SHARE, _NEAR_SEC = 0.02, 60


class Link(NamedTuple):
    """``step_run`` of ``job_batch`` started ``package_run`` of ``batch``."""

    step_run: int
    job_batch: int | None
    package_run: int
    batch: int | None


def _linked() -> sa.Join:
    return run_links.join(_steps, _steps.c.PackageRunKey == run_links.c.StepRunKey).join(
        _packages, _packages.c.PackageRunKey == run_links.c.PackageRunKey
    )


def links(session: Session, batch_keys: Iterable[int | None]) -> set[Link]:
    """The links of the given batches, on either side. A step that runs a script can have many."""
    keys = set(batch_keys)
    found = named_links(session, keys)
    named = {link.step_run for link in found}
    steps = {
        batch.PhaseBatchKey: step
        for step, batch in _coinciding(session, star.package_runs, keys)
        if step.PackageRunKey not in named
    }
    runs = star.package_runs.c
    for run in rows_with(session, runs.PhaseBatchKey, steps, runs.ParentRunKey.is_(None)):
        step = steps[run.PhaseBatchKey]
        found.add(Link(step.PackageRunKey, step.PhaseBatchKey, run.PackageRunKey, run.PhaseBatchKey))
    return found


def named_links(session: Session, batch_keys: Iterable[int | None]) -> set[Link]:
    """Only those of ``aud.RunLinks``: the step's command names its one package."""
    query = sa.select(
        _steps.c.PackageRunKey.label("step_run"),
        _steps.c.PhaseBatchKey.label("job_batch"),
        _packages.c.PackageRunKey.label("package_run"),
        _packages.c.PhaseBatchKey.label("batch"),
    ).select_from(_linked())
    return {
        Link(*link)
        for keys in in_chunks(batch_keys)
        for side in (_steps, _packages)
        for link in session.rows(query.where(side.c.PhaseBatchKey.in_(keys)))
    }


def _coinciding(session: Session, table: sa.Table, keys: set[int | None]) -> Iterator[tuple[Any, Any]]:
    """An Agent step or a batch, and a batch in another kind of log that started and ended with it."""
    kinds = source_kinds(session)
    sources = [name for name, kind in kinds.items() if kind == "agent" or table is star.batches]
    if not sources or len(set(kinds.values())) < 2:
        return
    dates = _dates_around(session, keys)
    by_minute = defaultdict(list)
    for batch in rows_with(
        session, star.batches.c.LoadDatekey, dates, star.batches.c.DurationSec >= _NEAR_SEC
    ):
        by_minute[_minute(batch)].append(batch)
    for run in rows_with(
        session, table.c.LoadDatekey, dates, table.c.Source.in_(sources), table.c.DurationSec >= _NEAR_SEC
    ):
        for batch in (batch for shift in (-1, 0, 1) for batch in by_minute[_minute(run) + shift]):
            is_asked = run.PhaseBatchKey in keys or batch.PhaseBatchKey in keys
            if is_asked and coincide(run, batch) and kinds.get(batch.Source) != kinds[run.Source]:
                yield run, batch


def _logged_twice(session: Session, keys: set[int | None]) -> Iterator[tuple[Any, Any]]:
    """A package run of these batches, and the same run in another kind of log."""
    kinds = source_kinds(session)
    if len(set(kinds.values())) < 2:
        return
    names = dict(session.rows(sa.select(*star.packages.c["PackageKey", "PackageName"])))
    uses = Counter(map(plain_name, names.values()))
    namesakes = [key for key, name in names.items() if uses[plain_name(name)] > 1]
    runs, by_minute = star.package_runs.c, defaultdict(list)
    is_near = runs.LoadDatekey.in_(_dates_around(session, keys)) & (runs.DurationSec > 0)
    found = rows_with(session, runs.PackageKey, namesakes, is_near)
    for run in found:
        by_minute[plain_name(run.PackageName), _minute(run)].append(run)
    for run in (run for run in found if run.PhaseBatchKey in keys):
        for shift in (-1, 0, 1):
            for other in by_minute[plain_name(run.PackageName), _minute(run) + shift]:
                if kinds.get(run.Source) != kinds.get(other.Source) and coincide(run, other):
                    yield run, other


def _dates_around(session: Session, batch_keys: set[int | None]) -> set[int]:
    batches = rows_with(session, star.batches.c.PhaseBatchKey, batch_keys)
    days = days_of([batch.LoadDatekey for batch in batches])
    return {datekey_of(day + shift) for day in set(days.tolist()) for shift in (-1, 0, 1)}


def coincide(run: Any, other: Any) -> bool:
    """Whether two fact rows that have an end start and end together."""
    apart = max(abs(run.FirstSeenUtc - other.FirstSeenUtc), abs(run.EndTimeUtc - other.EndTimeUtc))
    return bool(apart.total_seconds() <= min(2 + run.DurationSec * _NEAR_SHARE, _NEAR_SEC))


def _minute(run: Any) -> int:
    start = run.FirstSeenUtc
    return int((start.toordinal() * 24 + start.hour) * 60 + start.minute)


def twin_batches(session: Session, batch_keys: Iterable[int | None]) -> dict[int | None, set[int | None]]:
    """By batch, the batches of other sources that describe some of the same work."""
    keys = set(batch_keys)
    pairs = {(link.job_batch, link.batch) for link in links(session, keys)}
    for one, other in (*_coinciding(session, star.batches, keys), *_logged_twice(session, keys)):
        pairs.add((one.PhaseBatchKey, other.PhaseBatchKey))
    twins = defaultdict(set)
    for one, other in pairs:
        twins[one].add(other)
        twins[other].add(one)
    return twins


def series_started_by(session: Session) -> dict[int, set[int]]:
    """By the series of a job, the series of the batches that it starts."""
    started: dict[int, set[int]] = defaultdict(set)
    jobs, batches = star.batches.alias("jobs"), star.batches.alias("batches")
    both = _linked().join(jobs, jobs.c.PhaseBatchKey == _steps.c.PhaseBatchKey)
    both = both.join(batches, batches.c.PhaseBatchKey == _packages.c.PhaseBatchKey)
    pairs = sa.select(jobs.c.SeriesKey.label("job"), batches.c.SeriesKey.label("batch")).select_from(both)
    for pair in session.rows(pairs.distinct()):
        started[pair.job].add(pair.batch)
    return started
