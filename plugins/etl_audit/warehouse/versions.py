"""Checks the schema's version."""

import sqlalchemy as sa

from etl_audit.errors import AuditError
from etl_audit.sqlfiles import list_sql
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import metadata

# Every revision in migrations/versions, oldest first.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007", "0008", "0009")
VERSION_TABLE = "etl_audit_version"
NOT_LOADED = "{place} holds no audit tables yet. Run etl-audit load."


class NotLoadedError(AuditError):
    """The warehouse is new, which for a reader need not be a fault."""


def existing_tables(session: Session) -> set[str]:
    """``schema.name``, in lower case, of each table and view in our schemas."""
    catalogue = sa.table(
        sa.quoted_name("TABLES", False),
        sa.column(sa.quoted_name("TABLE_SCHEMA", False), sa.String),
        sa.column(sa.quoted_name("TABLE_NAME", False), sa.String),
        schema=sa.quoted_name("INFORMATION_SCHEMA", False),
    )
    ours = [name.lower() for name in session.schemas.model_dump().values()]
    query = sa.select(catalogue).where(sa.func.lower(catalogue.c.TABLE_SCHEMA).in_(ours))
    return {f"{schema}.{name}".lower() for schema, name in session.rows(query)}


def stored_revision(session: Session, place: str) -> str | None:
    """The warehouse's revision, or None for a new one. Refuses a warehouse that we must not write to."""
    existing = existing_tables(session)
    version_table = f"{session.schemas.raw}.{VERSION_TABLE}"
    ours = [session.qualified(table) for table in metadata.tables.values()]
    revision = None
    if version_table.lower() in existing:
        revision = session.connection.scalar(sa.text(f"SELECT version_num FROM {version_table}"))
    if revision is None:
        views = [f"{session.schemas.aud}.{name.removeprefix('views/')}" for name in list_sql("views")]
        if taken := [name for name in ours + views if name.lower() in existing]:
            raise AuditError(
                f"{place} already has {', '.join(taken[:3])}, which etl-audit did not create and will not change. "
                "Choose other schemas, such as schemas: {aud: etl_aud, dim: etl_dim}."
            )
    elif revision not in REVISIONS:
        raise AuditError(f"{place} was written by a newer release (schema {revision}). Upgrade etl-audit.")
    elif revision == REVISIONS[-1] and (missing := [name for name in ours if name.lower() not in existing]):
        raise AuditError(
            f"{place} has no {missing[0]} that this login can see. Put the schemas setting back as it was, "
            "grant the login access, or restore the table."
        )
    return None if revision is None else str(revision)
