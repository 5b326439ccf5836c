"""What one log holds of another's work, as far as their newest rows show."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.db.workspace import Workspace
from etl_audit.settings import plain_name

# The words by which a kind's remarks say that its log lacks a count, in the order of counted.sql.
COUNTS = ("rows written", "rows read")
_SAME_LOG_SHARE = 0.9


@dataclass(frozen=True)
class Sample:
    """Packages go by their plain names."""

    packages: set[str] = field(default_factory=set)
    counted: dict[str, set[str]] = field(default_factory=dict)  # by count, the packages that have it
    jobs: dict[str, list[str]] = field(default_factory=dict)  # with what their steps start
    spans: pa.Table = field(default_factory=lambda: pa.table({}))  # as in spans.sql

    @classmethod
    def of(cls, trial: Workspace) -> Self:
        rows = trial.run("setup/counted").fetchall()
        counted = {count: {row[0] for row in rows if row[place]} for place, count in enumerate(COUNTS, 1)}
        jobs = dict(trial.run("setup/called").fetchall())
        return cls({row[0] for row in rows}, counted, jobs, trial.run("setup/spans").to_arrow_table())

    @property
    def newest(self) -> datetime | None:
        return pc.max(self.spans["first_seen"]).as_py() if self.spans.num_rows else None

    def has_runs_of(self, other: Self, by_name: bool) -> bool:
        """Whether one log is the other, or a part or copy of it."""
        starts = [each.spans["first_seen"] for each in (self, other) if each.newest]
        if len(starts) < 2 or not pc.any(pc.is_in(*starts)).as_py():
            return False  # most pairs, and far cheaper than a workspace
        found = self._compared(other, "setup/same_runs", by_name=by_name)
        return bool(found) and found[0] >= _SAME_LOG_SHARE

    def minutes_ahead_of(self, other: Self) -> int:
        """By how much this log dates the same runs later than the other. Anything but 0 is a wrong zone."""
        return int(next(iter(self._compared(other, "setup/shifts")), 0))

    def _compared(self, other: Self, sql_file: str, **variables: object) -> list[float]:
        if not (self.spans.num_rows and other.spans.num_rows):
            return []
        with Workspace() as workspace:
            workspace.put("one", self.spans)
            workspace.put("other", other.spans)
            return [value for (value,) in workspace.run(sql_file, **variables).fetchall()]


def job_around(samples: Iterable[Sample], first: str, last: str) -> str | None:
    """The job that starts both ends of a batch. It is that batch, and `status` would tell the night twice."""
    ends = {plain_name(first), plain_name(last)}
    return next((job for each in samples for job, started in each.jobs.items() if ends <= set(started)), None)
