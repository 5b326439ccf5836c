"""The estates of planning.py. Each can be loaded, and played on into the future with a change."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from etl_audit import simulate as lanes
from etl_audit.simulate.estate import Incident, Options, OrdinaryEstate
from scoring import Folder, Site

TEN_MINUTES = 600


class Work(NamedTuple):
    package: str
    task: str | None = None
    item: str | None = None

    def __str__(self) -> str:
        whole = f"{self.package}[{self.item}]" if self.item else self.package
        return f"{self.task} in {whole}" if self.task else whole


@dataclass(frozen=True)
class Change:
    shares: dict[Work, float] = field(default_factory=dict)
    longest_first: bool = False
    one_more_worker: bool = False


class Trial:
    """``tasks`` has the planned seconds of each. ``planted`` is what ``changed`` put into its history."""

    folder: Folder
    tasks: dict[Work, float]
    planted = Change()

    def __init__(self, name: str, seed: int, dates: list[dt.date]) -> None:
        self.name, self.seed, self.dates = name, seed, dates

    def ask(self, *arguments: object) -> dict[str, Any]:
        self.load_once()
        return self.folder.ask(*arguments)

    def load_once(self) -> None:
        if not (mark := self.folder.config.with_name("loaded")).exists():
            self.load()
            mark.touch()
        self.folder.now = dt.datetime.combine(self.dates[-1], dt.time(17))

    def coming(self, nights: int) -> list[dt.date]:
        return [self.dates[-1] + dt.timedelta(ahead + 1) for ahead in range(nights)]

    @cached_property
    def packages(self) -> dict[Work, float]:
        """Those that do work, and not the masters around them."""
        found: dict[Work, float] = {}
        for work, seconds in self.tasks.items():
            whole = work._replace(task=None)
            found[whole] = found.get(whole, 0) + seconds
        return found

    def changed(self, day: dt.date, path: Path) -> "Trial":
        """From that day, the two tasks nearest to ten minutes take 20% more and 20% less."""
        nearest = sorted(
            filter(lambda work: work.task, self.tasks), key=lambda work: abs(self.tasks[work] - TEN_MINUTES)
        )
        change = Change(dict(zip(nearest, (1.2, 0.8), strict=False)))
        trial = self._with(change, day, path)
        trial.planted = change
        return trial

    def load(self) -> None:
        raise NotImplementedError

    def play(self, change: Change, more_nights: int) -> dict[dt.date, float]:
        """Each night's seconds from its first start to its success."""
        raise NotImplementedError

    def _with(self, change: Change, day: dt.date, path: Path) -> "Trial":
        raise NotImplementedError


class Ordinary(Trial):
    """Five weeks have nothing planted. The future of a year has incidents of its own, which no forecast can know."""

    def __init__(self, name: str, options: Options, path: Path) -> None:
        super().__init__(name, options.seed, options.dates)
        self._estate = OrdinaryEstate(options)
        self._site = self.folder = Site(self._estate, path)
        packages = self._estate.design.packages
        self._all = {Work(each.name, task.name, each.item): task for each in packages for task in each.tasks}
        self.tasks = {work: task.seconds for work, task in self._all.items()}

    def load(self) -> None:
        self._site.load(self._estate.end)

    def play(self, change: Change, more_nights: int) -> dict[dt.date, float]:
        past = self._estate
        options = replace(
            past.options, nights=len(self.dates) + more_nights, last_date=self.coming(more_nights)[-1]
        )
        new = [each for each in OrdinaryEstate(options).incidents if each.date > self.dates[-1]]
        estate = OrdinaryEstate(
            replace(
                options,
                incidents=(*past.incidents, *new, *self._steps(change, self.dates[0])),
                workers=options.workers + change.one_more_worker,
                longest_first=change.longest_first,
            )
        )
        estate.calendar.replaced = past.calendar.replaced
        return {night.date: night.duration_sec for night in estate.nights}

    def _with(self, change: Change, day: dt.date, path: Path) -> Trial:
        return Ordinary(self.name, replace(self._estate.options, incidents=self._steps(change, day)), path)

    def _steps(self, change: Change, day: dt.date) -> tuple[Incident, ...]:
        return tuple(
            Incident("step", day, task.package, task.item, task.task, share)
            for work, share in change.shares.items()
            for task in self._all
            if work in (task, task._replace(task=None))
        )


class Lanes(Trial):
    """One master with lanes, in sysssislog."""

    def __init__(self, name: str, estate: lanes.Estate, path: Path) -> None:
        super().__init__(
            name, estate.seed, [estate.first_night + dt.timedelta(n) for n in range(estate.nights)]
        )
        self._estate, self.folder = estate, Folder(path)
        packages = () if isinstance(estate.packages, int) else estate.packages
        self.tasks = {Work(each.name, task.name): task.seconds for each in packages for task in each.tasks}

    def load(self) -> None:
        simulation, folder = lanes.simulate(self._estate), self.folder
        lanes.write_log(simulation.log, folder.url, "sysssislog")
        folder.configure(
            sources={"log": {**simulation.source_settings, "url": folder.url, "table": "sysssislog"}}
        )
        folder.now = dt.datetime.combine(self.dates[-1], dt.time(17))
        folder.run("load")

    def play(self, change: Change, more_nights: int) -> dict[dt.date, float]:
        estate = replace(self._changed(change, self.dates[0]), nights=len(self.dates) + more_nights)
        batches = lanes.simulate(estate).batches.to_pylist()
        return {each["StartTime"].date(): each["DurationSec"] for each in batches}

    def _with(self, change: Change, day: dt.date, path: Path) -> Trial:
        return Lanes(self.name, self._changed(change, day), path)

    def _changed(self, change: Change, day: dt.date) -> lanes.Estate:
        steps = (
            lanes.Incident("step", day, work.package, work.task, "throughput", max(share, 1e-6))
            for work, share in change.shares.items()
        )
        return replace(self._estate, incidents=(*self._estate.incidents, *steps))


def ordinary(name: str, seed: int, nights: int, last: dt.date, path: Path, **shape: Any) -> Trial:
    options = Options(seed, nights, last, **shape)
    if nights < 100:
        options = replace(
            options, incidents=(), renames_package=False, recreates_job=False, replaces_server=False
        )
    else:  # they bear on no forecast, and take a third of the time to load
        options = replace(options, other_jobs=False, developers=False)
    return Ordinary(name, options, path)


def competing(name: str, seed: int, nights: int, last: dt.date, path: Path) -> Trial:
    """Three lanes of uneven packages within a tenth of each other, then a year in which the shortest overtakes.

    Weekends are light, month ends heavy, and the noise comes in spells.
    """
    random, packages = np.random.default_rng(seed), []
    for lane, total in enumerate((7200, random.uniform(6500, 7000), random.uniform(4500, 5500))):
        sizes = random.lognormal(0, 0.7, random.integers(3, 9))
        for number, seconds in enumerate((total * sizes / sizes.sum()).tolist()):
            flow = lanes.Task("DFT-Load", seconds * 0.8, int(seconds * 1000))
            packages.append(
                lanes.Package(f"Load{lane}{number}", (lanes.Task("SQL-Prepare", seconds * 0.2), flow), lane)
            )
    first, grower = (
        last - dt.timedelta(nights - 1),
        max(packages[-3:], key=lambda each: each.tasks[1].seconds),
    )
    size = 1 + random.uniform(4000, 6000) / grower.tasks[1].seconds
    creep = lanes.Incident("creep", first + dt.timedelta(100), grower.name, "DFT-Load", "rows", size, 500)
    estate = lanes.Estate(
        seed,
        deadline="06:00",
        nights=nights,
        first_night=first,
        layout="master",
        packages=tuple(packages),
        rhythm=lanes.Rhythm(spells=0.3, weekdays=(1.2, 1, 1, 1, 1, 0.6, 0.6), month_end=1.5),
        incidents=(creep,) if nights > 100 else (),
    )
    return Lanes(name, estate, path)


ESTATES: dict[str, Callable[[str, int, int, dt.date, Path], Trial]] = {
    "ordinary": ordinary,
    # Only growth, the calendar and heavy tails.
    "calm": partial(ordinary, incidents=(), replaces_server=False, other_jobs=False),
    "wide": partial(ordinary, tables=30, workers=6, packages=30, lanes=5, other_jobs=False),
    "competing": competing,
}
