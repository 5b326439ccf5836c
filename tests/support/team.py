"""A team whose jobs log to one audit table, with a clock that the test moves. Times are the log's wall clock."""

import datetime as dt
import json
from zoneinfo import ZoneInfo

import numpy as np

from etl_audit import clock
from support.project import Project
from support.tables import write_rows

FIRST = dt.datetime(2026, 4, 6)  # a Monday
COLUMNS = {"LogId": "int", "PackageName": "varchar(200)", "Started": "datetime2", "Ended": "datetime2"}
COLUMNS |= {"RowCount": "int", "Error": "varchar(400)"}


def at(night, time="00:00"):
    hours, minutes = map(int, time.split(":"))
    return FIRST + dt.timedelta(night, hours=hours, minutes=minutes)


class Team:
    def __init__(self, folder, monkeypatch, webhook, zone="UTC"):
        self._url, self._monkeypatch, self._webhook = f"duckdb:///{folder}/log.duckdb", monkeypatch, webhook
        self._runs, self._random, self._zone = [], np.random.default_rng(1), ZoneInfo(zone)
        columns = {"start": "Started", "end": "Ended", "rows": "RowCount", "error": "Error"}
        self.source = {
            "kind": "run_log",
            "url": self._url,
            "table": "RunLog",
            "timezone": zone,
            "columns": columns,
        }
        self.project = Project(folder / "project", {"log": self.source}, alerts=[webhook.url])

    def ran(self, name, start, minutes, rows=None, error=None, noise=0.03):
        """Returns its end."""
        end = start + dt.timedelta(seconds=round(minutes * 60 * self._random.lognormal(0, noise)))
        self._runs.append((start, end, name, rows and round(rows * self._random.lognormal(0, noise)), error))
        return end

    def set_clock(self, now):
        class Stopped(dt.datetime):
            @classmethod
            def now(cls, tz=None):
                return now.replace(tzinfo=self._zone).astimezone(tz)

        self._monkeypatch.setattr(clock, "datetime", Stopped)

    def load(self, now):
        """The log as it stood then."""
        begun = sorted((run for run in self._runs if run[0] <= now), key=lambda run: run[0])
        rows = [
            (number, name, str(start), *((str(end), *outcome) if end <= now else (None, None, None)))
            for number, (start, end, name, *outcome) in enumerate(begun, 1)
        ]
        write_rows(self._url, "RunLog", COLUMNS, rows)
        self.set_clock(now)
        self.project.load()

    def alerts(self, now=None):
        """Load, where a time is given, and analyze. Returns the type and title of each new message."""
        if now:
            self.load(now)
        self._webhook.messages.clear()
        self.printed = self.project.ok("analyze").out
        self.messages = list(self._webhook.messages)
        return sorted((each["type"], each["title"].removeprefix("etl-audit: ")) for each in self.messages)

    def findings(self, *arguments):
        return json.loads(self.project.ok("findings", "--json", *arguments).out)["findings"]

    def told(self, *arguments, keys=("kind", "severity", "state")):
        """Each finding's package, or else its phase, and those keys."""
        return sorted(
            (each["package"] or each["phase"], *map(each.get, keys)) for each in self.findings(*arguments)
        )

    def marked(self):
        """What ``status`` says needs a look, but for findings."""
        status = json.loads(self.project.ok("status", "--json").out)
        batches = {each["phase"] for each in status["batches"] if each["needs_attention"]}
        return batches | {each["source"] for each in status["sources"] if each["needs_attention"]}
