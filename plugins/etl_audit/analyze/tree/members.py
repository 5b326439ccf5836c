"""What did a package's work. This is the one place that tells containers and calling tasks from other tasks."""

import re
from dataclasses import replace

import numpy as np

from etl_audit.analyze.tree.design import Design, chain_from
from etl_audit.analyze.tree.nodes import END, MOMENT_SEC, START, Node
from etl_audit.settings import plain_name

# A container with one task has that task's times, and a log may give nothing but the name to tell them apart.
CONTAINER_NAME = re.compile(r"seq|loop|container|^fe?lc", re.IGNORECASE)
# A task that starts an execution of its own takes time to launch it, and polls for its end.
_POLLING_SEC = 330


def members(owner: Node, design: Design) -> list[Node]:
    """In order of their starts, with each loop as one. What was left out is in the ``around`` of what it held."""
    for node in owner.inside:
        node.around = []
    tasks = [node for node in owner.inside if node.run.is_task]
    packages = [node for node in owner.inside if not node.run.is_task]
    wrappers = _callers(tasks, packages, design)
    nodes = [*(task for task in tasks if task not in wrappers), *packages]
    wrappers |= _designed_containers(tasks, nodes, design)
    wrappers |= _timed_containers(nodes, design)
    nodes = _with_loops([node for node in nodes if node not in wrappers])
    return sorted(nodes, key=lambda node: (node.start, node.end))


def _may_wrap(node: Node) -> bool:
    return node.run.is_task and node.run.own_rows is None


def _depth(node: Node) -> tuple[float, bool, bool, int, bool, int]:
    """Of the tasks and child packages that one package has under way together, the inner sorts last."""
    run, is_named_work = node.run, not CONTAINER_NAME.search(node.run.task or "")
    return -node.seconds, not run.is_task, not _may_wrap(node), node.iterations, is_named_work, run.series


def _leeway(node: Node) -> float:
    """How long after it a task that waited for it can end."""
    return _POLLING_SEC if node.run.linked_by and not node.run.is_task else MOMENT_SEC


def _callers(tasks: list[Node], packages: list[Node], design: Design) -> set[Node]:
    """The task that started each child package: the one that names it, or else fits it most closely."""
    tasks = [task for task in tasks if _may_wrap(task)] if packages else []
    executions = [child for child in packages if child.run.linked_by]
    loops = {
        task for task in tasks if _calls_many(task, packages if task.iterations > 1 else executions, design)
    }
    for task in loops:
        for child in packages:
            if task.start < child.end and child.start < task.end:
                child.around.append(task)
    tasks = [task for task in tasks if task.iterations == 1 and task not in loops]
    if not tasks:
        return loops
    starts, ends = np.array([(task.start, task.end) for task in tasks]).T
    earlier_ends = np.array([task.earlier[END] for task in tasks])
    callers: set[Node] = set()
    for child in (child for child in packages if not child.around):
        name = plain_name(child.run.package or "")
        during = (starts <= child.start + 1) & (ends >= child.end - 1)
        # A container with more in it, or a task in another lane, does not end with the child each night.
        drift = np.fmax.reduce(np.abs(earlier_ends - child.earlier[END]), axis=1, initial=0)
        fits = (np.maximum(ends - child.end, drift) <= _leeway(child)) | (child.run.end_utc is None)
        choices = []
        for number in np.flatnonzero(during).tolist():
            task = tasks[number]
            called = design.calls.get(task.run.task_key)
            is_named = called == name or (called is None and name in (task.run.task or "").lower())
            if task not in callers and (is_named or (called is None and fits[number])):
                choices.append(((called == name, is_named, _depth(task)), number))
        if choices:
            caller = tasks[max(choices)[1]]
            callers.add(caller)
            child.around.append(caller)
    return loops | callers


def _calls_many(task: Node, packages: list[Node], design: Design) -> bool:
    """Whether a task that can start several children ended with one, and worked long enough to have waited for it."""
    if called := design.calls.get(task.run.task_key):
        return any(plain_name(child.run.package or "") == called for child in packages)
    return any(
        run.end_utc
        and task.run.end_utc
        and -MOMENT_SEC <= (task.run.end_utc - run.end_utc).total_seconds() <= _leeway(child)
        and task.busy >= max(child.busy / 2, (run.seconds or 0) - 1)
        for child in packages
        for run in child.runs
    )


def _designed_containers(tasks: list[Node], nodes: list[Node], design: Design) -> set[Node]:
    by_key = {task.run.task_key: task for task in tasks} if design.parents else {}
    found: set[Node] = set()
    for node in nodes if by_key else []:
        for own in [node] if node.run.is_task else list(node.around):
            outer = [by_key[key] for key in chain_from(own.run.task_key, design.parents) if key in by_key]
            node.around += outer
            found.update(outer)
    return found


def task_of(node: Node) -> Node | None:
    """The node itself, or the task that started this child package."""
    return node if node.run.is_task else next(iter(node.around), None)


def _timed_containers(nodes: list[Node], design: Design) -> set[Node]:
    """A task that moves no rows is a container if the same runs fill it each night, and one ends with it."""
    starts, ends = np.array([(node.start, node.end) for node in nodes]).reshape(-1, 2).T
    found = set()
    for outer in nodes:
        if not outer.seconds or not _may_wrap(outer) or outer.run.task_key in design.parents:
            continue
        during = np.flatnonzero((starts >= outer.start) & (ends <= outer.end) & (ends > starts))
        inner = [node for node in (nodes[number] for number in during) if _lies_in(node, outer)]
        if not any(outer.end - node.end <= _leeway(node) for node in inner):
            continue
        # Tasks in a loop overlap, but one that worked only part of its time holds none of the others.
        filled = sum(node.busy for node in inner)
        is_idle_at_times = outer.iterations > 1 and max(node.busy for node in inner) > outer.busy + MOMENT_SEC
        if not is_idle_at_times and (filled >= outer.busy / 2 or _usually_filled(outer, inner)):
            found.add(outer)
            for node in inner:
                node.around.append(outer)
    return found


def _lies_in(node: Node, outer: Node) -> bool:
    if node is outer or (node.seconds == outer.seconds and _depth(node) < _depth(outer)):
        return False
    before, after = node.earlier[START] < outer.earlier[START], node.earlier[END] > outer.earlier[END]
    return not (before | after).any()


def _usually_filled(outer: Node, inner: list[Node]) -> bool:
    """A wait inside a container leaves it empty for one night."""
    if outer.baseline is None:
        return bool(CONTAINER_NAME.search(outer.run.task or ""))
    return sum(node.baseline.seconds for node in inner if node.baseline) >= outer.baseline.seconds / 2


def _with_loops(nodes: list[Node]) -> list[Node]:
    """Joins the nodes that took turns: they overlap, yet their work fits into the time that they span."""
    loops: list[list[Node]] = []
    single = []
    for node in sorted(nodes, key=lambda node: (node.iterations == 1, -node.busy)):
        body = next((body for body in loops if _takes_turns(node, body)), None)
        if body:
            body.append(node)
        elif node.iterations > 1:
            loops.append([node])
        else:
            single.append(node)
    return [*single, *map(_as_one, loops)]


def _takes_turns(node: Node, body: list[Node]) -> bool:
    start, end = min(part.start for part in body), max(part.end for part in body)
    room = max(end, node.end) - min(start, node.start) - sum(part.busy for part in body)
    return node.start < end and node.end > start and node.busy <= room + MOMENT_SEC


def _as_one(body: list[Node]) -> Node:
    times = np.array([part.earlier for part in body])
    earlier = np.where(np.isnan(times).all(axis=0), np.nan, np.nansum(times, axis=0))
    earlier[START], earlier[END] = np.fmin.reduce(times[:, START]), np.fmax.reduce(times[:, END])
    start, end = min(part.start for part in body), max(part.end for part in body)
    return replace(body[0], start=start, end=end, earlier=earlier, body=body)
