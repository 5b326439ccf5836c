"""Which of a failed package's errors is its cause. Each story is told in both kinds of SSIS log."""

from dataclasses import dataclass, field

import pytest

from support.catalog import Catalog
from support.ssis import HOUR, START, Log

CAUSE, OTHER = "The disk is full.", "No such file."


@dataclass
class Task:
    path: str
    start: int
    end: int
    errors: dict[int, str] = field(default_factory=dict)  # by second
    child: list["Task"] = field(default_factory=list)  # the tasks of a package that it runs, and that fails
    is_propagated: bool = True


def fails(path, start, end, text, **more):
    return Task(path, start, end, {end: text}, **more)


HANDLED = [fails("Optional", 1, 5, OTHER), Task("Stage", 5, 30), fails("Merge", 30, 32, CAUSE)]
HANDLER = "Merge.EventHandlers[OnError]/Mail"
STORIES = {
    "Handled": HANDLED,
    "Wrapped": [Task("Merge", 1, 9, {5: "Exception has been thrown by the target of an invocation.", 6: CAUSE})],
    "Handled before a long task": [fails("Optional", 1, 5, OTHER), fails("Merge", 5, 900, CAUSE)],
    "Handled and cleaned up": [*HANDLED, fails("Mail", 32, 33, "No mail server."), Task("Undo", 33, 200)],
    "Handled in a container": [
        Task("Box", 1, 4),
        fails("Box/Optional", 2, 3, OTHER, is_propagated=False),
        fails("Merge", 5, 6, CAUSE),
    ],
    "Loop": [fails("Each[1]/Merge", 1, 2, OTHER), Task("Each[2]/Merge", 3, 4), fails("Each[3]/Merge", 5, 6, CAUSE)],
    "Handler": [
        Task("Merge", 1, 100, {50: CAUSE, 75: "The flow stopped."}),
        fails(HANDLER, 51, 72, OTHER),
        fails(HANDLER, 76, 97, OTHER),
    ],
    "Clean-up": [fails("Merge", 1, 600, CAUSE), Task("Undo", 600, 630), fails("Mail", 630, 660, OTHER)],
    "Quick clean-up": [fails("Merge", 1, 2, CAUSE), Task("Note", 2, 3), fails("Mail", 3, 24, OTHER)],
    "Two lanes": [
        fails("Merge", 1, 20, CAUSE),
        Task("Stage", 2, 100),
        Task("Index", 100, 900),
        fails("Mail", 900, 901, OTHER),
    ],
    "Handled in a child": [Task("Call", 0, 33, child=HANDLED), fails("Mail", 33, 34, OTHER)],
    "Handled child": [
        Task("Each[1]/Call", 1, 4, child=[fails("Optional", 2, 3, OTHER)]),
        Task("Each[2]/Call", 5, 8, child=[fails("Merge", 6, 7, CAUSE)]),
    ],
}  # fmt: skip


def write_log(log, package, tasks, hour, above=()):
    """An error is repeated by each package and calling task above it."""
    for task in tasks:
        name, start, end = task.path.split("/")[-1], hour + task.start, hour + task.end
        log.add(start, "OnPreExecute", name, hour)
        if task.child:
            child = f"Child of {package}"
            log.add(start, "PackageStart", child, hour)
            write_log(log, child, task.child, hour, (name, package))
            log.add(end, "PackageEnd", child, hour, 1)
        for second, text in task.errors.items():
            for source in (name, package, *above) if task.is_propagated else (name,):
                log.add(hour + second, "OnError", source, hour, message=text)
        log.add(end, "OnPostExecute", name, hour)


def write_catalog(run, root, tasks, package):
    for task in tasks:
        path = f"{root}/{task.path}"
        if task.child:
            write_catalog(run, f"{path}/Child", task.child, f"Child of {package}")
            run.ran(f"{path}/Child", task.start, task.end, 1, f"Child of {package}", inside="")
        for second, text in task.errors.items():
            run.said(path, second, text, kind=120, package=package)
        run.ran(path, task.start, task.end, int(bool(task.errors or task.child)), package, inside=task.path)


@pytest.mark.parametrize("kind", ["sysssislog", "ssisdb"])
def test_a_failed_package_has_the_error_that_failed_it(kind, ssis_project, new_project, new_database):
    log, catalog = Log(), Catalog(new_database("sqlite"))
    for number, (package, tasks) in enumerate(STORIES.items(), 1):
        hour, end = number * HOUR, max(task.end for task in tasks) + 1
        log.add(hour, "PackageStart", package, hour)
        write_log(log, package, tasks, hour)
        log.add(hour + end, "PackageEnd", package, hour, 1)
        run = catalog.execute(number, package, f"{START:%F} {number:02}:00:00+00:00", end, status=4)
        write_catalog(run, package, tasks, package)
        run.ran(package, 0, end, 1)
    if kind == "ssisdb":
        catalog.write()
        project = new_project({"ssis": catalog.source()})
    else:
        project = ssis_project(log.in_time_order().table)
    project.load()

    packages = dict(project.rows("PackageBatches", "PackageName", "ErrorMessage"))
    assert packages == dict.fromkeys(
        [*STORIES, "Child of Handled in a child", "Child of Handled child"], CAUSE
    )
    tasks = project.rows("ETLTaskBatches", "TaskName", "ErrorMessage")
    assert {text for name, text in tasks if name == "Merge"} == {CAUSE}
    assert {text for name, text in tasks if name == "Optional"} == {OTHER}
