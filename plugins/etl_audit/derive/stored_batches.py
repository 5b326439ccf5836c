"""Reads stored batches by phase, for the code that follows ``after`` from one source to another."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from etl_audit.settings import plain_name
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.star import batches


def in_phases(session: Session, phases: Collection[str], *conditions: Any) -> sa.ColumnElement[bool]:
    """The conditions, and a phase with one of these plain names, however it is spelt."""
    names = session.rows(sa.select(batches.c.ETLPhase).where(*conditions).distinct())
    spelt = [name for (name,) in names if plain_name(name) in phases]
    return sa.and_(batches.c.ETLPhase.in_(spelt), *conditions)
