"""Creates or upgrades the schema, in one transaction."""

from pathlib import Path

import sqlalchemy as sa

from etl_audit.sqlfiles import list_sql, read_sql
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import metadata
from etl_audit.warehouse.tables.base import RAW, unquoted
from etl_audit.warehouse.versions import REVISIONS, VERSION_TABLE, existing_tables


def view_statements(aud: str, dim: str) -> dict[str, str]:
    """``CREATE VIEW`` for each file of include/sql/views, which is named after its view."""
    views = {f"{aud}.{name.removeprefix('views/')}": read_sql(name) for name in list_sql("views")}
    return {name: f"CREATE VIEW {name} AS\n{sql.format(aud=aud, dim=dim)}" for name, sql in views.items()}


def upgrade(session: Session, is_new: bool) -> None:
    connection, schemas = session.connection, session.schemas
    present = {name.lower() for (name,) in connection.exec_driver_sql(_SCHEMAS[connection.dialect.name])}
    for lowered, name in {name.lower(): name for name in schemas.model_dump().values()}.items():
        if lowered not in present:
            connection.execute(sa.schema.CreateSchema(unquoted(name)))

    # Views hold no data, so each upgrade makes them anew.
    views = view_statements(schemas.aud, schemas.dim)
    existing = existing_tables(session)
    for name in views:
        if name.lower() in existing:
            connection.exec_driver_sql(f"DROP VIEW {name}")
    if is_new:
        _create_tables(connection)
    else:
        _migrate_tables(connection, schemas.raw)
    for statement in views.values():
        connection.execute(sa.text(statement.replace(":", r"\:")))


def _create_tables(connection: sa.Connection) -> None:
    """As all migrations would leave them, without the time that Alembic takes."""
    metadata.create_all(connection, checkfirst=False)
    version = sa.Table(
        VERSION_TABLE,
        sa.MetaData(),
        sa.Column("version_num", sa.String(32)),
        sa.PrimaryKeyConstraint("version_num", name=f"{VERSION_TABLE}_pkc"),
        schema=RAW,
    )
    version.create(connection)
    connection.execute(version.insert().values(version_num=REVISIONS[-1]))


def _migrate_tables(connection: sa.Connection, raw_schema: str) -> None:
    import duckdb_sqlalchemy.alembic_impl  # noqa: F401 - teaches Alembic the dialect
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "raw_schema": raw_schema})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")


_SCHEMAS = {
    "mssql": "SELECT name FROM sys.schemas",
    "postgresql": "SELECT nspname FROM pg_namespace",
    "duckdb": "SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database()",
}
