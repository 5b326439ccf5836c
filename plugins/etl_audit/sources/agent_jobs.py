"""Follows an Agent job that is dropped and created again, which gives it another id."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from etl_audit.settings import plain_name
from etl_audit.sources.verdicts import LONGEST_BREAK, Logged, Verdict
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.star import package_runs


@dataclass(frozen=True)
class DroppedJob(Verdict):
    """The name for history that was read after its job had left sysjobs."""

    job_id: str
    name: str


@dataclass(frozen=True)
class RecreatedJob(Verdict):
    job_id: str
    name: str
    former_id: str  # of the first job of that name


def job_verdicts(
    session: Session, source: str, logged: list[Logged], new_name: Callable[[str], str], is_picky: bool
) -> Iterator[Verdict]:
    """Find the jobs that were dropped, and those that were created again under a new id.

    ``is_picky`` says that the source leaves out jobs with no name, so every known name needs a verdict.
    """
    jobs: dict[str, list[Logged]] = {}
    for step in logged:
        jobs.setdefault(str(step.guid), []).append(step)
    names = {str(step.guid): step.group for step in logged if step.group}
    for job_id, steps in jobs.items():
        if job_id not in names and new_name(job_id) == job_id:
            heir = _heir(session, source, steps, [each for each in jobs.values() if each[0].group])
            if heir:
                names[job_id] = heir
        if job_id in names and (is_picky or not all(step.group for step in steps)):
            yield DroppedJob(steps[0].since, job_id, names[job_id])

    first_ids: dict[str, str] = {}
    seen: dict[tuple[str, str], datetime] = {}
    for step in logged:
        job_id = str(step.guid)
        name = plain_name(new_name(step.group or names.get(job_id, job_id)))
        if first_ids.setdefault(name, job_id) != job_id:
            seen.setdefault((job_id, name), step.since)
    for (job_id, name), since in seen.items():
        yield RecreatedJob(since, job_id, name, first_ids[name])


def _heir(session: Session, source: str, steps: list[Logged], named: list[list[Logged]]) -> str | None:
    """A name for a job that has none: that of the only job that has all its steps and began after it stopped."""
    own = {plain_name(step.name) for step in steps}
    alike = [
        job[0]
        for job in named
        if job[0].since > steps[0].since and own <= {plain_name(step.name) for step in job}
    ]
    if not alike:
        return None
    runs = package_runs.c
    its_runs = (
        runs.Source == source,
        runs.PackageKey.in_({step.key for step in steps}),
        runs.sourceid == steps[0].guid,
    )
    stopped = session.value(sa.select(sa.func.max(runs.FirstSeenUtc)).where(*its_runs))
    heirs = {job.group for job in alike if stopped < job.since < stopped + LONGEST_BREAK}
    return heirs.pop() if len(heirs) == 1 else None
