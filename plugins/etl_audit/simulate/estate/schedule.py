"""Plays a workload: works out when each thing starts and ends."""

import heapq
import math
from collections.abc import Callable, Iterable
from functools import partial

from etl_audit.simulate.estate import design as names
from etl_audit.simulate.estate.design import Package, Task
from etl_audit.simulate.estate.runs import Run
from etl_audit.simulate.estate.workload import Workload, Workloads

Play = Callable[[float], Run]  # from its start

_GAP_SEC, _LOGGING_SEC = 0.016, 0.047
_FAILS_AFTER = 0.6  # of the task's time
_ERRORS = (
    "Transaction (Process ID 71) was deadlocked on lock resources with another process and has been chosen as "
    "the deadlock victim. Rerun the transaction.",
    "String or binary data would be truncated.",
    "The transaction log for database 'DW' is full due to 'ACTIVE_TRANSACTION'.",
)


class Player:
    """Plays once. After ``known_until`` the rest goes as well as can be hoped: at the pace of ``usual``, the
    longest tables first, with no new failure, and with a restart at once.
    """

    def __init__(
        self,
        workloads: Workloads,
        load: Workload,
        folder: str = names.FOLDER,
        known_until: float = math.inf,
        usual: Workload | None = None,
    ) -> None:
        self._options, self._design, self._calendar = workloads.options, workloads.design, workloads.calendar
        self._load, self._usual, self._folder, self._known_until = load, usual or load, folder, known_until
        self._failures, self._pause = dict(load.failures), 0.0
        self._lag = load.lags[0]

    def night(self) -> list[Run]:
        """The attempts of the nightly job. The last one succeeds."""
        start = self._calendar.at(self._load.date, self._options.start) + self._lag / 2
        left = list(names.STEPS)
        attempts: list[Run] = []
        while left:
            steps = _in_turn(start, [partial(self._step, name) for name in left])
            job = Run.around("job", names.NIGHTLY_JOB, start, steps, _GAP_SEC, by_hand=bool(attempts))
            attempts.append(job)
            left = left[len(steps) - bool(job.error) :]
            start = min(job.end + self._pause, max(job.end, self._known_until))
        return attempts

    def execution(self, package: Package | str, start: float, by_hand: bool = False) -> Run:
        """A master is given by its name."""
        if isinstance(package, str):
            lag = self._lag
            inside = {names.STAGE_MASTER: self._stage, names.LOAD_MASTER: self._warehouse}[package](
                start + lag
            )
        else:
            lag = self._load.lags[package.number]
            inside = self._package(package, start + lag)
        more = {"item": inside.item, "folder": self._folder, "by_hand": by_hand}
        return Run.around("execution", inside.name, start, [inside], lag / 5, **more)

    def _step(self, name: str, start: float) -> Run:
        if not (package := names.STEPS[name]):
            wait = self._task(self._design.feed.main, start)
            return Run("step", name, start, wait.end, error=wait.error)
        execution = self.execution(self._design.cube if package == names.CUBE else package, start + self._lag)
        return Run.around("step", name, start, [execution], self._lag)

    def _stage(self, start: float) -> Run:
        return _logged(names.STAGE_MASTER, start, [partial(_brief, "SQL Fill queue"), self._workers])

    def _workers(self, start: float) -> Run:
        """A worker whose table fails stops. The others empty the queue."""
        queue, begin = self._running(self._load.queue), start + _GAP_SEC
        turns: list[list[Run]] = [[] for _ in range(self._options.workers)]
        free = [(begin, worker) for worker in range(len(turns))]
        while queue and free:
            now, worker = heapq.heappop(free)
            if now > self._known_until:
                queue.sort(key=lambda table: -self._usual.seconds[table.main.number])
            execution = self.execution(queue.pop(0), now + 0.3)
            turn = Run.around("task", f"SQL Run {names.LOAD_TABLE}", now, [execution], self._lag / 2)
            turns[worker].append(turn)
            if not turn.error:
                heapq.heappush(free, (turn.end + _GAP_SEC, worker))
        loops = [Run.around("loop", f"Worker {n}", begin, own, _GAP_SEC) for n, own in enumerate(turns, 1)]
        return Run.around("container", "SEQ Workers", start, loops, _GAP_SEC)

    def _warehouse(self, start: float) -> Run:
        return _logged(names.LOAD_MASTER, start, [self._lanes])

    def _lanes(self, start: float) -> Run:
        """A lane stops at a child that fails. The others finish."""
        begin, lanes = start + _GAP_SEC, []
        for number, lane in enumerate(self._design.lanes, 1):
            calls = _in_turn(begin, [partial(self._call, child) for child in self._running(lane)])
            lanes.append(Run.around("container", f"SEQ Lane {number}", begin, calls, _GAP_SEC))
        return Run.around("container", "SEQ Lanes", start, lanes, _GAP_SEC)

    def _running(self, packages: list[Package]) -> list[Package]:
        return [package for package in packages if package.number not in self._load.dropped]

    def _call(self, child: Package, start: float) -> Run:
        run = self._package(child, start + self._load.lags[child.number])
        return Run.around("task", f"EPT {run.name}", start, [run], _GAP_SEC)

    def _package(self, package: Package, start: float) -> Run:
        name = self._calendar.name(package.name, self._load.date)
        run = _logged(name, start, [partial(self._task, task) for task in package.tasks])
        run.item = package.item
        if package.rows is not None and not run.error:
            run.rows = self._load.rows[package.number]
        return run

    def _task(self, task: Task, start: float) -> Run:
        fails, error = task.number in self._failures, None
        end = start + self._load.seconds[task.number] * (_FAILS_AFTER if fails else 1)
        if end > self._known_until:
            end = max(start + self._usual.seconds[task.number], self._known_until)
        elif fails:
            self._pause = self._failures.pop(task.number)
            error = _ERRORS[(task.number + self._load.date.toordinal()) % len(_ERRORS)]
        return Run("task", task.name or "", start, end, error=error)


def _in_turn(start: float, plays: Iterable[Play]) -> list[Run]:
    """Up to the first that fails."""
    runs = []
    for play in plays:
        runs.append(run := play(start + _GAP_SEC))
        if run.error:
            break
        start = run.end
    return runs


def _brief(name: str, start: float) -> Run:
    return Run("task", name, start, start + _LOGGING_SEC)


def _logged(name: str, start: float, plays: list[Play]) -> Run:
    """A package, whose first and last tasks write its row of the audit table."""
    tasks = _in_turn(start, [partial(_brief, "SQL Log start"), *plays, partial(_brief, "SQL Log end")])
    return Run.around("package", name, start, tasks, _GAP_SEC)
