"""How long each task takes on one night, and how many rows each package writes."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from etl_audit.simulate.estate.calendar import VOLUMES, Calendar
from etl_audit.simulate.estate.design import Design, Package
from etl_audit.simulate.estate.options import CREEP_NIGHTS, Incident, Options, Stream

_FIXED_SHARE = 0.2  # of a main task's time, which does not follow the rows


@dataclass(frozen=True)
class Workload:
    date: dt.date
    seconds: list[float]  # by task
    rows: list[int]  # by package
    lags: list[float]  # by package: about a second, which the server needs to start it
    queue: list[Package]  # the tables, in the order in which the workers take them
    failures: dict[int, float] = field(
        default_factory=dict
    )  # by task: seconds from the failure to the restart
    dropped: frozenset[int] = frozenset()  # the packages that do not run


@dataclass(frozen=True)
class Workloads:
    options: Options
    design: Design
    calendar: Calendar

    def on(self, date: dt.date, incidents: Iterable[Incident] = (), usual: bool = False) -> Workload:
        """The draws are the same whatever the incidents. ``usual`` leaves out noise, and a heavy day's rows."""
        options, design = self.options, self.design
        random, packages, tasks = options.random(Stream.NIGHT, date), design.packages, design.tasks
        noise, day = 0 if usual else 1, VOLUMES.get(self.calendar.day(date), 1)
        years = (date - self.calendar.first).days / 365 * options.growth
        volume = random.lognormal(0, 0.06 * noise, len(packages)) * (min(day, 1) if usual else day)
        volume *= [1 + package.growth * years for package in packages]
        seconds = random.lognormal(0, 0.05 * noise, len(tasks)) * [task.seconds for task in tasks]
        seconds *= self.calendar.pace(date)
        seconds[design.feed.main.number] = design.feed.main.seconds * (1 + random.uniform(-1, 1) * noise)
        lags = random.uniform(0.6, 1.4, len(packages))
        queue = [design.tables[place] for place in random.permutation(len(design.tables))]
        if options.longest_first:
            queue.sort(key=lambda table: -table.main.seconds)

        waits, failures, dropped = np.zeros(len(tasks)), {}, set()
        for incident in incidents:
            for task in design.struck_by(incident):
                if incident.kind == "failure":
                    failures[task.number] = incident.size * 3600
                elif incident.kind == "dropped":
                    dropped.add(task.package)
                elif incident.kind in ("late_feed", "stall"):
                    waits[task.number] += incident.size * 60
                elif incident.changes_rows:
                    volume[task.package] *= _factor(incident, date)
                else:
                    seconds[task.number] *= _factor(incident, date)
        loads = [package for package in packages if package.rows is not None]
        seconds[[package.main.number for package in loads]] *= (
            _FIXED_SHARE + (1 - _FIXED_SHARE) * volume[[package.number for package in loads]]
        )
        rows = (volume * [package.rows or 0 for package in packages]).round().astype(int)
        times = (seconds + waits).tolist()
        return Workload(date, times, rows.tolist(), lags.tolist(), queue, failures, frozenset(dropped))


def _factor(incident: Incident, date: dt.date) -> float:
    reached = min(((date - incident.date).days + 1) / CREEP_NIGHTS, 1) if incident.kind == "creep" else 1
    return 1 + (incident.size - 1) * reached
