"""SSIS's log providers: the table sysssislog or sysdtslog90, an export of it, or a text or XML log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

import pyarrow as pa

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.db.workspace import Workspace
from etl_audit.files.log_file import LogFile
from etl_audit.settings import Text
from etl_audit.sources.base import Links, Proposal, Remark, Window
from etl_audit.sources.log_files import TableOrFiles
from etl_audit.sources.numbered import NumberedReader
from etl_audit.sources.reading import Feed, Reader
from etl_audit.sources.sysssislog_table import read_events
from etl_audit.sqlfiles import read_sql

_COLUMNS = {
    "event": "VARCHAR",
    "computer": "VARCHAR",
    "operator": "VARCHAR",
    "source": "VARCHAR",
    "sourceid": "UUID",
    "executionid": "UUID",
    "datacode": "BIGINT",
    "message": "VARCHAR",
}
_MESSAGES = {"message": "regexp_matches(event, '(?i)OnError|OnWarning|OnTaskFailed')"}
_EVENT = ("event", "source", "sourceid", "executionid")
_SELECT = "sources/sysssislog/select"
# How many ids can lie between a package's validation and its start.
VALIDATION_REACH = 50_000

TABLE_FEED = Feed(
    "table_event", _COLUMNS, identity=(*_EVENT, "row_time"), content=(*_EVENT, "datacode"), messages=_MESSAGES
)
FILE_FEED = Feed(
    "file_event",
    {**_COLUMNS, "log": "BIGINT", "position": "BIGINT"},
    # The same under either date order, so that a corrected date_order moves a row and does not double it.
    identity=(*_EVENT, "year(row_time)", "list_sort([month(row_time), day(row_time)])", "row_time::TIME"),
    content=_EVENT,
    # A file can end in the middle of a message, and a line that is mended moves those after it.
    replaces="new.row_time <> held.row_time OR length(new.message) > coalesce(length(held.message), 0) "
    "OR (new.log = held.log AND new.position > held.position)",
    messages=_MESSAGES,
)

# What users lose when an event is not logged.
_COSTS = {
    "PackageStart": "a run's start and outcome are taken from other events, and its package may be Unknown",
    "OnPreExecute": "a task is timed only from its first message to its last, and silent tasks are missing",
    "OnPostExecute": "a task's end is only its last message",
    "OnInformation": "rows written are unknown, so nothing can say whether more rows explain a delay",
    "OnPreValidate": "slow validation shows as waiting",
    "OnError": "failures have no error text (unless nothing has failed lately)",
    "OnPipelineRowsSent": "rows read are unknown; turn it on only for data flows under study",
    "PipelineComponentTime": "a delay cannot be traced to a component; turn it on only for data flows under study",
}


class SysSsisLog(TableOrFiles):
    links: ClassVar = Links(detail=2, logs_packages=True, omits_parents=True)
    feeds: ClassVar = (TABLE_FEED, FILE_FEED)
    read_settings: ClassVar = ("table", "date_order", "encoding")
    file_key: ClassVar = (
        "event, source, TRY_CAST(sourceid AS UUID), TRY_CAST(executionid AS UUID), row_time::TIME"
    )

    table: Text | None = None

    @contextmanager
    def table_reader(self) -> Iterator[Reader]:
        with self.database() as db:
            usual = None if self.table else db.find_table("sysssislog") or db.find_table("sysdtslog90")
            log = usual or db.table(self.table or "sysssislog")

            def read(ids: str) -> dict[str, pa.Table]:
                return {TABLE_FEED.name: read_events(db, log, ids, VALIDATION_REACH)}

            yield NumberedReader(db, log, log.id, db.as_time(log.starttime), read, self.since_time)

    def read_files(self, files: Sequence[LogFile]) -> Iterator[tuple[LogFile, pa.Table]]:
        from etl_audit.files.growing_log import read_new_events
        from etl_audit.files.small_logs import read_small_logs

        def large(file: LogFile) -> Iterator[tuple[LogFile, pa.Table]]:
            with file.trying():
                yield from ((file, events) for events in read_new_events(file))

        for file, events in large(files[0]) if files[0].is_large else read_small_logs(files):
            yield file, events.append_column("row_time", events["starttime"])

    def feed_rows(self, workspace: Workspace, rows: pa.Table) -> dict[str, pa.Table]:
        workspace.put("block", rows)
        log = Table("block", "block", {name: f'"{name}"' for name in rows.column_names})
        sql = read_sql(_SELECT).format(log=log, more=f", {log.log}, {log.position}", where="true")
        return {FILE_FEED.name: workspace.db.execute(sql).to_arrow_table()}

    def shape(self, workspace: Workspace, window: Window) -> None:
        """Most logs need few of the files, so some end with a query that says whether the next are needed."""

        def run(*names: str) -> None:
            for name in names:
                workspace.run(f"sources/sysssislog/{name}")

        def finds_more(name: str) -> bool:
            return bool(workspace.run(f"sources/sysssislog/{name}").fetchall()[0][0])

        workspace.run("sources/ssis/macros")
        workspace.run("sources/ssis/causes")
        run("terms")
        respell = []
        if finds_more("events"):
            run("namesakes")
            respell = ["respell"]
        if finds_more("copies") and finds_more("relayed"):
            run("stray_packages", *respell)
            run("spans", "packages", "stray_tasks", "strays", *respell)
            run("spans", "stray_messages", "strays")
        run(*respell)
        if finds_more("spans"):
            run("worker_runs", "worker_executables", "worker_events", "spans")
        if finds_more("packages"):
            run("sharing")
        run("owners", "measures")
        if finds_more("outcomes"):
            run("errors")
        run("shape")

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        for schema, name in db.table_names:
            if "ssislog" in name.lower() or "dtslog" in name.lower():
                log = db.table(f"{schema}.{name}")
                if all(map(log.has, ("id", "starttime", *_COLUMNS))):
                    yield Proposal(name.lower(), {"table": log.label})

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        logged = {event for (event,) in workspace.run("sources/sysssislog/logged_events").fetchall()}
        for event, cost in _COSTS.items():
            if logged and event.lower() not in logged:
                yield Remark(f"{event} is not logged: {cost}.")
