"""A server whose work is written to the Agent's history, the catalog and an audit table. Times are UTC."""

import json
from datetime import datetime, timedelta

from etl_audit.analyze.status import read_status
from support.catalog import Catalog
from support.msdb import FAILED, SUCCEEDED, Msdb
from support.nights import findings
from support.project import Project
from support.tables import write_rows

FIRST = datetime(2026, 6, 1)
AUDIT_COLUMNS = {"LogId": "int", "PackageName": "varchar(200)", "PackageStartDate": "datetime2"}
AUDIT_COLUMNS |= {"PackageEndDate": "datetime2", "DestinationRows": "int"}


def at(night, time):
    hours, minutes = map(int, time.split(":"))
    return FIRST + timedelta(night, hours=hours, minutes=minutes)


def minutes(count):
    return timedelta(seconds=round(count * 60))


class Site:
    def __init__(self, folder, warehouse="duckdb:///audit.duckdb"):
        self.msdb, self.catalog = (
            Msdb(f"sqlite:///{folder}/msdb.db"),
            Catalog(f"sqlite:///{folder}/catalog.db"),
        )
        self.audit_url, self.audit_rows = f"sqlite:///{folder}/audit.db", []
        self.project = Project(folder / "project", {}, warehouse=warehouse)

    def execute(
        self, package, start, length, task="Copy", item=None, rows=None, audit=(None, 1, 1), **columns
    ):
        """A catalog execution with one task. With rows, the audit table has it too. Returns its end.

        `audit` is the name there, and how many seconds that row starts later and ends earlier, if it ends.
        """
        seconds = minutes(length).seconds
        run = self.catalog.execute(
            len(self.catalog.rows["executions"]) + 1, package, f"{start}+00:00", seconds, **columns
        )
        run.ran(f"{package}/{task}", 0.2, seconds - 0.2, result=int(columns.get("status") == 4))
        if item:
            run.given("Table", item)
        if rows is not None:
            name, later, earlier = audit
            end = None if earlier is None else str(start + timedelta(seconds=seconds - earlier))
            times = (str(start + timedelta(seconds=later)), end)
            self.audit_rows.append((len(self.audit_rows) + 1, name or package, *times, rows))
        return start + minutes(length)

    def job(self, name, start, *lengths, first_step=1, error=None, is_running=False):
        """Steps of these lengths. With an error, the last one fails."""
        moment = start
        for step, length in enumerate(lengths, first_step):
            fails = error and step == first_step + len(lengths) - 1
            self.msdb.log(
                name,
                step,
                str(moment),
                _hhmmss(minutes(length)),
                FAILED if fails else SUCCEEDED,
                error if fails else None,
            )
            moment += minutes(length)
        if is_running:
            self.msdb.active(name, str(start))
        else:
            self.msdb.log(name, 0, str(start), _hhmmss(moment - start), FAILED if error else SUCCEEDED)

    def load(self, agent=(), catalog=()):
        sources = self.project.sources
        if self.msdb.rows["sysjobhistory"]:
            self.msdb.write()
            sources["agent"] = self.msdb.source(timezone="UTC", **dict(agent))
        if self.catalog.rows["executions"]:
            self.catalog.write()
            sources["catalog"] = self.catalog.source(timezone="UTC", **dict(catalog))
        if self.audit_rows:
            write_rows(self.audit_url, "DWLog", AUDIT_COLUMNS, self.audit_rows)
            sources["audit"] = {"kind": "run_log", "url": self.audit_url, "timezone": "UTC"}
        self.project.load()
        return self

    def told(self, now):
        """More rows are also a finding of their own, which is left out."""
        self.findings = [each for each in findings(self.project, now) if each.Kind != "volume"]
        return [(each.Kind, each.PackageName, each.Item, each.TaskName, each.Cause) for each in self.findings]

    def why(self, *arguments):
        return json.loads(self.project.ok("why", *arguments, "--json").out)

    def causes(self, *arguments):
        names = ("package", "item", "task", "cause")
        return [
            (*map(cause.get, names), round(cause["extra_sec"] / 60))
            for cause in self.why(*arguments)["causes"]
        ]

    def status(self, now):
        with self.project.session() as session:
            return {batch.phase: batch for batch in read_status(self.project.config, session, now).batches}


def _hhmmss(length):
    return int(f"{datetime.min + length:%H%M%S}")
