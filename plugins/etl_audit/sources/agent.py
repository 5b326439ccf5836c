"""SQL Server Agent: the job tables of msdb."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, ClassVar

import pydantic

from etl_audit.db.source_database import SourceDatabase
from etl_audit.db.workspace import Workspace
from etl_audit.patterns import is_matched, name_filters
from etl_audit.settings import Text, Texts, suggestion
from etl_audit.sources.agent_jobs import DroppedJob, RecreatedJob, job_verdicts
from etl_audit.sources.base import Links, Proposal, Remark, Source, Window
from etl_audit.sources.reading import Feed, Reader
from etl_audit.sources.verdicts import Logged, Verdict, show_verdicts
from etl_audit.warehouse.session import Session

log = logging.getLogger(__name__)

# The Agent's default caps on its history, in rows. It cuts after each run, so a running job is over them.
JOB_CAP, TOTAL_CAP = 100, 1_000
# A capped job should keep enough runs for a baseline, and enough days to outlast a missed load.
FEW_RUNS, FEW_DAYS = 20, 3
_JOBS_NAMED = 5

_NO_STEPS = (
    "sysjobsteps cannot be read, so steps are linked to packages only by execution id and by timing. "
    "Grant this login SELECT on it, if the host allows."
)
_NO_ACTIVITY = (
    "sysjobactivity cannot be read, so running and stuck jobs are not seen. Grant this login SELECT on it."
)

_FEEDS = (
    Feed(
        "history",
        {
            "job_id": "UUID",
            **dict.fromkeys(("job_name", "step_name", "server_name", "package", "message"), "VARCHAR"),
            **dict.fromkeys(("step_id", "run_status"), "INTEGER"),
            **dict.fromkeys(("seconds", "execution_id"), "BIGINT"),
        },
        identity=("job_id", "step_id", "row_time"),
        content=("job_id", "step_id", "run_status", "seconds"),
        tidy="sources/agent/tidy_history",
        # A step that succeeded still repeats the warnings and errors of what it ran.
        messages={"message": "run_status <> 1 OR regexp_matches(message::VARCHAR, '(?i)warning|error')"},
    ),
    # A job that had started and not stopped. Its row_id is the Agent's session, and its state is `alive`,
    # `cut off` by a restart, or `gone` from sysjobactivity.
    Feed(
        "activity",
        {"job_id": "UUID", "job_name": "VARCHAR", "state": "VARCHAR"},
        identity=("job_id", "row_time"),
        replaces="held.state <> 'cut off'",
    ),
)


class Agent(Source):
    links: ClassVar = Links(is_scheduler=True, logs_starts=False)
    feeds: ClassVar = _FEEDS
    shape_sql: ClassVar = tuple(f"sources/agent/{name}" for name in ("errors", "times", "job_runs", "shape"))
    has_own_batches: ClassVar = True
    row_weight: ClassVar = 5
    read_settings: ClassVar = ("schema_name",)
    filter_settings: ClassVar = ("jobs",)

    schema_name: Text = pydantic.Field(default="dbo", alias="schema")
    # All jobs are read, because the Agent purges fast; these are the ones that become facts.
    jobs: Texts = ()

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        from etl_audit.sources.agent_reader import AgentReader

        with self.database() as db:
            reader = AgentReader(db, self.schema_name, self.since_time, self._audits)
            if not reader.activity:
                log.warning("Source %s: %s", self.name, _NO_ACTIVITY)
            yield reader

    def verdicts(self, session: Session, logged: list[Logged]) -> Iterator[Verdict]:
        return job_verdicts(session, self.name, logged, self.new_name, is_picky=not self._audits(""))

    def shape(self, workspace: Workspace, window: Window) -> None:
        included, excluded = name_filters(self.jobs)
        workspace.set(included_jobs=included, excluded_jobs=excluded)
        show_verdicts(workspace, "dropped_job", DroppedJob, window.verdicts)
        show_verdicts(workspace, "recreated_job", RecreatedJob, window.verdicts)
        super().shape(workspace, window)

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        for schema, name in db.table_names:
            if name.lower() == "sysjobhistory":
                yield Proposal("agent", {} if schema in ("dbo", "public", "main") else {"schema": schema})

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        from etl_audit.sources.agent_reader import CAP_REMEDY, AgentReader

        with self.database() as db:
            reader = AgentReader(db, self.schema_name, None, self._audits)
            kept = reader.kept_history()
        for table, cost in ((reader.steps, _NO_STEPS), (reader.activity, _NO_ACTIVITY)):
            if not table:
                yield Remark(cost)
        names = [self.new_name(job["job_name"]) for job in kept]
        for pattern in self.jobs:
            if (
                names
                and not pattern.startswith("!")
                and not any(is_matched(name, [pattern]) for name in names)
            ):
                yield Remark(f"No job with any history matches {pattern}.{suggestion(pattern, names)}")

        short = [job for job in _capped(kept) if self._audits(job["job_name"]) and _is_short(job)]
        if short:
            short.sort(key=lambda job: (job["runs"], job["job_name"]))
            jobs = [
                f"{job['job_name']} keeps {job['runs']} runs over {_days(job)} days"
                for job in short[:_JOBS_NAMED]
            ]
            more = f"; and {len(short) - _JOBS_NAMED} more jobs" if len(short) > _JOBS_NAMED else ""
            yield Remark(f"The Agent's history cap keeps too few runs: {'; '.join(jobs)}{more}. {CAP_REMEDY}")

    def _audits(self, job_name: str) -> bool:
        return is_matched(self.new_name(job_name), self.jobs)


def _capped(kept: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The jobs whose history seems to be cut. The caps themselves are in the registry, out of reach."""
    total = sum(job["row_total"] for job in kept)
    if TOTAL_CAP <= total <= TOTAL_CAP + JOB_CAP:
        return kept
    is_purged = total < max((job["last_id"] for job in kept), default=0)
    return [job for job in kept if job["row_total"] == JOB_CAP or (is_purged and job["row_total"] > JOB_CAP)]


def _days(job: dict[str, Any]) -> int:
    first, last = (datetime.strptime(str(int(job[end])), "%Y%m%d") for end in ("first_date", "last_date"))
    return (last - first).days + 1


def _is_short(job: dict[str, Any]) -> bool:
    return bool(job["runs"] < FEW_RUNS or _days(job) < FEW_DAYS)
