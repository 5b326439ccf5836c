"""Simulated years with known incidents, and the score of a detector's alarms on them."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.stats.grid import Floats, days_of, to_date, to_day
from etl_audit.simulate import Estate, Incident, Package, Rhythm, Task, simulate

NIGHTS = 365
FIRST_DAY = to_day(dt.date(2026, 1, 1))
# The standard deviation of the logarithm, and its correlation from night to night.
NOISES = {"calm": (0.04, 0.0), "noisy": (0.12, 0.0), "spells": (0.10, 0.7)}
WEEKS = ((1.0,) * 7, (1, 1, 1, 1, 1, 0.4, 0.4), (1.5, 1, 1, 1, 1.1, 1, 1), (1, 1, 1, 1, 1, 1, 2.2))
MONTHS = ((1.0, 1.0), (2.5, 1.0), (1.0, 1.8))
SIZES = {"spike": (1.8, 5.0), "step": (1.3, 2.5), "creep": (1.4, 2.5)}
# What befalls each of a year's 90 tasks: 80 incidents in all.
FATES = [("spike",)] * 20 + [("step",)] * 20 + [("creep",)] * 20 + [()] * 20
FATES += [("step", "spike")] * 5 + [("creep", "spike")] * 5


class Planted(NamedTuple):
    task: int
    kind: str
    night: int
    cause: str
    window: range  # the nights on which an alarm counts as finding it


class Alarm(NamedTuple):
    task: int
    night: int
    kind: str = ""


@dataclass(frozen=True)
class Year:
    """A row per task and a column per night."""

    seconds: Floats
    rows: Floats
    planted: list[Planted]
    estate: Estate


def year(seed: int) -> Year:
    random = np.random.default_rng([seed, 5])
    rhythms = list(product(NOISES.values(), WEEKS, MONTHS))
    packages, incidents, planted = [], [], []
    for task, kinds in enumerate(FATES):
        (noise, spells), weekdays, (month_start, month_end) = rhythms[random.integers(len(rhythms))]
        rhythm = Rhythm(noise, spells, 0.03, weekdays, month_start, month_end)
        name = f"{task:03}"
        packages.append(Package(name, (Task(name, random.uniform(200, 500), 10**6, rhythm=rhythm),)))
        for kind in kinds:
            days = int(random.integers(90, 181))
            night = int(random.integers(45, NIGHTS - {"spike": 0, "step": 21, "creep": days}[kind]))
            size = float(np.exp(random.uniform(*np.log(SIZES[kind]))))
            cause = ("rows", "throughput")[random.integers(2)]
            incidents.append(Incident(kind, to_date(FIRST_DAY + night), name, name, cause, size, days))
            early, late = {"spike": (1, 1), "step": (7, 14), "creep": (28, days + 14)}[kind]
            planted.append(Planted(task, kind, night, cause, range(night - early, night + late + 1)))
    estate = Estate(
        seed=seed,
        nights=NIGHTS,
        first_night=to_date(FIRST_DAY),
        layout="master",
        packages=tuple(Package(p.name, p.tasks, lane) for lane, p in enumerate(packages)),
        incidents=tuple(incidents),
    )
    runs = simulate(estate).task_runs
    runs = runs.filter(runs["RowsWritten"].is_valid())
    cell = runs["TaskName"].cast("int64").to_numpy(), days_of(runs["LoadDatekey"].to_numpy()) - FIRST_DAY
    seconds, rows = np.full((2, len(FATES), NIGHTS), np.nan)
    seconds[cell], rows[cell] = runs["DurationSec"].to_numpy(), runs["RowsWritten"].to_numpy()
    return Year(seconds, rows, planted, estate)


def matched(planted: list[Planted], alarms: Iterable[Alarm]) -> tuple[dict[Planted, list[Alarm]], int]:
    """The alarms that found each incident, and the number of false alarms.

    Further alarms inside an incident's window cost nothing, and false ones on neighbouring nights count once.
    """
    found: dict[Planted, list[Alarm]] = {}
    by_task: dict[int, list[Planted]] = {}
    for incident in sorted(planted, key=lambda incident: len(incident.window)):
        by_task.setdefault(incident.task, []).append(incident)
    false = set()
    for alarm in alarms:
        fitting = [incident for incident in by_task.get(alarm.task, []) if alarm.night in incident.window]
        if fitting:
            # One alarm finds one incident: that of its own kind, else the shortest.
            found.setdefault(min(fitting, key=lambda incident: incident.kind != alarm.kind), []).append(alarm)
        else:
            false.add((alarm.task, alarm.night))
    return found, sum((task, night - 1) not in false for task, night in false)
