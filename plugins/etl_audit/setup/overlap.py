"""What one log holds of another's work, as far as their newest rows show."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from etl_audit.db.workspace import Workspace
from etl_audit.settings import plain_name

# The words by which a kind's remarks say that its log lacks a count, in the order of counted.sql.
COUNTS = ("rows written", "rows read")


@dataclass(frozen=True)
class Sample:
    """Packages go by their plain names."""

    packages: set[str] = field(default_factory=set)
    counted: dict[str, set[str]] = field(default_factory=dict)  # by count, the packages that have it
    jobs: dict[str, list[str]] = field(default_factory=dict)  # with what their steps start

    @classmethod
    def of(cls, trial: Workspace) -> Self:
        rows = trial.run("setup/counted").fetchall()
        counted = {count: {row[0] for row in rows if row[place]} for place, count in enumerate(COUNTS, 1)}
        return cls({row[0] for row in rows}, counted, dict(trial.run("setup/called").fetchall()))


def job_around(samples: Iterable[Sample], first: str, last: str) -> str | None:
    """The job that starts both ends of a batch. It is that batch, and `status` would tell the night twice."""
    ends = {plain_name(first), plain_name(last)}
    return next((job for each in samples for job, started in each.jobs.items() if ends <= set(started)), None)
