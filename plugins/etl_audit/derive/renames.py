"""Finds the packages that go on under another name, so that each keeps one history."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from etl_audit.settings import plain_name
from etl_audit.sources.base import Source
from etl_audit.sources.verdicts import LONGEST_BREAK, Logged, Verdict
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.star import package_runs

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Renamed(Verdict):
    """The package with this name, GUID, folder and project takes the key of ``new_name`` and ``new_guid``."""

    name: str
    guid: str | None
    folder: str | None
    project: str | None
    new_name: str
    new_guid: str | None


@dataclass(frozen=True)
class _Life:
    first: datetime
    last: datetime
    days: int

    def goes_on_as(self, new: "_Life") -> bool:
        """Whether ``new`` is a rename and not a copy: it began after this stopped, and this has missed a run."""
        pause = (self.last - self.first) / (self.days - 1) if self.days > 1 else _DAY
        follows = self.last < new.first < self.last + max(LONGEST_BREAK, 2 * pause)
        return follows and new.last - self.last >= 0.9 * pause


def renames(session: Session, source: Source, logged: list[Logged]) -> Iterator[Renamed]:
    if source.has_own_batches:  # a step has its job's GUID, or none
        return
    # By what identifies a package, and then by its name.
    families: dict[tuple[str | None, ...], dict[str, Logged]] = {}
    for row in logged:
        if row.guid:
            families.setdefault(_family(row), {}).setdefault(plain_name(source.new_name(row.name)), row)
    latest: dict[tuple[str | None, ...], tuple[Logged, Logged]] = {}
    for family in families.values():
        *former, heir = _one_after_another(session, source, list(family.values()))
        for row in former:
            latest[_identity(source, row)] = row, heir
    for row, heir in _stated(source, logged):
        latest.setdefault(_identity(source, row), (row, latest.get(_identity(source, heir), (heir, heir))[1]))
    for row, heir in latest.values():
        name, new_name = source.new_name(row.name), source.new_name(heir.name)
        # In a catalog, a name's first runs can lack the GUID.
        since = min(each.since for each in logged if each.key == row.key and each.name == row.name)
        yield Renamed(since, name, row.guid, row.folder, row.project, new_name, heir.guid)


def _family(row: Logged) -> tuple[str | None, ...]:
    return row.guid, (row.folder or "").lower(), (row.project or "").lower()


def _identity(source: Source, row: Logged) -> tuple[str | None, ...]:
    """The values that identify a package, as in ``package_key`` of macros.sql."""
    guid, *place = _family(row)
    return plain_name(source.new_name(row.name)), guid if row.project is None else None, *place


def _one_after_another(session: Session, source: Source, family: list[Logged]) -> list[Logged]:
    """Of the names of one GUID, the first and those that took its place in turn."""
    # Copies of a template mostly show in the log's first load date, and need no look at their runs.
    if len(family) == 1 or family[1].since - family[0].since < _DAY:
        return family[:1]
    life = _life(session, source, family[0])
    for at, new in enumerate(family[1:], 1):
        has_rival = any(other.since - new.since < _DAY / 2 for other in family[at + 1 :])
        if has_rival or not life.goes_on_as(life := _life(session, source, new)):
            return family[:at]
    return family


def _life(session: Session, source: Source, package: Logged) -> _Life:
    runs = package_runs.c
    query = sa.select(
        sa.func.min(runs.FirstSeenUtc),
        sa.func.max(runs.FirstSeenUtc),
        sa.func.count(runs.LoadDatekey.distinct()),
    ).where(runs.PackageKey == package.key, runs.Source == source.name, runs.PackageName == package.name)
    return _Life(*session.rows(query)[0])


def _stated(source: Source, logged: list[Logged]) -> Iterator[tuple[Logged, Logged]]:
    """Where the setting `renamed` joins two names whose GUIDs differ, the new name's first GUID counts."""
    old_names = set(map(plain_name, source.renamed))
    for row in logged:
        if row.project is None and plain_name(row.name) in old_names:
            new_name = plain_name(source.new_name(row.name))
            heirs = [
                each for each in logged if plain_name(each.name) == new_name and each.folder == row.folder
            ]
            if new_name == plain_name(row.name):
                heirs = heirs[:1]
            if heirs and row.guid not in {heir.guid for heir in heirs}:
                yield row, heirs[0]
