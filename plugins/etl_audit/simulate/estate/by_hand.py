"""The packages that people run by day."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace

from etl_audit.simulate.estate.design import DEV_FOLDER, LOAD_MASTER, STAGE_MASTER, Package
from etl_audit.simulate.estate.options import Stream
from etl_audit.simulate.estate.runs import Run
from etl_audit.simulate.estate.schedule import Player
from etl_audit.simulate.estate.workload import Workload, Workloads

_RERUN_DAYS, _DEV_RUNS_A_DAY, _DEV_FAILURES = 0.15, 1.5, 0.3
_DEV_SIZE = 0.02  # of production's data


def reruns(workloads: Workloads, load: Workload, night_end: float) -> Iterator[Run]:
    """One of production's packages, again at about noon."""
    random, design = workloads.options.random(Stream.RERUNS, load.date), workloads.design
    start = workloads.calendar.at(load.date, dt.time(11, 45)) + random.uniform(0, 1800)
    if (
        workloads.options.reruns
        and load.date.weekday() < 5
        and random.random() < _RERUN_DAYS
        and start > night_end
    ):
        packages = design.tables if random.random() < 0.5 else design.children
        if (package := packages[random.integers(len(packages))]).number not in load.dropped:
            yield Player(workloads, load).execution(package, start, by_hand=True)


def developers_runs(workloads: Workloads, load: Workload) -> Iterator[Run]:
    """Masters and single packages of the Dev folder, on little data."""
    if not workloads.options.developers or load.date.weekday() >= 5:
        return
    random, design = workloads.options.random(Stream.DEVELOPERS, load.date), workloads.design
    for _ in range(random.poisson(_DEV_RUNS_A_DAY)):
        master, packages = (
            (STAGE_MASTER, design.tables) if random.random() < 0.5 else (LOAD_MASTER, design.children)
        )
        tried = packages[random.integers(len(packages))]
        size = _DEV_SIZE * random.uniform(0.3, 2)
        failures = {tried.main.number: 0.0} if random.random() < _DEV_FAILURES else {}
        small = replace(load, seconds=[each * size for each in load.seconds], failures=failures)
        started: Package | str = master if random.random() < 0.3 else tried
        start = workloads.calendar.at(load.date, dt.time(8)) + random.uniform(0, 8 * 3600)
        yield Player(workloads, small, DEV_FOLDER).execution(started, start, by_hand=True)
