"""Spares a server's first load the indexes that only readers need. Building one afterwards costs far less."""

from collections import defaultdict

import sqlalchemy as sa

from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import FACTS_LOCK, Warehouse
from etl_audit.warehouse.tables.star import component_times, package_runs, task_runs

# Indexes that begin with Source always stay: a load needs them to find the facts that it replaces.
_FOR_READERS = [
    index
    for table in (package_runs, task_runs, component_times)
    for index in sorted(table.indexes, key=lambda index: str(index.name))
    if index.columns[0].name != "Source"
]


def put_off_indexes(warehouse: Warehouse) -> None:
    """Drop them, if there are no facts yet. Whichever load ends next builds them."""
    if warehouse.dialect == "duckdb":
        return
    with warehouse.session(FACTS_LOCK) as session:
        if not session.rows(sa.select(package_runs.c.Source).limit(1)):
            present = _present(session)
            for index in _FOR_READERS:
                if _name(index) in present:
                    index.drop(session.connection)
            session.commit()


def build_indexes(warehouse: Warehouse) -> None:
    """Create the readers' indexes that are missing."""
    if warehouse.dialect == "duckdb":
        return
    with warehouse.session() as session:
        if not _missing(session):
            return
    with warehouse.session(FACTS_LOCK) as session:
        for index in _missing(session):
            index.create(session.connection)
            session.commit()


def _missing(session: Session) -> list[sa.Index]:
    """An index also counts under another name: a DBA may rename it, and Babelfish lists it with a hash."""
    present = _present(session)
    return [
        index for index in _FOR_READERS if _name(index) not in present and _key(index) not in present.values()
    ]


def _name(index: sa.Index) -> tuple[str, str]:
    return index.columns[0].table.name.lower(), str(index.name)


def _key(index: sa.Index) -> list[tuple[str, str]]:
    return [(column.table.name.lower(), column.name.lower()) for column in index.columns]


def _present(session: Session) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """The key of each index in the warehouse, by its name."""
    query = sa.text(read_sql(f"warehouse/indexes_{session.connection.dialect.name}"))
    keys = defaultdict(list)
    for table, index, column in session.connection.execute(query, {"schema": session.schemas.aud}):
        keys[table.lower(), index.lower()].append((table.lower(), column.lower()))
    return keys
