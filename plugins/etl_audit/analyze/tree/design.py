"""What package files, or a catalog's paths, say about how tasks nest and follow one another."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from etl_audit.settings import plain_name
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import star


class Design(NamedTuple):
    """By TaskKey. ``parents`` holds every task whose place is known, with None at the top of a package."""

    parents: dict[int | None, int | None]
    follows: dict[int | None, list[int]]
    calls: dict[int | None, str]


def chain_from(task: int | None, parents: dict[int | None, int | None]) -> list[int]:
    """The containers around a task, from the inside out."""
    chain: list[int] = []
    while (task := parents.get(task)) is not None and task not in chain:
        chain.append(task)
    return chain


@lru_cache(maxsize=1)
def read_design(session: Session) -> Design:
    """Once for each session."""
    c = star.tasks.c
    placed = sa.select(*c["TaskKey", "PackageKey", "TaskPath", "ParentTaskKey", "ChildPackageName"])
    tasks = [tuple(row) for row in session.rows(placed.where(c.TaskPath.is_not(None)))]
    by_path = {(package, path): key for key, package, path, *_ in tasks}
    follows = defaultdict(list)
    for constraint in session.rows(sa.select(star.precedence)):
        follows[constraint.TaskKey].append(constraint.FollowsTaskKey)
    parents = {
        key: parent or by_path.get((package, path.rpartition("\\")[0]))
        for key, package, path, parent, _ in tasks
    }
    return Design(parents, dict(follows), {key: plain_name(child) for key, *_, child in tasks if child})
