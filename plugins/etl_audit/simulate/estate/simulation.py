"""The estate as a whole: its nights, everything that ran, and its logs."""

import datetime as dt
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import pyarrow as pa

from etl_audit.simulate.estate.by_hand import developers_runs, reruns
from etl_audit.simulate.estate.calendar import Calendar, moment_of
from etl_audit.simulate.estate.design import Design
from etl_audit.simulate.estate.incidents import planted
from etl_audit.simulate.estate.logs import log_tables, source_settings
from etl_audit.simulate.estate.options import Options
from etl_audit.simulate.estate.other_jobs import moved_rebuild, scheduled_jobs
from etl_audit.simulate.estate.runs import Run, as_table
from etl_audit.simulate.estate.truth import Night
from etl_audit.simulate.estate.workload import Workloads
from etl_audit.simulate.write import LogTable, write_tables


class OrdinaryEstate:
    """``end`` is the late afternoon of the last date, when nothing runs."""

    def __init__(self, options: Options) -> None:
        self.options, self.design = options, Design(options)
        self.calendar = Calendar(options, self.design)
        self.incidents = planted(options, self.design, self.calendar)
        self.holidays = [date for date in options.dates if self.calendar.day(date) in ("closed", "holiday")]
        self.end = moment_of(self.calendar.eve(options.last_date + dt.timedelta(1)))
        self._workloads = Workloads(options, self.design, self.calendar)

    @cached_property
    def nights(self) -> list[Night]:
        """Those with a load."""
        missing = {incident.date for incident in self.incidents if incident.kind == "missing"}
        dates = [date for date in self.options.dates if self.calendar.day(date) != "closed"]
        dates = [date for date in dates if date not in missing]
        nights = [Night(self._workloads, date, self.incidents) for date in dates]
        for night, following in pairwise(nights):
            if night.first_success > following.start:
                raise ValueError(f"The night of {night.date} runs into the next. Plant smaller incidents.")
        return nights

    def night(self, date: dt.date) -> Night:
        return {night.date: night for night in self.nights}[date]

    @cached_property
    def runs(self) -> pa.Table:
        """Everything that ran, whichever logs show it. ``runs.py`` has the columns."""
        return as_table(self._roots())

    def sources(self, url: str) -> dict[str, dict[str, Any]]:
        """For a configuration. One database stands in for msdb, SSISDB and the audit table's."""
        return source_settings(self.options, url)

    def tables(self, until: dt.datetime | None = None) -> list[LogTable]:
        return log_tables(self.options, self.calendar, self.runs, until or self.end)

    def write(self, url: str, until: dt.datetime | None = None) -> None:
        """Replace the logs in that database with those of the moment."""
        write_tables(self.tables(until), url)

    def visits(self, until: dt.datetime | None = None) -> list[dt.datetime]:
        """The fewest moments at which to load, so as to hold all history up to ``until``.

        A dropped job takes its history along, and a new server starts with an empty msdb and catalog.
        """
        losses = sorted(filter(None, {self.calendar.recreated, self.calendar.replaced}))
        last = until or self.end
        return [
            *(moment for date in losses if (moment := moment_of(self.calendar.eve(date) - 1)) < last),
            last,
        ]

    def _roots(self) -> Iterator[tuple[dt.date, Run]]:
        nights = {night.date: night for night in self.nights}
        for date in self.options.dates:
            found = list(scheduled_jobs(self.options, self.calendar, date, self.incidents))
            if night := nights.get(date):
                found += [*night.jobs, *self._rebuilds(night)]
                if date not in self.holidays:
                    load = self._workloads.on(
                        date, [each for each in self.incidents if each.lasts and each.holds_on(date)]
                    )
                    found += reruns(self._workloads, load, night.jobs[-1].end)
                    found += developers_runs(self._workloads, load)
            yield from ((date, run) for run in found)

    def _rebuilds(self, night: Night) -> Iterator[Run]:
        slowed = [
            run
            for incident in night.incidents
            if incident.kind == "contention"
            for job in night.jobs
            for run in job.walk()
            if run.name == self.calendar.name(incident.package or "", night.date)
            and incident.item in (None, run.item)
        ]
        if slowed:
            yield moved_rebuild(slowed, self.calendar.pace(night.date))
