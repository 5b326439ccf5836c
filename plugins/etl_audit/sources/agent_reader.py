"""Reads msdb: the history by id, and the jobs that have started and not stopped."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.db.source_database import SourceDatabase
from etl_audit.redact import redact
from etl_audit.sources.numbered import NumberedReader
from etl_audit.sources.pieces import Rows
from etl_audit.sources.reading import Chunk, Held, Watermark

CAP_REMEDY = "Raise the limits in the Agent's properties, under History, or load more often."
_JOBS_NAMED = 5

# dtexec's options that name a package. The Agent's dialog writes their value as "\"path\"".
_DTEXEC = re.compile(
    r'(?:^|\s)[/-](isserver|iss|file|f|sql|sq|dts|d|package|pack)\s+(?:"\\"(.+?)\\""|"([^"]+)"|([^\s"]+))',
    re.IGNORECASE,
)
# The text before one of dtexec's own options. An SSIS step holds nothing but those.
_RUNS_DTEXEC = re.compile(r"\A\s*[/-]|dtexec[^&|\n]*\Z", re.IGNORECASE)
_CREATE_EXECUTION = re.compile(r"@(folder|project|package)_name\s*=\s*N?'([^']+)'", re.IGNORECASE)


def called_package(command: str) -> str | None:
    """The one package that a step's command runs: its name, or in a catalog ``folder/project/name``."""
    command = redact(command)
    found = set()
    for match in _DTEXEC.finditer(command):
        option, *spellings = match.groups("")
        path = re.split(r"[\\/]", "".join(spellings))
        # To another program, -d or -f can be anything, a password too.
        if path[-1].lower().endswith(".dtsx") or _RUNS_DTEXEC.search(command, 0, match.start() + 2):
            found.add("/".join(path[-3:]) if option.lower().startswith("iss") else path[-1])
    given = [(part.lower(), value) for part, value in _CREATE_EXECUTION.findall(command)]
    if sorted(part for part, _ in given) == ["folder", "package", "project"]:
        found.add("{folder}/{project}/{package}".format(**dict(given)))
    return found.pop() if len(found) == 1 else None


class AgentReader:
    def __init__(
        self, db: SourceDatabase, schema: str, since: datetime | None, audits: Callable[[str], bool]
    ) -> None:
        self.db, self.audits = db, audits
        self.history, self.jobs = db.table(f"{schema}.sysjobhistory"), db.table(f"{schema}.sysjobs")
        # Amazon RDS denies sysjobsteps.
        self.steps = db.optional_table(f"{schema}.sysjobsteps")
        self.activity = db.optional_table(f"{schema}.sysjobactivity")
        self.numbered = NumberedReader(
            db,
            self.history,
            id=self.history.instance_id,
            time=f"(CAST({self.history.run_date} AS bigint) * 1000000 + {self.history.run_time})",
            read=self._read_history,
            since=since,
            ids_per_chunk=50_000,
            time_literal=lambda moment: f"{moment:%Y%m%d%H%M%S}",
        )

    def new_rows(self, watermark: Watermark, held: Held) -> Iterator[Chunk]:
        """The watermark also holds the ``activity`` as last read, and the ``jobs`` seen in the history."""
        # Before the history, so that a job which ends in between has its end there.
        activity, before = self._read_activity(), watermark.get("activity", [])
        reached, jobs, cut = watermark, set(watermark.get("jobs", ())), self._cut_by_cap(watermark)
        # History rows never change, so a running job is no reason to go back to open_id.
        for chunk in self.numbered.new_rows(watermark, replace(held, open_id=None)):
            jobs.update(chunk.rows["history"]["job_id"].unique().to_pylist())
            reached = {**(chunk.watermark or {}), "activity": before, "jobs": sorted(jobs)}
            has_new_rows = reached.get("id", 0) > watermark.get("id", 0)
            yield replace(chunk, watermark=reached, lost=(cut if has_new_rows else None) or chunk.lost)
            cut = None if has_new_rows else cut

        gone = [
            {**row, "state": "gone"}
            for row in before
            if row["state"] == "alive" and row not in activity and {**row, "state": "cut off"} not in activity
        ]
        changed = [row for row in activity if row not in before]
        yield Chunk({"activity": pa.Table.from_pylist(changed + gone)}, {**reached, "activity": activity})

    def newest_rows(self) -> Iterator[Chunk]:
        yield Chunk({"activity": pa.Table.from_pylist(self._read_activity())})
        yield from self.numbered.newest_rows()

    def rows_between(self, start: datetime, end: datetime) -> Iterator[Chunk]:
        # Only a load follows a job that is alive, and so would notice that it is no longer.
        cut_off = [
            row
            for row in self._read_activity()
            if row["state"] == "cut off" and start <= datetime.fromisoformat(row["row_time"]) < end
        ]
        yield from self.numbered.rows_between(start, end)
        yield Chunk({"activity": pa.Table.from_pylist(cut_off)})

    def kept_history(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self._query("kept", log=self.history, jobs=self.jobs).to_pylist()
        return rows

    def _cut_by_cap(self, watermark: Watermark) -> str | None:
        """The cap per job takes rows from the middle of the table. Ids also jump when the server restarts, so
        rows count as lost only where a job has none left from before the missing ids.
        """
        if "id" not in watermark:
            return None
        hole = self._query("missing", log=self.history, watermark=int(watermark["id"])).to_pylist()[0]
        if hole["first_missing"] is None:
            return None
        names = sorted(
            job["job_name"]
            for job in self.kept_history()
            if job["job_id"] in watermark.get("jobs", ())
            and job["first_id"] > hole["first_missing"]
            and self.audits(job["job_name"])
        )
        if not names:
            return None
        more = f" and {len(names) - _JOBS_NAMED} more" if len(names) > _JOBS_NAMED else ""
        return (
            f"The Agent's cap purged history of {', '.join(names[:_JOBS_NAMED])}{more} before a load could "
            f"read it. {CAP_REMEDY}"
        )

    def _read_history(self, ids: str) -> Rows:
        server = f"history.{self.history.server}" if self.history.has("server") else "NULL"
        rows = self._query("history", log=self.history, jobs=self.jobs, server=server, ids=ids)
        # Steps get renumbered, but a name is unique in its job.
        names = (rows[column].cast(pa.string()) for column in ("job_id", "step_name"))
        steps = pc.index_in(pc.binary_join_element_wise(*names, "|"), pa.array(self._packages, pa.string()))
        packages = pa.array(self._packages.values(), pa.string()).take(steps)
        return {"history": rows.append_column("package", packages)}

    @cached_property
    def _packages(self) -> dict[str, str | None]:
        """By job and step. The command itself goes no further, because it can hold passwords."""
        if not self.steps:
            return {}
        return {
            f"{step['job_id']}|{step['step_name']}": called_package(step["command"] or "")
            for step in self._query("commands", log=self.steps).to_pylist()
        }

    def _read_activity(self) -> list[dict[str, Any]]:
        if not self.activity:
            return []
        rows = self._query("activity", log=self.activity, jobs=self.jobs).to_pylist()
        plain = [{**row, "row_id": int(row["row_id"]), "row_time": str(row["row_time"])[:19]} for row in rows]
        return sorted(plain, key=str)

    def _query(self, name: str, **parts: object) -> pa.Table:
        return self.db.query(f"sources/agent/select_{name}", **parts)
