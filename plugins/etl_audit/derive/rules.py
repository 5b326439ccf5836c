"""A source's ``batches`` as the tables that derive/batches.sql reads."""

from dataclasses import dataclass

import pyarrow as pa

from etl_audit.db.workspace import Workspace
from etl_audit.patterns import name_filters
from etl_audit.settings import Batch, plain_name
from etl_audit.sources.base import Source

UNKNOWN = "Unknown"


@dataclass(frozen=True)
class Rule:
    """The entries that share a phase and its packages, and so compete for each batch."""

    number: int
    entries: dict[str, Batch]  # by system

    @property
    def batch(self) -> Batch:
        return next(iter(self.entries.values()))

    @property
    def is_contested(self) -> bool:
        return len(self.entries) > 1

    @property
    def follows(self) -> set[str]:
        """The phases whose batches decide the system of this rule's."""
        return {
            plain_name(entry.after) for entry in self.entries.values() if entry.after and self.is_contested
        }


def rules_of(source: Source) -> list[Rule]:
    groups: dict[tuple[str, ...], dict[str, Batch]] = {}
    for batch in source.batches:
        shared = tuple(
            plain_name(part or "") for part in (batch.phase_name, batch.first, batch.last, batch.job)
        )
        groups.setdefault(shared, {})[batch.system or source.name] = batch
    return [Rule(number, entries) for number, entries in enumerate(groups.values())]


def show_rules(workspace: Workspace, source: Source, rules: list[Rule]) -> None:
    rule_rows, entry_rows = [], []
    for rule in rules:
        members = [pattern for entry in rule.entries.values() for pattern in entry.members]
        includes, excludes = name_filters(members)
        names = {f"{part}_name": getattr(rule.batch, part) for part in ("first", "last", "job")}
        rule_rows.append(
            {
                "rule_id": rule.number,
                "phase": rule.batch.phase_name,
                "system": UNKNOWN if rule.is_contested or rule.batch.marker else next(iter(rule.entries)),
                **{key: name and plain_name(name) for key, name in names.items()},
                "includes": includes,
                "excludes": excludes,
            }
        )
        for system, entry in rule.entries.items():
            entry_rows.append(
                {
                    "rule_id": rule.number,
                    "phase": rule.batch.phase_name,
                    "system": system,
                    "deadlines": entry.deadlines,
                }
            )

    texts = ("phase", "system", "first_name", "last_name", "job_name", "includes", "excludes")
    rule_columns = {"rule_id": pa.int32(), **dict.fromkeys(texts, pa.string())}
    entry_columns = {
        "rule_id": pa.int32(),
        "phase": pa.string(),
        "system": pa.string(),
        "deadlines": pa.list_(pa.time64("us")),
    }
    workspace.put("rule", pa.Table.from_pylist(rule_rows, pa.schema(rule_columns)))
    workspace.put("entry", pa.Table.from_pylist(entry_rows, pa.schema(entry_columns)))

    phases = {rule.batch.phase_name for rule in rules}
    systems = {system for rule in rules for system in rule.entries} or {source.name}
    workspace.set(
        only_phase=phases.pop() if len(phases) == 1 else UNKNOWN,
        only_system=systems.pop() if len(systems) == 1 else UNKNOWN,
    )
