"""What can be chosen about the estate."""

import datetime as dt
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from typing import Any, Literal, Self

import numpy as np

Kind = Literal[
    "late_feed",
    "rows",
    "throughput",
    "stall",
    "contention",
    "failure",
    "step",
    "creep",
    "dropped",
    "missing",
    "outage",
]

CREEP_NIGHTS = 90


@dataclass(frozen=True)
class Incident:
    """Something that happens to one task, or to a job. What ``size`` means:

    late_feed    minutes more of waiting. It needs no package
    rows         times the rows, and the time follows. 0 is an empty load
    throughput   times the duration
    stall        minutes more
    contention   times the duration, while that week's index rebuild runs beside it
    failure      hours from the job's failure to its restart by hand, from the failed step
    step         times the duration, or ``by_rows`` the rows, from that night on
    creep        the same, reached evenly over CREEP_NIGHTS
    dropped      nothing. The package or item no longer runs, from that night on
    missing      nothing. The nightly job never starts. It needs no package
    outage       hours for which each run of the five-minute job fails, from ``at``. It needs no package
    """

    kind: Kind
    date: dt.date
    package: str | None = None  # by its first name, if it gets renamed
    item: str | None = None  # a table of LoadTable. Without one, all of them
    task: str | None = None  # by default the package's longest
    size: float = 3
    by_rows: bool = False
    mended: dt.date | None = None  # the first night without a change that lasts
    at: dt.time = dt.time(4)

    @property
    def lasts(self) -> bool:
        return self.kind in ("step", "creep", "dropped")

    def holds_on(self, date: dt.date) -> bool:
        return self.date <= date < (self.mended or dt.date.max) if self.lasts else self.date == date

    @property
    def changes_rows(self) -> bool:
        return self.kind == "rows" or self.by_rows


class Stream(IntEnum):
    """Each purpose has random numbers of its own, so that a switch changes nothing else."""

    DESIGN = auto()
    CHANGES = auto()
    INCIDENTS = auto()
    NIGHT = auto()
    OUTLIERS = auto()
    RERUNS = auto()
    DEVELOPERS = auto()
    OTHER_JOBS = auto()


@dataclass(frozen=True)
class Options:
    seed: int = 1
    nights: int = 400
    last_date: dt.date = dt.date(2026, 12, 15)
    timezone: str = "Europe/London"
    start: dt.time = dt.time(0, 30)  # of the nightly job, which takes about three hours
    deadline: dt.time = dt.time(6)

    tables: int = 80
    workers: int = 4
    longest_first: bool = False  # else the queue of tables has another order each night
    packages: int = 18  # children of the load's master
    lanes: int = 3

    incidents: tuple[Incident, ...] | None = None  # None draws them from the seed
    incident_rate: float = 0.08  # the share of nights that get one, after the first two weeks
    all_incidents: bool = False  # also draws those that slow nothing, and steps that are mended

    other_jobs: bool = True  # log backups, a five-minute job, the index rebuild and the integrity check
    developers: bool = True  # who run and break the packages of the Dev folder by day
    reruns: bool = True  # of single packages, at noon
    calendar: bool = True  # holidays and quarter ends
    heavy_tails: bool = True
    growth: bool = True
    renames_package: bool = True
    recreates_job: bool = True
    replaces_server: bool = True
    new_server_pace: float = 0.85  # times the duration

    def __post_init__(self) -> None:
        if min(self.nights, self.tables, self.workers, self.lanes) < 1 or self.packages < self.lanes:
            raise ValueError(
                "An estate needs a night, a table, a worker, a lane, and a package for each lane."
            )

    @classmethod
    def small(cls, **changes: Any) -> Self:
        """Quick to simulate and to load, and with nothing planted."""
        small = cls(nights=30, tables=12, packages=6, incidents=(), other_jobs=False)
        small = replace(small, renames_package=False, recreates_job=False, replaces_server=False)
        return replace(small, **changes)

    @property
    def dates(self) -> list[dt.date]:
        return [self.last_date - dt.timedelta(ago) for ago in reversed(range(self.nights))]

    def random(self, stream: Stream, date: dt.date = dt.date.min) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, date.toordinal()])
