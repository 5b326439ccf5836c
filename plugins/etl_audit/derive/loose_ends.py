"""Finds the entries of ``batches`` that lead nowhere. What they name may come later, so none is an error."""

from collections.abc import Iterator

import sqlalchemy as sa

from etl_audit.config import Config
from etl_audit.derive.rules import rules_of
from etl_audit.settings import plain_name, suggestion
from etl_audit.sources.base import Source
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.star import batches


def loose_ends(config: Config, source: Source, session: Session | None = None) -> Iterator[str]:
    """One sentence for each such ``after``. Where a log names its own phases, only the stored batches can tell."""
    known = {
        (batch.phase_name, batch.system or other.name)
        for other in config.sources.values()
        for batch in other.batches
    }
    # Such a source's name is the system of its batches.
    self_naming = {
        plain_name(other.name): other.name
        for other in config.sources.values()
        if other.has_own_batches or not other.batches
    }
    for batch in source.batches:
        if not batch.after:
            continue
        after, system = batch.after, batch.system or source.name
        if plain_name(system) in self_naming and plain_name(system) not in _systems_of(after, known):
            ours = batches.c.Source == self_naming[plain_name(system)]
            query = sa.select(batches.c.ETLPhase, batches.c.SourceSystem).where(ours).distinct()
            if not (stored := session.rows(query) if session else []):
                continue
            known |= {(phase, name) for phase, name in stored}
        systems = _systems_of(after, known)
        if plain_name(system) in systems:
            continue
        problem = f"{batch.phase_name} of system {system} comes after {after}, but"
        if systems:
            yield (
                f"{problem} only {', '.join(sorted(systems.values()))} has that phase. "
                "Give both entries the same system, or add the source that logs it for this one."
            )
        else:
            hint = suggestion(after, {phase for phase, _ in known})
            yield f"{problem} no source has that phase.{hint} Correct after, or add it to a source."


def wrong_names(source: Source, session: Session) -> list[str]:
    """A misspelt ``first`` opens no batch, and a misspelt ``last`` closes none."""
    columns = batches.c["ETLPhase", "SourceSystem", "Status"]
    found = {*map(tuple, session.rows(sa.select(*columns).where(batches.c.Source == source.name).distinct()))}
    phases = {rule.batch.phase_name for rule in rules_of(source)}
    problems = [f"the log holds no batch of {phase} yet" for phase in phases - {row[0] for row in found}]
    problems += [
        f"no batch of {phase} ({system}) has succeeded, and some never end"
        for phase, system, status in found
        if phase in phases and status == "Abandoned" and (phase, system, "Succeeded") not in found
    ]
    return [f"{problem}. etl-audit check tries its names." for problem in sorted(problems)]


def _systems_of(phase: str, known: set[tuple[str, str]]) -> dict[str, str]:
    return {plain_name(system): system for name, system in known if plain_name(name) == plain_name(phase)}
