"""Informatica PowerCenter: sessions from REP_SESS_LOG, and workflows from REP_WFLOW_RUN if it is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.db.workspace import Workspace
from etl_audit.patterns import name_filters
from etl_audit.settings import Texts, plain_name
from etl_audit.sources.base import Links, Proposal, Remark, Window
from etl_audit.sources.numbered import NumberedReader
from etl_audit.sources.pieces import Rows
from etl_audit.sources.reading import Feed, Reader
from etl_audit.sources.repository import Repository, aliased, beside, no_step_back, schemas_with
from etl_audit.sources.verdicts import Logged, Verdict
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.session import Session

SESSIONS, WORKFLOWS = "REP_SESS_LOG", "REP_WFLOW_RUN"
_OPTIONAL_OF_SESSION = (
    "subject_area", "worklet_run_id", "instance_id", "session_instance_name", "mapping_name",
    "successful_source_rows", "first_error_msg", "last_error", "workflow_version_number",
)  # fmt: skip
_NEEDED_OF_WORKFLOW = ("workflow_run_id", "workflow_name", "start_time", "end_time", "run_status_code")
_OPTIONAL_OF_WORKFLOW = ("subject_area", "server_name", "user_name", "run_err_msg")
_FAILED_CODES = (3, 4, 5, 15)
_FINAL_CODES = (1, 2, 3, 4, 5, 15)

# Recovery keeps a run's id and can move its start. A restored repository gives the id to a later run.
_RECOVERS = (
    "(NOT {0}.run_succeeded AND {1}.row_time BETWEEN {0}.row_time AND {0}.row_time + INTERVAL 20 HOUR)"
)

FEED = Feed(
    "session",
    {
        **dict.fromkeys(("workflow", "folder", "session", "instance", "mapping", "version"), "VARCHAR"),
        **dict.fromkeys(("worklet_run_id", "instance_id", "occurrence", "code", "workflow_code"), "BIGINT"),
        **dict.fromkeys(("started", "ended", "workflow_started", "workflow_ended"), "TIMESTAMP"),
        **dict.fromkeys(("rows_written", "rows_failed", "rows_read"), "BIGINT"),
        **dict.fromkeys(("error", "workflow_error", "computer", "operator"), "VARCHAR"),
        "run_succeeded": "BOOLEAN",
    },
    identity=("workflow", "folder", "worklet_run_id", "instance_id", "session", "occurrence"),
    content=("workflow", "folder", "session", "instance", "started"),
    end="ended",
    tidy="sources/informatica/tidy",
    same=" OR ".join(
        (
            "new.row_time = held.row_time OR new.started = held.started",
            _RECOVERS.format("held", "new"),
            _RECOVERS.format("new", "held"),
        )
    ),
    replaces=(
        "new.started > held.started OR (new.started = held.started "
        f"AND {no_step_back('ended')} AND {no_step_back('workflow_ended')} "
        "AND (new.row_time = held.row_time OR NOT held.run_succeeded))"
    ),
    moves=True,
    messages={"error": "true", "workflow_error": "true"},
)


@dataclass(frozen=True)
class FoldersAreSites(Verdict):
    """Two folders have a workflow of one name. Only then are folders kept apart, which takes a second build."""


class Informatica(Repository):
    links: ClassVar = Links(detail=2)
    feeds: ClassVar = (FEED,)
    shape_sql: ClassVar = ("sources/repository", "sources/informatica/shape")
    row_weight: ClassVar = 4
    read_settings: ClassVar = ("schema_name",)
    filter_settings: ClassVar = ("folders",)

    folders: Texts = ()

    @property
    def site_patterns(self) -> tuple[str, ...]:
        return self.folders

    def verdicts(self, session: Session, logged: list[Logged]) -> Iterator[Verdict]:
        filed = {(plain_name(self.new_name(row.name)), row.folder.lower()) for row in logged if row.folder}
        if len(filed) > len({name for name, _ in filed}):
            yield FoldersAreSites(logged[0].since)

    def shape(self, workspace: Workspace, window: Window) -> None:
        included, excluded = name_filters(self.folders)
        are_sites = any(isinstance(each, FoldersAreSites) for each in window.verdicts)
        workspace.set(included_folders=included, excluded_folders=excluded, are_sites=are_sites)
        super().shape(workspace, window)

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        with self.database() as db:
            log = db.table(self.in_schema(SESSIONS))
            sessions, workflows = aliased(log, "s", _OPTIONAL_OF_SESSION), _workflows(db, log)
            ids_in, run_id, started, stamp = log, log.workflow_run_id, log.actual_start, log.actual_start
            if workflows.quoted:
                both = read_sql("sources/informatica/run_ids").format(
                    sessions=sessions, workflows=workflows, failed=_FAILED_CODES
                )
                ids_in, run_id, started, stamp = (
                    Table(log.label, both, {}),
                    "run_id",
                    "started",
                    "session_started",
                )

            def select(ids: str, run: Table, join: str, only: str = "") -> pa.Table:
                parts = {"sessions": sessions, "workflows": workflows, "ids": ids}
                join = read_sql(f"sources/informatica/{join}").format(**parts) if workflows.quoted else ""
                return db.query("sources/informatica/select", run=run, join=join, only=only, **parts)

            def read(ids: str) -> Rows:
                rows = [select(ids, sessions, "join_workflows")]
                if workflows.quoted:
                    only = f" AND {workflows.run_status_code} IN {_FAILED_CODES} AND {sessions.workflow_run_id} IS NULL"
                    rows.append(select(ids, workflows, "join_sessions", only))
                return {FEED.name: pa.concat_tables(rows, promote_options="permissive")}

            yield NumberedReader(
                db,
                ids_in,
                id=run_id,
                time=db.as_time(started),
                read=read,
                since=self.since_time,
                ids_per_chunk=10_000,
                overlap=2_000,
                open_ids=_open_runs,
                stamp=db.as_time(stamp),
                restarts=True,
            )

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        for schema in schemas_with(db, SESSIONS):
            yield Proposal("informatica", {"schema": schema})

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        with self.database() as db:
            found = db.optional_table(beside(db.table(self.in_schema(SESSIONS)), WORKFLOWS))
        cost = (
            "a workflow is timed from its first session to its last, "
            "and a failure outside its sessions is missed"
        )
        if not found:
            yield Remark(f"{WORKFLOWS} cannot be read: {cost}. Grant this login SELECT on that view.")
        elif missing := [name.upper() for name in _NEEDED_OF_WORKFLOW if not found.has(name)]:
            yield Remark(
                f"{WORKFLOWS} has no {', '.join(missing)}: {cost}. Add that to the view or its copy."
            )


def _workflows(db: SourceDatabase, sessions: Table) -> Table:
    """The workflows' view, or else a table with no name whose columns are all NULL."""
    found = db.optional_table(beside(sessions, WORKFLOWS))
    if found and all(map(found.has, _NEEDED_OF_WORKFLOW)):
        return aliased(found, "w", _OPTIONAL_OF_WORKFLOW)
    return Table("", "", dict.fromkeys((*_NEEDED_OF_WORKFLOW, *_OPTIONAL_OF_WORKFLOW), "NULL"))


def _open_runs(rows: Rows) -> list[int]:
    """Those not finished, and the newest, which may yet be recovered."""
    sessions = rows[FEED.name]
    if not sessions.num_rows:
        return []
    ids, code, workflow_code = (
        sessions[name].cast(pa.float64()) for name in ("row_id", "code", "workflow_code")
    )
    final = pa.array(_FINAL_CODES, pa.float64())
    finished = pc.and_(pc.is_in(code, final), pc.is_in(workflow_code.fill_null(1), final))
    newest = pc.equal(ids, pc.max(ids))
    recoverable = pc.and_(newest, pc.not_equal(code.fill_null(0), 1))
    return [
        int(number) for number in ids.filter(pc.or_(pc.invert(finished), recoverable)).unique().to_pylist()
    ]
