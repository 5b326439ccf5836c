"""One night as a tree, across all logs, with each node beside its baseline and its times on earlier nights."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import count

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.runs import STOPPED, Condition, Level, Run, grouped, in_order, in_trees, read_runs
from etl_audit.analyze.stats.grid import Floats, median
from etl_audit.analyze.stats.history import Baseline, Usual, shared_out
from etl_audit.analyze.stats.nights import EARLIER_NIGHTS
from etl_audit.warehouse.session import Query, Session

# Logs round to seconds, and one run takes a moment to follow another.
MOMENT_SEC = 2.0
START, END, VALIDATION, TOTAL, BUSY, ITERATIONS, RUNS, ROWS, ROWS_READ = range(9)
_EPOCH = datetime(1970, 1, 1)
_ALL = sa.true()


@dataclass(eq=False)
class Node:
    """A run, or all runs of a series that its parent makes many times. Times are seconds since 1970.

    ``earlier`` has the rows START to ROWS_READ, and a column per night.
    """

    runs: list[Run]
    start: float
    end: float
    baseline: Baseline | None  # of all its runs together
    earlier: Floats
    # It had already succeeded tonight, and usually runs once.
    is_repeat: bool = False
    hides_tasks: bool = False
    inside: list["Node"] = field(default_factory=list)
    # The containers and calling tasks in which it ran.
    around: list["Node"] = field(default_factory=list)
    # Only where it stands for a loop: what took turns in it.
    body: list["Node"] = field(default_factory=list)

    @property
    def run(self) -> Run:
        return self.runs[-1]

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @cached_property
    def total(self) -> float:
        return self.seconds if len(self.runs) == 1 else sum(run.seconds or 0 for run in self.runs)

    @cached_property
    def iterations(self) -> int:
        return 1 if self.body else sum(run.iterations or 1 for run in self.runs)

    @cached_property
    def busy(self) -> float:
        """The time in which it worked. What runs in a loop rests between its first start and its last end."""
        worked = sum(run.busy_sec or run.seconds or 0 for run in self.runs)
        return min(worked or self.seconds, self.seconds) if self.iterations > 1 else self.seconds

    @property
    def validation(self) -> float:
        return self.runs[0].validation_sec or 0.0

    @property
    def parts(self) -> list["Node"]:
        return self.body or [self]

    @property
    def usual_span(self) -> float:
        return typical(self.earlier[END] - self.earlier[START])

    def usual_tail(self, inside: list["Node"]) -> float:
        """For how long it usually goes on after the last of these."""
        return typical((self.earlier[END] - np.fmax.reduce([node.earlier[END] for node in inside])).clip(0))

    def held(self) -> Iterator["Node"]:
        """Every node inside it, at any depth."""
        for inner in self.inside:
            yield inner
            yield from inner.held()


def typical(values: Floats, default: float = 0.0) -> float:
    """The median of those nights that have a value."""
    middle = float(median(values))
    return default if np.isnan(middle) else middle


def to_seconds(moment: datetime) -> float:
    return (moment - _EPOCH).total_seconds()


def to_moment(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)


def added(values: Iterable[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return sum(present) if present else None


class Earlier:
    """What each series added up to in the trees of some batches. Only those tasks count that meet ``tasks``."""

    def __init__(self, session: Session, batches: Sequence[Run], tasks: Condition = _ALL) -> None:
        self.session, self.batches, self.tasks = session, batches, tasks
        # Each series of batches counts its own nights.
        turns: dict[int, Iterator[int]] = defaultdict(count)
        nights = {batch.key: next(turns[batch.series]) for batch in batches}
        nights = {batch.top_key or batch.key: nights[batch.key] for batch in batches} | nights
        self.never = np.full((ROWS_READ + 1, max([EARLIER_NIGHTS - 1, *nights.values()]) + 1), np.nan)
        self.times: dict[int, Floats] = {}  # by series, as in ``Node.earlier``
        if batches:
            sums = pa.concat_tables(session.read(self._sums(level, list(nights))) for level in Level)
            series, batch, start, end, *measures = (column.to_numpy() for column in sums.columns)
            keys, number = np.unique(series, return_inverse=True)
            moments = ((moment - np.datetime64(_EPOCH)) / np.timedelta64(1, "s") for moment in (start, end))
            times = np.full((len(keys), *self.never.shape), np.nan)
            times[number, :, [nights[key] for key in batch.tolist()]] = np.column_stack([*moments, *measures])
            times[:, BUSY] = np.minimum(times[:, BUSY], times[:, END] - times[:, START])
            self.times = dict(zip(keys.tolist(), times, strict=True))

    def of(self, series: int) -> Floats:
        return self.times.get(series, self.never)

    def medians(self, _: Level, runs: Sequence[Run]) -> dict[int, Baseline]:
        """Stands in for the baselines, where those have caught up with a change since these nights."""
        known = self.times.keys() & {run.series for run in runs}
        return shared_out(runs, {key: Baseline(typical(self.of(key)[TOTAL]), None, None) for key in known})

    def _sums(self, level: Level, keys: list[int]) -> Query:
        c, fields, func = level.c, level.fields, sa.func
        # SQL Server cannot group by an expression that has a parameter in it.
        is_own = c.PhaseBatchKey.in_([sa.literal_column(f"{key:d}") for key in keys])
        night = sa.case((is_own, c.PhaseBatchKey), else_=fields["top_key"])
        measures = (
            func.min(func.coalesce(c.get("ValidationSec"), 0)),
            func.sum(fields["seconds"]),
            func.sum(c.get("BusySec", fields["seconds"])),
            func.sum(c.Iterations) if "Iterations" in c else func.count(),
            func.count(),
            *(func.sum(sa.cast(fields[name], sa.Double)) for name in ("rows", "rows_read")),
        )
        span = func.min(c.FirstSeenUtc).label("started"), func.max(fields["end_utc"]).label("ended")
        figures = (sa.cast(measure, sa.Double).label(f"measure{n}") for n, measure in enumerate(measures))
        query = level.select("series", night.label("night"), *span, *figures).group_by(c.SeriesKey, night)
        query = query.where(in_trees(level, self.batches), self.tasks if level is Level.TASK else _ALL)
        return query.where(fields["seconds"].is_not(None), c.Status == "Succeeded")


def read_tree(
    session: Session,
    attempts: Sequence[Run],
    usual: Usual,
    earlier: Earlier,
    as_of: Mapping[str, datetime],
    adopted: Sequence[Run] = (),
) -> Node:
    """From the first attempt's start to the last one's end. What still runs has lasted until its source's ``as_of``.

    ``adopted`` are further runs that belong to it.
    """
    packages = read_runs(session, Level.PACKAGE, in_trees(Level.PACKAGE, attempts))
    tasks = read_runs(session, Level.TASK, in_trees(Level.TASK, attempts), earlier.tasks)
    for run in adopted:
        (tasks if run.is_task else packages).append(run)
    own, present = {batch.key for batch in attempts}, {run.key for run in packages}
    mains = {run.key: run for run in packages if run.same_as not in present and run.status != "Skipped"}
    tasks = [task for task in tasks if task.parent_key in mains and task.status != "Skipped"]
    records = (run for run in packages if own & {run.batch_key, run.top_key})
    members = {run.same_as if run.same_as in present else run.key for run in records}
    outermost = [run for run in mains.values() if run.key in members and run.parent_key not in members]

    baselines = {Level.BATCH: usual(Level.BATCH, attempts[-1:])}
    for level, runs in ((Level.PACKAGE, list(mains.values())), (Level.TASK, tasks)):
        baselines[level] = usual(level, runs) if runs and attempts[-1].key in baselines[Level.BATCH] else {}
    grower = Grower([*mains.values(), *tasks], earlier, baselines, as_of)
    root = grower.node(attempts[-1:], outermost)
    root.start = to_seconds(attempts[0].first_seen)
    return root


class Grower:
    """Makes nodes of runs, and of those among ``runs`` that lie inside them."""

    def __init__(
        self,
        runs: Sequence[Run],
        earlier: Earlier,
        baselines: Mapping[Level, Mapping[int, Baseline]],
        as_of: Mapping[str, datetime],
    ) -> None:
        self._earlier, self._baselines, self._as_of = earlier, baselines, as_of
        names = {run.key: run.package for run in runs if not run.is_task}
        self._inside: dict[int | None, list[Run]] = defaultdict(list)
        # Children that share an executionid lose their tasks to Unknown whenever they run side by side.
        self._unowned: list[Run] = []
        for run in runs:
            is_unowned = run.is_task and run.package != names.get(run.parent_key or 0, run.package)
            (self._unowned if is_unowned else self._inside[run.parent_key]).append(run)

    def node(self, runs: Sequence[Run], inner: Sequence[Run] | None = None, is_repeat: bool = False) -> Node:
        last, start = runs[-1], to_seconds(runs[0].first_seen)
        ends = (run.end_utc or (run.status == "Running" and self._as_of.get(run.source)) for run in runs)
        usual = [each for run in runs if (each := self._baselines.get(last.level, {}).get(run.key))]
        seconds, *rows = map(added, zip(*usual, strict=True)) if usual else [None]
        node = Node(
            list(runs),
            start,
            max([start, *(to_seconds(end) for end in ends if end)]),
            None if seconds is None else Baseline(seconds, *rows),
            self._earlier.never if is_repeat else self._earlier.of(last.series),
            is_repeat,
        )
        if inner is None:
            # Each is taken once, which ends a loop of parents.
            inner = [] if last.is_task else [each for run in runs for each in self._inside.pop(run.key, ())]
        node.inside = self._nodes(inner, is_repeat, len(runs) > 1)
        if last.level is Level.PACKAGE and last.parent_key and self._may_lack_tasks(node):
            node.hides_tasks, node.inside = True, [each for each in node.inside if not each.run.is_task]
        if last.end_utc is None:  # it lasted until the last sign of life in it
            node.end = max([node.end, *(each.end for each in node.inside)])
            for part in node.inside:
                if part.run.is_task and part.run.end_utc is None:
                    part.end = node.end
        return node

    def _nodes(self, runs: Sequence[Run], in_repeat: bool, in_many: bool) -> list[Node]:
        nodes = []
        for series, own in grouped(sorted(runs, key=in_order), "series").items():
            worked = [run for run in own if run.status not in STOPPED]
            nodes += [self.node([run], is_repeat=in_repeat) for run in own if run.status in STOPPED]
            usual_runs = self._earlier.of(series)[RUNS]
            if len(worked) > 1 and (in_many or typical(usual_runs, len(worked)) > 1.5):
                nodes.append(self.node(worked, is_repeat=in_repeat))
            else:
                nodes += [self.node([run], is_repeat=in_repeat or n > 0) for n, run in enumerate(worked)]
        return nodes

    def _may_lack_tasks(self, child: Node) -> bool:
        if not self._unowned:
            return False
        start, end = to_moment(child.start), to_moment(child.end)
        if any(start <= task.first_seen and (task.end_utc or end) <= end for task in self._unowned):
            return True
        nights = np.isnan(child.earlier[START])
        tasks = (each for each in child.inside if each.run.is_task)
        return any(not task.baseline or (np.isnan(task.earlier[START]) != nights).any() for task in tasks)
