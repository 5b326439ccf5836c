"""How plans name work, and how a name that a person typed finds it."""

from collections.abc import Iterator
from typing import Any

from etl_audit.analyze import words
from etl_audit.analyze.planning.model import Model
from etl_audit.analyze.planning.parts import Blend, Part, Wait
from etl_audit.analyze.runs import Level, Run
from etl_audit.errors import ConfigError
from etl_audit.settings import plain_name, suggestion


def keys_of(run: Run) -> dict[str, Any]:
    """As JSON has them."""
    return {"package": run.package, "task": run.task, "item": run.item}


def name_of(run: Run) -> str:
    return run.title if run.level is Level.BATCH else run.name


def work_named(model: Model, name: str) -> list[Part]:
    """All work that has this name, or lies in a package, step or container that has. A wait counts only alone."""
    root, wanted = model.root, plain_name(name)
    found = {
        work: None
        for part in root.walk()
        if wanted in map(plain_name, _names(part))
        for work in part.walk()
        if not work.inside
    }
    if not found and (nights := _nights_with(model, wanted)):
        raise ConfigError(
            f"{name} ran on {nights} of the last {len(model.places)} nights of {root.run.title}, but is no part of the "
            f"night that is replayed, {words.on(model.shown_day)}. So what it gains cannot be told."
        )
    if not found:
        known = {each for part in root.walk() for each in _names(part)}
        hint = suggestion(name, known) or " etl-audit tune lists the names that matter."
        raise ConfigError(f"Nothing called {name} ran in {root.run.title} of late.{hint}")
    return [part for part in found if not isinstance(part, Wait)] or list(found)


def _nights_with(model: Model, wanted: str) -> int:
    dates = set()
    for level, field in ((Level.PACKAGE, "package"), (Level.PACKAGE, "item"), (Level.TASK, "task")):
        query = level.select(field, "datekey").where(model.subject.inside(level, model.places)).distinct()
        dates |= {
            date for name, date in model.subject.session.rows(query) if name and plain_name(name) == wanted
        }
    return len(dates)


def _names(part: Part) -> Iterator[str]:
    # A loop goes by the run of one of its parts, which must not stand for the others.
    for run in () if isinstance(part, Blend) else (part.run, *part.around):
        whole = name_of(run._replace(task=None))
        yield from filter(None, (name_of(run), whole, run.package, run.item, run.task))
