"""Decides whose batch it is where several systems share one log: by marker, else by who is waiting."""

from dataclasses import dataclass, field
from datetime import datetime
from graphlib import TopologicalSorter

import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.derive.rules import UNKNOWN, Rule, rules_of
from etl_audit.derive.stored_batches import in_phases
from etl_audit.patterns import whole_word
from etl_audit.settings import plain_name
from etl_audit.sources.base import Source, Window
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.star import batches


@dataclass
class _Batch:
    key: int
    phase: str  # plain
    system: str
    start: datetime
    success: datetime | None  # its end, if it succeeded
    is_ours: bool = True  # of the source being derived
    rule: int | None = None  # only while it is rebuilt


@dataclass
class _Queue:
    """Who waits for a phase: systems by plain name, and a number per Unknown batch of the phase before."""

    waiting: set[str | int] = field(default_factory=set)
    # For each Unknown batch that succeeded, those of the waiting that it may have served.
    served: list[set[str | int]] = field(default_factory=list)

    def add_unknown(self, systems: int) -> None:
        self.waiting.add(next((number for number in range(systems) if number not in self.waiting), 0))

    def succeed(self, candidates: set[str | int]) -> None:
        """A batch has served one of these. Once as many batches have served a group, none of it waits."""
        self.served.append(candidates)
        while True:
            self.served = [group & self.waiting for group in self.served if group & self.waiting]
            full = (
                group for group in self.served if sum(other <= group for other in self.served) >= len(group)
            )
            if not (done := next(full, None)):
                return
            self.waiting -= done


def assign_systems(session: Session, workspace: Workspace, source: Source, window: Window) -> None:
    """Set the system of each batch that several entries compete for, or that needs a marker."""
    rules = rules_of(source)
    if any(batch.marker for batch in source.batches):
        _mark(workspace, rules)
    by_phase: dict[str, list[Rule]] = {}
    for rule in rules:
        if rule.follows:
            by_phase.setdefault(plain_name(rule.batch.phase_name), []).append(rule)
    if not by_phase:
        return
    follows = {phase: {name for rule in some for name in rule.follows} for phase, some in by_phase.items()}
    known = _stored_batches(session, source, set(follows).union(*follows.values()), window) + [
        _Batch(key, plain_name(phase), system, start, success, rule=rule)
        for key, phase, system, start, success, rule in workspace.run("derive/contested_batches").fetchall()
    ]
    # A phase is decided after those that it follows.
    for phase in TopologicalSorter(follows).static_order():
        if phase in by_phase:
            _decide(phase, by_phase[phase], known)
    # A batch that stays as it is stored can have members that are rebuilt, and they take its system.
    shown = [batch for batch in known if batch.is_ours and batch.start >= window.first]
    workspace.run(
        "derive/set_systems", keys=[batch.key for batch in shown], systems=[batch.system for batch in shown]
    )


def _mark(workspace: Workspace, rules: list[Rule]) -> None:
    workspace.db.execute("CREATE OR REPLACE TABLE marked (batch_id BIGINT, system VARCHAR)")
    for rule in rules:
        for system, entry in rule.entries.items():
            if entry.marker:
                workspace.run(
                    "derive/marker", rule_id=rule.number, system=system, marker=whole_word(entry.marker)
                )
    workspace.run("derive/markers")


def _stored_batches(session: Session, source: Source, phases: set[str], window: Window) -> list[_Batch]:
    """Who waits now can depend on any earlier batch, so all are replayed: a few rows per load date."""
    stays = sa.or_(batches.c.Source != source.name, batches.c.FirstSeenUtc < window.rebuild_from)
    columns = batches.c[
        "PhaseBatchKey", "ETLPhase", "SourceSystem", "FirstSeenUtc", "EndTimeUtc", "Status", "Source"
    ]
    rows = session.rows(sa.select(*columns).where(in_phases(session, phases, stays)))
    return [
        _Batch(
            key, plain_name(phase), system, start, end if status == "Succeeded" else None, name == source.name
        )
        for key, phase, system, start, end, status, name in rows
    ]


# The order of what happens in one instant.
_ENDS, _BEFORE_ENDS, _STARTS, _ENDS_AT_ONCE = range(4)


def _decide(phase: str, rules: list[Rule], known: list[_Batch]) -> None:
    systems = {rule.number: {plain_name(name): name for name in rule.entries} for rule in rules}
    waits_for = {
        plain_name(name): plain_name(entry.after)
        for rule in rules
        for name, entry in rule.entries.items()
        if entry.after
    }
    events = []
    for batch in known:
        if batch.phase == phase and batch.is_ours:
            events.append((batch.start, _STARTS, batch.key, batch))
            if batch.success:
                order = _ENDS if batch.success > batch.start else _ENDS_AT_ONCE
                events.append((max(batch.start, batch.success), order, batch.key, batch))
        elif batch.success and (
            batch.phase == waits_for.get(plain_name(batch.system))
            or (batch.system == UNKNOWN and batch.phase in waits_for.values())
        ):
            events.append((max(batch.start, batch.success), _BEFORE_ENDS, batch.key, batch))

    queue = _Queue()
    waiting_at_start: dict[int, set[str | int]] = {}
    for _, order, _, batch in sorted(events, key=lambda event: event[:3]):
        system = plain_name(batch.system)
        if order == _STARTS:
            waiting_at_start[batch.key] = set(queue.waiting)
            if batch.system == UNKNOWN and batch.rule in systems and len(queue.waiting) == 1:
                batch.system = systems[batch.rule].get(str(next(iter(queue.waiting))), UNKNOWN)
        elif order == _BEFORE_ENDS:
            if batch.system == UNKNOWN:
                queue.add_unknown(len(waits_for))
            else:
                queue.waiting.add(system)
        elif batch.system == UNKNOWN:
            queue.succeed(waiting_at_start[batch.key])
        elif system in queue.waiting or system not in waits_for:
            queue.succeed({system})
        else:
            # It was not known to wait, so an Unknown batch of the phase before was its own.
            queue.succeed({waiter for waiter in waiting_at_start[batch.key] if isinstance(waiter, int)})
