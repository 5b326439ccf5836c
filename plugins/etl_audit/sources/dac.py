"""Oracle's Data Warehouse Administration Console: its repository's W_ETL tables, or exported task lists."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.db.workspace import Workspace
from etl_audit.files.log_file import LogFile
from etl_audit.sources.base import Links, Proposal, Remark
from etl_audit.sources.log_files import TableOrFiles
from etl_audit.sources.numbered import NumberedReader
from etl_audit.sources.pieces import Rows
from etl_audit.sources.reading import Feed, Reader
from etl_audit.sources.repository import Repository, aliased, beside, no_step_back, schemas_with
from etl_audit.sqlfiles import read_sql

RUNS, STEPS = "W_ETL_DEFN_RUN", "W_ETL_RUN_STEP"

_COLUMNS = {
    **dict.fromkeys(("plan", "name", "folder", "task_phase", "task_group", "word", "error"), "VARCHAR"),
    **dict.fromkeys(("started", "ended"), "TIMESTAMP"),
    **dict.fromkeys(("rows_written", "rows_failed"), "BIGINT"),
}
TABLE_FEED = Feed(
    "table_step",
    {**_COLUMNS, **dict.fromkeys(("run_wid", "step_wid", "run_word"), "VARCHAR"), "run_ended": "TIMESTAMP"},
    identity=("run_wid", "step_wid"),
    content=("run_wid", "step_wid"),
    tidy="sources/dac/tidy",
    # A restart gives a step a later start, and its run a later time.
    replaces=(
        f"new.started > held.started OR ({no_step_back('started')} AND {no_step_back('ended')} "
        f"AND (new.row_time > held.row_time OR {no_step_back('run_ended')}))"
    ),
    moves=True,
    messages={"error": "true"},
)
FILE_FEED = Feed(
    "file_step",
    {**_COLUMNS, "start_text": "VARCHAR", "process_id": "VARCHAR"},
    # The start as it is written, so that a corrected date_order moves a row and does not double it.
    identity=("plan", "folder", "name", "start_text"),
    content=("plan", "folder", "name", "started"),
    # A list that was filtered, or saved in mid-run, takes nothing away from a fuller one.
    replaces=f"new.started <> held.started OR (new.row_time <= held.row_time AND {no_step_back('ended')})",
    moves=True,
    messages={"error": "true"},
)


class Dac(TableOrFiles, Repository):
    links: ClassVar = Links(is_scheduler=True)
    feeds: ClassVar = (TABLE_FEED, FILE_FEED)
    shape_sql: ClassVar = ("sources/repository", "sources/dac/shape")
    has_own_batches: ClassVar = True
    row_weight: ClassVar = 4
    read_settings: ClassVar = ("schema_name", "date_order", "encoding")
    file_key: ClassVar = ", ".join(FILE_FEED.identity)

    @contextmanager
    def table_reader(self) -> Iterator[Reader]:
        with self.database() as db:
            log = db.table(self.in_schema(RUNS))
            runs = aliased(log, "d", ("start_ts", "end_ts", "status", "status_desc"))
            steps = aliased(db.table(beside(log, STEPS)), "r", ("step_wid", "status_desc"))
            first_step = f"({read_sql('sources/dac/first_step').format(runs=runs, steps=steps)})"
            described = cache(lambda: _descriptions(db, log))

            def read(ids: str) -> Rows:
                rows = db.query("sources/dac/select", runs=runs, steps=steps, ids=ids)
                task_wids = rows["task_wid"].cast(pa.string())
                for column, names in described().items():
                    found = pc.index_in(task_wids, pa.array(list(names), pa.string()))
                    rows = rows.append_column(column, pa.array(list(names.values()), pa.string()).take(found))
                return {TABLE_FEED.name: rows}

            yield NumberedReader(
                db,
                runs,
                id=runs.etl_proc_wid,
                time=db.as_time(runs.start_ts if log.has("start_ts") else first_step),
                read=read,
                since=self.since_time,
                ids_per_chunk=100,
                overlap=20,
                # ETL_PROC_WID can rise by over a thousand from one run to the next.
                is_sparse=True,
                open_ids=_open_runs,
                stamp=runs.row_wid,
            )

    def read_files(self, files: Sequence[LogFile]) -> Iterator[tuple[LogFile, pa.Table]]:
        from etl_audit.files.dac_tasks import read_task_lists

        return read_task_lists(files)

    def feed_rows(self, workspace: Workspace, rows: pa.Table) -> Rows:
        # A file has no ids. The year lets a load pass over other years' rows.
        return {FILE_FEED.name: rows.append_column("row_id", pc.year(rows["row_time"]))}

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        for schema in schemas_with(db, RUNS):
            yield Proposal("dac", {"schema": schema})

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        if self.files:
            return
        with self.database() as db:
            described = _descriptions(db, db.table(self.in_schema(RUNS)))
        for column, missing, table in (
            ("task_phase", "TaskPhase", "W_ETL_PHASE"),
            ("task_group", "TaskGroup", "W_ETL_GROUP_STEP"),
        ):
            if not described[column]:
                yield Remark(
                    f"{missing} will be empty. If the repository has it, grant this login SELECT on {table}, "
                    "W_ETL_STEP and W_ETL_OBJ_REF."
                )


def _descriptions(db: SourceDatabase, runs: Table) -> dict[str, dict[str, str]]:
    """Each task's phase and group by its key, as far as this release has those tables and columns."""

    def table(name: str, *columns: str) -> Table | None:
        found = db.optional_table(beside(runs, name))
        return found if found and all(map(found.has, columns)) else None

    def pairs(sql_file: str, **tables: Table | None) -> dict[str, str]:
        if not all(tables.values()):
            return {}
        rows = db.query(f"sources/dac/{sql_file}", **tables)
        keys, values = (rows[name].cast(pa.string()).to_pylist() for name in ("task_wid", "found"))
        return dict(zip(keys, values, strict=True))

    phases = pairs(
        "phases",
        tasks=table("W_ETL_STEP", "row_wid", "phase_wid"),
        phases=table("W_ETL_PHASE", "row_wid", "name"),
    )
    groups = pairs(
        "groups",
        tasks=table("W_ETL_STEP", "row_wid", "name"),
        links=table("W_ETL_GROUP_STEP", "step_wid", "group_wid"),
    )
    # In some releases a run's step points to its task through a reference.
    references = pairs("references", links=table("W_ETL_OBJ_REF", "obj_wid", "obj_ref_wid"))
    return {
        column: {key: names[task] for key, task in references.items() if task in names} | names
        for column, names in {"task_phase": phases, "task_group": groups}.items()
    }


def _open_runs(rows: Rows) -> list[int]:
    """Each plan's latest run, unless it has completed: that is the one that can be restarted."""
    steps = rows[TABLE_FEED.name]
    words = pc.coalesce(steps["run_word"].cast(pa.string()), steps["word"].cast(pa.string()), "")
    is_open = pc.not_equal(pc.utf8_lower(pc.utf8_trim_whitespace(words)), "completed")
    runs = pa.table({"plan": steps["plan_name"].cast(pa.string()), "id": steps["row_id"].cast(pa.float64())})
    latest = runs.group_by("plan").aggregate([("id", "max")])["id_max"].to_pylist()
    return [int(number) for number in runs["id"].filter(is_open).unique().to_pylist() if number in latest]
