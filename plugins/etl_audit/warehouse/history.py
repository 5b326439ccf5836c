"""Looks up, renames or deletes what is stored about one source."""

from datetime import datetime

import sqlalchemy as sa

from etl_audit.errors import ConfigError
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import metadata
from etl_audit.warehouse.tables.health import snapshots
from etl_audit.warehouse.tables.loading import chunks, derivations, loads, watermarks


def stored_sources(session: Session) -> set[str]:
    return _sources_in(session, watermarks, snapshots)


def sources_with_rows(session: Session) -> set[str]:
    return _sources_in(session, chunks, snapshots)


def _sources_in(session: Session, *tables: sa.Table) -> set[str]:
    return {name for table in tables for (name,) in session.rows(sa.select(table.c.Source).distinct())}


def last_taken(session: Session) -> dict[str, datetime]:
    """When each source's newest snapshot was taken, in UTC."""
    newest = sa.select(snapshots.c.Source, sa.func.max(snapshots.c.TakenUtc)).group_by(snapshots.c.Source)
    return dict(map(tuple, session.rows(newest)))


def snapshot_dates(session: Session) -> list[int | None]:
    """The first and the last date with a snapshot."""
    return list(
        session.rows(sa.select(sa.func.min(snapshots.c.Datekey), sa.func.max(snapshots.c.Datekey)))[0]
    )


def newest_utc(session: Session, source: str) -> datetime | None:
    """The latest time in what has been derived."""
    newest: datetime | None = session.value(
        sa.select(derivations.c.NewestUtc).where(derivations.c.Source == source)
    )
    return newest


def _tables_by_source() -> list[sa.Table]:
    return [table for table in metadata.tables.values() if "Source" in table.c]


def delete_source(session: Session, name: str) -> None:
    for table in _tables_by_source():
        session.delete(table, table.c.Source == name)


def source_kinds(session: Session) -> dict[str, str]:
    return {row.Source: row.Kind for row in session.rows(sa.select(*watermarks.c["Source", "Kind"]))}


def rename_source(session: Session, old: str, new: str) -> None:
    """The next derive rebuilds the facts, whose keys hold the source's name."""
    if old.lower() != new.lower() or session.connection.dialect.name != "mssql":
        if new in sources_with_rows(session):
            raise ConfigError(
                f"Both {old} and {new} have a history. Remove renamed_from, or delete one with etl-audit forget."
            )
        # Attempts under the new name, such as the one that asked for renamed_from, follow the old ones.
        attempts = session.value(sa.select(sa.func.max(loads.c.LoadNumber)).where(loads.c.Source == old)) or 0
        of_new = loads.c.Source == new
        session.execute(
            loads.update().where(of_new).values(Source=old, LoadNumber=loads.c.LoadNumber + attempts)
        )
        delete_source(session, new)
    session.delete(derivations, derivations.c.Source == old)
    for table in _tables_by_source():
        session.execute(table.update().where(table.c.Source == old).values(Source=new))
