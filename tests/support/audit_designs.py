"""Ten public designs of audit table, with made-up rows. docs/setup.md says where each is published.

Each logs four nights of Stage, Load and Publish. Load fails on the second night, and the last Publish is still running.
"""

import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta

from support.tables import write_rows

PACKAGES = ("Stage", "Load", "Publish")
ERROR = "The target is full."
INT, TEXT, TIME, GUID = "int", "nvarchar(200)", "datetime", "uniqueidentifier"


@dataclass(frozen=True)
class Run:
    id: int
    night: int
    number: int  # of its package, from 1
    start: datetime
    state: str  # Succeeded, Failed or Running

    @property
    def name(self):
        return PACKAGES[self.number - 1]

    @property
    def end(self):
        return self.by(*[self.start + timedelta(minutes=10, seconds=self.id)] * 2, None)

    @property
    def guid(self):
        return str(uuid.UUID(int=self.id))

    def by(self, succeeded, failed, running):
        return {"Succeeded": succeeded, "Failed": failed, "Running": running}[self.state]


def runs(first_start):
    for night in range(4):
        for number in (1, 2) if night == 1 else (1, 2, 3):
            state = {(1, 2): "Failed", (3, 3): "Running"}.get((night, number), "Succeeded")
            start = first_start + timedelta(days=night, minutes=15 * (number - 1))
            yield Run(3 * night + number, night, number, start, state)


def _names(key, name, **more):
    return [{key: (INT, number), name: (TEXT, each), **more} for number, each in enumerate(PACKAGES, 1)]


def kimball(run):
    return "dbo.DimAudit", {
        "AuditKey": (INT, run.id),
        "ParentAuditKey": (INT, -1),
        "TableName": (TEXT, f"{run.name}Table"),
        "PkgName": (TEXT, run.name),
        "PkgGUID": (GUID, str(uuid.UUID(int=run.number))),
        "PkgVersionMajor": (INT, 1),
        "ExecStartDT": (TIME, run.start),
        "ExecStopDT": (TIME, run.end),
        "ExecutionInstanceGUID": (GUID, run.guid),
        "ExtractRowCnt": (INT, 410),
        "InsertRowCnt": (INT, run.by(400, None, None)),
        "UpdateRowCnt": (INT, 7),
        "ErrorRowCnt": (INT, 3),
        "TableFinalRowCnt": (INT, 9000),
        "SuccessfulProcessingInd": (TEXT, run.by("Y", "N", "N")),
    }


def wide_world_importers(run):
    """Only a success updates the row."""
    return "Integration.Lineage", {
        "Lineage Key": (INT, run.id),
        "Data Load Started": (TIME, run.start),
        "Table Name": (TEXT, run.name),
        "Data Load Completed": (TIME, run.by(run.end, None, None)),
        "Was Successful": ("bit", run.by(1, 0, 0)),
        "Source System Cutoff Time": (TIME, run.start - timedelta(minutes=5)),
    }


def biml_catalog(run):
    """Its procedures put GETDATE() in columns with an offset."""
    return "ssis.Execution", {
        "ExecutionID": (INT, run.id),
        "ParentExecutionID": (INT, -1),
        "ServerExecutionID": (INT, 500 + run.id),
        "ExecutionGUID": (TEXT, run.guid),
        "PackageID": (INT, run.number),
        "ExecutionStatus": (TEXT, run.by("S", "F", "E")),
        "NextLoadStatus": (TEXT, run.by("P", "R", "C")),
        "StartTime": ("datetimeoffset", f"{run.start}+00:00"),
        "EndTime": ("datetimeoffset", run.end and f"{run.end}+00:00"),
        "BatchStartTime": (TIME, run.start),
        "Duration": (INT, run.end and (run.end - run.start).seconds),
    }


def direct(run):
    return "omd.MODULE_INSTANCE", {
        "MODULE_INSTANCE_ID": (INT, run.id),
        "MODULE_ID": (INT, run.number),
        "BATCH_INSTANCE_ID": (INT, run.night + 1),
        "START_DATETIME": (TIME, run.start),
        "END_DATETIME": (TIME, run.end),
        "PROCESSING_INDICATOR": (TEXT, "P"),
        "NEXT_RUN_INDICATOR": (TEXT, run.by("P", "R", "P")),
        "EXECUTION_STATUS_CODE": (TEXT, run.by("S", "F", "E")),
        "ROWS_INPUT": (INT, 410),
        "ROWS_INSERTED": (INT, run.by(400, None, None)),
        "ROWS_REJECTED": (INT, 3),
    }


def procfwk(run):
    return "procfwk.ExecutionLog", {
        "LogId": (INT, run.id),
        "LocalExecutionId": (GUID, str(uuid.UUID(int=run.night))),
        "StageId": (INT, run.number),
        "PipelineId": (INT, run.number),
        "PipelineName": (TEXT, run.name),
        "StartDateTime": (TIME, run.start),
        "PipelineStatus": (TEXT, run.by("Success", "Failed", "Running")),
        "EndDateTime": (TIME, run.by(run.end, None, None)),
    }


def command_log(run):
    """A command can fail with a number and no message."""
    return "dbo.CommandLog", {
        "ID": (INT, run.id),
        "DatabaseName": (TEXT, "DW"),
        "ObjectName": (TEXT, None),
        "Command": (TEXT, f"EXECUTE {run.name} {run.id}"),
        "CommandType": (TEXT, run.name),
        "StartTime": (TIME, run.start),
        "EndTime": (TIME, run.end),
        "ErrorNumber": (INT, run.by(0, 3013, None)),
        "ErrorMessage": (TEXT, None),
    }


def package_log(run):
    return "dbo.PackageLog", {
        "PackageLogID": (INT, run.id),
        "BatchLogID": (INT, run.night + 1),
        "PackageVersionID": (INT, 10 + run.number),
        "ExecutionInstanceID": (GUID, run.guid),
        "MachineName": (TEXT, "ETL01"),
        "UserName": (TEXT, "agent"),
        "StartDateTime": (TIME, run.start),
        "EndDateTime": (TIME, run.end),
        "Status": (TEXT, run.by("S", "F", "R")),
    }


def execution_log(run):
    return "App.Log_ExecutionLog", {
        "ExecutionLogID": (INT, run.id),
        "ParentExecutionLogID": (INT, None),
        "Description": (TEXT, "Nightly"),
        "PackageName": (TEXT, run.name),
        "PackageID": (GUID, str(uuid.UUID(int=run.number))),
        "MachineName": (TEXT, "ETL01"),
        "LogicalDate": (TIME, run.start.replace(hour=0, minute=0)),
        "StartTime": (TIME, run.start),
        "EndTime": (TIME, run.end),
        "Status": (TEXT, run.by("Successful", "Failed", "In process")),
        "FailureTask": (TEXT, run.by(None, "Merge", None)),
        "FailureMessage": (TEXT, run.by(None, ERROR, None)),
    }


def spring_batch(run):
    return "dbo.BATCH_JOB_EXECUTION", {
        "JOB_EXECUTION_ID": (INT, run.id),
        "VERSION": (INT, 2),
        "JOB_INSTANCE_ID": (INT, run.number),
        "CREATE_TIME": (TIME, run.start - timedelta(seconds=1)),
        "START_TIME": (TIME, run.start),
        "END_TIME": (TIME, run.end),
        "STATUS": (TEXT, run.by("COMPLETED", "FAILED", "STARTED")),
        "EXIT_CODE": (TEXT, run.by("COMPLETED", "FAILED", "UNKNOWN")),
        "EXIT_MESSAGE": (TEXT, run.by("", ERROR, "")),
        "LAST_UPDATED": (TIME, run.end or run.start),
    }


def airflow(run):
    """Its times are true instants. London is an hour ahead on these nights."""
    return "dbo.dag_run", {
        "id": (INT, run.id),
        "dag_id": (TEXT, run.name),
        "queued_at": ("datetimeoffset", f"{run.start - timedelta(seconds=2)}+01:00"),
        "execution_date": ("datetimeoffset", f"{run.start - timedelta(days=1)}+01:00"),
        "start_date": ("datetimeoffset", f"{run.start}+01:00"),
        "end_date": ("datetimeoffset", run.end and f"{run.end}+01:00"),
        "state": (TEXT, run.by("success", "failed", "running")),
        "run_id": (TEXT, f"scheduled__{run.start:%Y-%m-%d}"),
        "creating_job_id": (INT, 1),
        "run_type": (TEXT, "scheduled"),
    }


# By the name that init gives the source.
DESIGNS = {
    "dimaudit": kimball,
    "lineage": wide_world_importers,
    "execution": biml_catalog,
    "module_instance": direct,
    "executionlog": procfwk,
    "commandlog": command_log,
    "packagelog": package_log,
    "log_executionlog": execution_log,
    "batch_job_execution": spring_batch,
    "dag_run": airflow,
}
LOOKUPS = {
    "ssis.Package": _names("PackageID", "PackageName", ProjectName=(TEXT, "DW")),
    "omd.MODULE": _names("MODULE_ID", "MODULE_CODE", MODULE_DESCRIPTION=(TEXT, "Loads a table")),
    "omd.EXECUTION_STATUS": [
        {"EXECUTION_STATUS_CODE": (TEXT, word[0]), "EXECUTION_STATUS_DESCRIPTION": (TEXT, word)}
        for word in ("Aborted", "Cancelled / skipped", "Executing", "Failure", "Succes")
    ],
    "dbo.PackageVersion": [
        {"PackageVersionID": (INT, 10 + number), "PackageID": (INT, number), "VersionComment": (TEXT, "")}
        for number in (1, 2, 3)
    ],
    "dbo.Package": _names("PackageID", "PackageName", CreatedBy=(TEXT, "Ann")),
    "dbo.BATCH_JOB_INSTANCE": _names("JOB_INSTANCE_ID", "JOB_NAME", JOB_KEY=(TEXT, "d41d8c")),
}


def write_table(url, name, rows):
    """Each row maps its columns to their types and values."""
    values = [[value for _, value in row.values()] for row in rows]
    write_rows(url, name, {column: kind for column, (kind, _) in rows[0].items()}, values)


def write_designs(url):
    """Returns each one's runs. Their times differ, or they would be copies of one log."""
    written = {}
    for place, (source, design) in enumerate(DESIGNS.items()):
        written[source] = list(runs(datetime(2026, 7, 1, 1, place)))
        write_table(url, design(written[source][0])[0], [design(run)[1] for run in written[source]])
    for name, rows in LOOKUPS.items():
        write_table(url, name, rows)
    return written
