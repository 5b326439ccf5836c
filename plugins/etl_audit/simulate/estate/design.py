"""What the estate is made of: its job, packages and tasks, with their sizes on the first night."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from etl_audit.simulate.estate.options import Incident, Options, Stream

NIGHTLY_JOB, REBUILD_JOB, POLL_JOB = "DW nightly", "Index rebuild", "Poll orders"
FOLDER, DEV_FOLDER, PROJECT = "DW", "Dev", "Warehouse"
FEED, STAGE_MASTER, LOAD_MASTER, CUBE = "Wait for feed", "StageMaster", "LoadWarehouse", "ProcessCube"
LOAD_TABLE = "LoadTable"
# The nightly job's steps, and the package that each starts.
STEPS = {FEED: None, "Stage": STAGE_MASTER, "Load": LOAD_MASTER, "Process cube": CUBE}

LONGEST_FEED_SEC = 720
_SHORTEST_TABLE_SEC, _LONGEST_TABLE_SEC = 3, 1500
_LONGEST_LANE_SEC = 5700
_SUBJECTS = (
    *("Customer", "Sales", "Product", "Order", "Store", "Invoice", "Supplier", "Payment"),
    *("Account", "Stock", "Employee", "Shipment", "Contract", "Return", "Campaign", "Ledger"),
)
_PARTS = ("", "Line", "History", "Address", "Type")


@dataclass(frozen=True)
class Task:
    number: int  # its place in Design.tasks
    package: int  # likewise
    name: str | None  # the feed's step has none
    seconds: float


@dataclass(frozen=True)
class Package:
    """LoadTable is one of these for each table. So is the feed's step."""

    number: int
    name: str
    item: str | None
    tasks: tuple[Task, ...]
    main: Task  # the longest, whose time follows the rows
    rows: int | None
    growth: float  # of its rows, per year


class Design:
    """All loading is by Execute SQL tasks, so the catalog has no "wrote N rows"."""

    def __init__(self, options: Options) -> None:
        self._random = options.random(Stream.DESIGN)
        self.tasks: list[Task] = []
        self.packages: list[Package] = []
        self.feed = self._add(FEED, {None: LONGEST_FEED_SEC / 2}, has_rows=False)
        self.cube = self._add(CUBE, {"AS Process dimensions": 200, "AS Process facts": 1000}, has_rows=False)
        self.tables = self._tables(options.tables)
        self.lanes = self._lanes(options.packages, options.lanes)
        self.children = [package for lane in self.lanes for package in lane]

    def struck_by(self, incident: Incident) -> list[Task]:
        if incident.kind in ("missing", "outage"):
            return []
        name = FEED if incident.kind == "late_feed" else incident.package
        found = [
            task
            for package in self.packages
            if package.name == name and incident.item in (None, package.item)
            for task in package.tasks
            if (task.name == incident.task if incident.task else task is package.main)
        ]
        if not found:
            raise ValueError(f"The estate has no such work: {incident}")
        return found

    def _tables(self, count: int) -> list[Package]:
        # Many are small, and a few large.
        places = self._random.permutation(np.linspace(1, 0, count) ** 1.3)
        seconds = _SHORTEST_TABLE_SEC * (_LONGEST_TABLE_SEC / _SHORTEST_TABLE_SEC) ** places
        names = [subject + part for part, subject in product(_PARTS, _SUBJECTS)]
        return [
            self._add(LOAD_TABLE, {"SQL Truncate": 0.2, "SQL Copy rows": each}, item=_nth(names, number))
            for number, each in enumerate(seconds.tolist())
        ]

    def _lanes(self, count: int, lanes: int) -> list[list[Package]]:
        """Dimensions, then facts. The second lane is close behind the first, and the others have time to spare."""
        names = [("Fact" if place % 2 else "Dim") + subject for place, subject in enumerate(_SUBJECTS)]
        names += [("Dim" if place % 2 else "Fact") + subject for place, subject in enumerate(_SUBJECTS)]
        dealt = sorted(_nth(names, number) for number in range(count))
        found = []
        for lane in range(lanes):
            own = dealt[lane::lanes]
            weights = self._random.lognormal(0, 0.5, len(own)) * [4 if "Fact" in name else 1 for name in own]
            total = _LONGEST_LANE_SEC * 0.92 ** (lane**2)
            found.append(
                [
                    self._add(
                        name, {"SQL Prepare": 0.12 * each, "SQL Merge": 0.88 * each, "SQL Statistics": 8}
                    )
                    for name, each in zip(own, (total * weights / weights.sum()).tolist(), strict=True)
                ]
            )
        return found

    def _add(
        self, name: str, seconds: dict[str | None, float], item: str | None = None, has_rows: bool = True
    ) -> Package:
        number = len(self.packages)
        tasks = tuple(Task(n, number, *task) for n, task in enumerate(seconds.items(), len(self.tasks)))
        main = max(tasks, key=lambda task: task.seconds)
        rows = round(main.seconds * self._random.lognormal(8, 0.6)) if has_rows else None
        growth = self._random.uniform(0.05, 0.4) if has_rows and self._random.random() < 0.8 else 0
        self.tasks += tasks
        self.packages.append(Package(number, name, item, tasks, main, rows, growth))
        return self.packages[-1]


def _nth(names: list[str], number: int) -> str:
    turn, place = divmod(number, len(names))
    return f"{names[place]}{turn + 1 if turn else ''}"
