"""A log with a row for each job's start (step 0, or a name) and for the end of each step, such as etlJobTracking."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Annotated, Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc
import pydantic
import sqlalchemy as sa

from etl_audit.db.source_database import SourceDatabase
from etl_audit.db.workspace import Workspace
from etl_audit.errors import AuditError
from etl_audit.files.log_file import LogFile
from etl_audit.settings import Settings, Text, Texts, plain_name
from etl_audit.sources.base import Links, Proposal, Remark, Window
from etl_audit.sources.custom_tables import as_text, candidate_tables, short_name
from etl_audit.sources.own_log import OwnLog
from etl_audit.sources.reading import Feed, Reader
from etl_audit.sources.run_log_settings import USUAL_WORDS
from etl_audit.sources.step_log_endings import RUNS_COMPARED, SteppedRun, short_runs
from etl_audit.sources.timed import TimedReader
from etl_audit.warehouse.tables.loading import names
from etl_audit.warehouse.tables.star import batches, package_runs

# After a longer silence, a job's next row belongs to a new run.
LONGEST_STEP = timedelta(days=14)
# Earlier runs are looked for ever further back, and only for the jobs that still lack some.
_DAYS_BACK = (16, 100, 400, 40_000)

FEED = Feed(
    "step_mark",
    {"job": "VARCHAR", "step": "INTEGER", "step_name": "VARCHAR"},
    identity=("job", "step", "step_name", "row_time"),
    content=("job", "step", "step_name"),
    has_grown=True,
    tidy="sources/step_log/tidy",
)


_ANY_JOB = "*"
_FIRST_STEPS = ("start", "started", "starting", "begin", "job start", "job started", "start job", "jobstart")


def _by_job_and_date(given: Any) -> Any:
    """From ``4``, ``{2026-12-01: 4}``, or either of them under each job's name."""
    names_jobs = isinstance(given, dict) and not all(
        re.fullmatch(r"\d{4}-\d\d-\d\d", str(key)) for key in given
    )
    by_job = given if names_jobs else {_ANY_JOB: given}
    return {job: steps if isinstance(steps, dict) else {date.min: steps} for job, steps in by_job.items()}


def _step(given: Any) -> Any:
    if (
        isinstance(given, str | int)
        and not isinstance(given, bool)
        and not re.fullmatch(r"-\d+|0*", str(given))
    ):
        return int(given) if str(given).isdecimal() else given
    raise ValueError("give a step's name, or its number from 1")


_Step = Annotated[int | Text, pydantic.BeforeValidator(_step)]
LastSteps = Annotated[dict[Text, dict[date, _Step]], pydantic.BeforeValidator(_by_job_and_date)]


class Columns(Settings):
    job: Text = "JobName"
    step: Text = "JobStepNumber"
    time: Text = "JobTime"


class StepLog(OwnLog):
    links: ClassVar = Links(logs_starts=False)
    feeds: ClassVar = (FEED,)
    shape_sql: ClassVar = ("sources/step_log/shape",)
    has_own_batches: ClassVar = True
    row_weight: ClassVar = 4
    read_settings: ClassVar = ("table", "query", "columns", "ignore_offsets", "date_order", "encoding")
    file_key: ClassVar = "row_time, job"

    table: Text = "etlJobTracking"
    columns: Columns = pydantic.Field(default_factory=Columns)
    first_step: Texts = _FIRST_STEPS
    step_order: Texts = ()
    last_step: LastSteps = pydantic.Field(default_factory=dict)

    @contextmanager
    def table_reader(self) -> Iterator[Reader]:
        with self.open_log() as (db, log):
            column = self.time_column(db, log, self.columns.time)
            if column.has_offset:
                self._require_utc(log.label)
            time = column.sql
            job, step = as_text(db, log.column(self.columns.job), 200), log.column(self.columns.step)
            yield TimedReader(
                db,
                log,
                time,
                read=lambda where: {
                    FEED.name: db.capped_query(
                        "sources/step_log/select", log=log, job=job, step=step, time=time, where=where
                    )
                },
                since=self.since_time,
            )

    def read_files(self, files: Sequence[LogFile]) -> Iterator[tuple[LogFile, pa.Table]]:
        from etl_audit.files.own_table import OwnTable

        def marks(file: LogFile, cells: pa.Table) -> pa.Table:
            if pc.any(cells["time_is_utc"]).as_py():
                self._require_utc(file.path)
            file.bad_lines.add(cells["line"].filter(cells["step"].is_null()), "no step")
            return cells.select(["job", "step", "row_time"]).filter(cells["step"].is_valid())

        names = self.columns.model_dump()
        return OwnTable(names.values(), lambda has: names, ("time",), self.ignore_offsets).read(files, marks)

    def feed_rows(self, workspace: Workspace, rows: pa.Table) -> dict[str, pa.Table]:
        return {FEED.name: rows}

    def _require_utc(self, log: object) -> None:
        if set(self.zones.values()) != {"UTC"}:
            raise AuditError(
                f"Column {self.columns.time} of {log} carries an offset, so it is read as UTC. Set timezone: UTC, "
                "or ignore_offsets: true if they are local times."
            )

    def shape(self, workspace: Workspace, window: Window) -> None:
        workspace.set(
            first_steps=list(map(plain_name, self.first_step)),
            step_order=list(map(plain_name, self.step_order)),
            failure_words=[*USUAL_WORDS["Failed"], *USUAL_WORDS["Cancelled"]],
        )
        workspace.run("sources/step_log/marks", longest_step=LONGEST_STEP, runs_compared=RUNS_COMPARED)
        kept = (names.c.Source == self.name, names.c.FirstSeenUtc < window.rebuild_from)
        steps = sa.select(*names.c["PackageKey", "PackageName", "Project"]).where(*kept)
        workspace.put("stored_step", window.wait_for_stored().read(steps))
        workspace.run("sources/step_log/stored")
        self._recall_earlier_runs(workspace, window)
        self._find_short_runs(workspace)
        super().shape(workspace, window)

    def _find_short_runs(self, workspace: Workspace) -> None:
        stated = [
            {
                "job_name": plain_name(self.new_name(job)),
                "since": since,
                "step": plain_name(self.new_name(str(step))),
            }
            for job, steps in self.last_step.items()
            for since, step in steps.items()
        ]
        columns = pa.schema({"job_name": pa.string(), "since": pa.date32(), "step": pa.string()})
        workspace.put("stated_step", pa.Table.from_pylist(stated, columns))
        runs = workspace.run("sources/step_log/stepped_runs", any_job=_ANY_JOB).fetchall()
        short = list(short_runs(map(SteppedRun._make, runs)))
        workspace.put("short_run", pa.table({"batch_id": pa.array(short, pa.int64())}))

    def _recall_earlier_runs(self, workspace: Workspace, window: Window) -> None:
        before, runs = window.rebuild_from, package_runs.c
        for days in _DAYS_BACK:
            keys = [key for (key,) in workspace.run("sources/step_log/lacking").fetchall()]
            if not keys:
                return
            since = window.rebuild_from - timedelta(days)
            successes = sa.select(batches.c.PhaseBatchKey).where(
                batches.c.Source == self.name,
                batches.c.Status == "Succeeded",
                batches.c.FirstSeenUtc >= since - LONGEST_STEP,
                batches.c.FirstSeenUtc < before,
            )
            query = sa.select(runs.PackageKey, runs.PhaseBatchKey, runs.FirstSeenUtc, runs.EndTimeUtc).where(
                runs.Source == self.name,
                runs.FirstSeenUtc >= since,
                runs.FirstSeenUtc < before,
                runs.PhaseBatchKey.in_(successes),
                # Written out, since SQL Server takes only 2,100 parameters.
                runs.PackageKey.in_(sa.bindparam("keys", keys, expanding=True, literal_execute=True)),
            )
            workspace.db.from_arrow(window.wait_for_stored().read(query)).insert_into("earlier_step")
            before = since

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        for log in candidate_tables(db, "job|step|track|log"):
            if all(map(log.has, Columns().model_dump().values())):
                yield Proposal(short_name(log.label).lower(), {"table": log.label})

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        for job, has_start, first_name in workspace.run("sources/step_log/odd_jobs").fetchall():
            if has_start:
                yield Remark(f"Job {job} logs only step 0, so no run of it ends. Log a row after each step.")
            elif first_name:
                yield Remark(
                    f"Job {job} logs no step that is known to mark its start, so only long pauses tell its runs "
                    f"apart. Name that step, as in first_step: {first_name}."
                )
            else:
                yield Remark(
                    f"Job {job} logs no step 0, so its runs cannot be told apart. Log step 0 when it starts."
                )
