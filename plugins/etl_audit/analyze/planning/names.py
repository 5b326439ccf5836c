"""How plans name work, and how a name that a person typed finds it."""

from collections.abc import Iterator
from typing import Any

from etl_audit.analyze.planning.parts import Part
from etl_audit.analyze.runs import Level, Run
from etl_audit.errors import ConfigError
from etl_audit.settings import plain_name, suggestion


def keys_of(run: Run) -> dict[str, Any]:
    """As JSON has them."""
    return {"package": run.package, "task": run.task, "item": run.item}


def name_of(run: Run) -> str:
    return run.title if run.level is Level.BATCH else run.name


def work_named(root: Part, name: str) -> list[Part]:
    """All work that has this name, or lies in a package, step or container that has."""
    wanted = plain_name(name)
    found = {
        work: None
        for part in root.walk()
        if wanted in map(plain_name, _names(part))
        for work in part.walk()
        if not work.inside
    }
    if not found:
        known = {each for part in root.walk() for each in _names(part)}
        hint = suggestion(name, known) or " etl-audit tune lists the names that matter."
        raise ConfigError(f"Nothing called {name} ran in {root.run.title} of late.{hint}")
    return list(found)


def _names(part: Part) -> Iterator[str]:
    for run in (part.run, *part.around):
        yield from filter(
            None, (name_of(run), run.task) if run.is_task else (name_of(run), run.package, run.item)
        )
        if run.is_task:
            yield from (f"{run.package}{sign}{run.task}" for sign in "/\\.")
