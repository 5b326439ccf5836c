"""Where a batch stopped, or is now."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from etl_audit.analyze import words
from etl_audit.analyze.runs import Level, Run, grouped, in_trees, read_runs, runs_with, tasks_of
from etl_audit.analyze.stats.grid import datekey_of
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.tree.members import CONTAINER_NAME
from etl_audit.analyze.tree.nodes import to_seconds
from etl_audit.warehouse.session import Session

STOPPED_AT, NEVER_MADE_GOOD = "stopped at {}", "{} failed, and has not succeeded since"
_NEVER = datetime.min


class Stops:
    """Looks into package runs that stopped, or that still run."""

    def __init__(self, session: Session, nights: Nights, packages: Sequence[Run]) -> None:
        statuses = Level.TASK.c.Status.in_(sorted({run.status for run in packages}))
        tasks = tasks_of(session, packages, statuses)
        self._tasks = grouped(tasks, "parent_key")
        # An evening's restart has the next load date.
        c, dates = Level.PACKAGE.c, {datekey_of(run.day + later) for run in packages for later in (0, 1)}
        succeeded = (c.Status == "Succeeded") & c.SeriesKey.in_(sorted({run.series for run in packages}))
        successes = runs_with(session, Level.PACKAGE, "datekey", dates, succeeded)
        in_tree = {(run.series, run.top_key): run.first_seen for run in successes}
        at_night = {(run.series, nights.day_of_run(run)): run.first_seen for run in successes}
        self._healed = {
            run.key for run in packages if in_tree.get((run.series, run.top_key), _NEVER) > run.first_seen
        }
        self._made_good = {
            run.key
            for run in packages
            if at_night.get((run.series, nights.day_of_run(run)), _NEVER) > run.first_seen
        }

    def stands(self, culprit: Run) -> bool:
        """Whether that work never succeeded afterwards, for its night."""
        return culprit.package_run_key not in self._made_good

    def culprit(self, packages: Sequence[Run], status: str) -> Run | None:
        """Of those of one tree, whose batch has this status."""
        tasks = [task for run in packages for task in self._tasks[run.key]]
        return innermost([*packages, *tasks], status, self._healed)


def innermost(runs: Sequence[Run], status: str, healed: Collection[int] = ()) -> Run | None:
    """From the outermost runs down, the one that stopped its parent. It has the best error that any log gives.

    ``healed`` are the runs that were tried again with success, and so stopped nothing.
    """
    packages = {run.key: run for run in runs if not run.is_task}
    node_of = {key: run.same_as if run.same_as in packages else key for key, run in packages.items()}
    children, tasks = defaultdict(list), defaultdict(list)
    for run in runs:
        parent = node_of.get(run.parent_key or 0)
        if run.is_task:
            tasks[parent].append(run)
        elif node_of[run.key] == run.key:
            children[parent].append(run)

    path: list[Run] = []
    while inner := children[path[-1].key if path else None]:
        status, error = (path[-1].status, path[-1].error) if path else (status, None)
        child = max(
            inner,
            key=lambda run: (run.key not in healed, _gave(run, error), run.status == status, _time(run)),
        )
        # A package can outlive a child's failure, and then stop at a task of its own.
        own_tasks = tasks[path[-1].key] if path else []
        later = [task for task in own_tasks if task.first_seen > (child.end_utc or datetime.max)]
        if any(child.key in healed or (_gave(task, error) and not _gave(child, error)) for task in later):
            break
        path.append(child)
    if not path:
        return None
    package = path[-1]
    # An error handler or a clean-up task can fail after the task that gave the package its error.
    found = max(
        tasks[package.key], key=lambda task: (_gave(task, package.error), *_depth(task)), default=package
    )
    copies = (run for run in packages.values() if run.same_as == package.key)
    errors = (run.error for run in (found, package, *copies, *path) if run.error)
    return found._replace(error=next(errors, None))


def _gave(run: Run, error: str | None) -> bool:
    return bool(error) and run.error == error


def _time(run: Run) -> float:
    """The last to stop sorts last, and so does the one that has been running longest."""
    began = to_seconds(run.first_seen)
    return -began if run.status == "Running" else to_seconds(run.end_utc or run.first_seen)


def _depth(task: Run) -> tuple[bool, datetime, float, bool, int]:
    is_named_container = bool(CONTAINER_NAME.search(task.task or ""))
    return bool(task.error), task.first_seen, -(task.seconds or 0), not is_named_container, task.series


def what_stopped(session: Session, nights: Nights, batches: Sequence[Run]) -> tuple[Run | None, bool]:
    """In the trees of these batches: the run that matters most of those that stopped, and whether that stands."""
    level, keys = Level.PACKAGE, {batch.key for batch in batches}
    found = read_runs(session, level, in_trees(level, batches), level.has_stopped)
    packages = [run for run in found if keys & {run.batch_key, run.top_key}]
    stops = Stops(session, nights, packages)
    culprit = stops.culprit(packages, batches[-1].status)
    return culprit, bool(culprit and stops.stands(culprit))


def with_error(run: Run, what: str) -> str:
    """A clause in which ``what`` has a place for the run's name."""
    error = words.short_error(run.error, words.SHORTEST_ERROR).removesuffix(".")
    return what.format(run.name) + (f": {error}" if error else "")
