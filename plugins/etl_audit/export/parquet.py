"""The model's tables as Parquet files. Power BI reads these, since it would lock a DuckDB file."""

from pathlib import Path

import sqlalchemy as sa

from etl_audit.config import Config
from etl_audit.errors import TransientError
from etl_audit.export.model import TABLES, Table
from etl_audit.warehouse.duckdb_file import room_for_whole_views
from etl_audit.warehouse.store import Warehouse
from etl_audit.warehouse.tables.star import task_runs


def parquet_folder(warehouse: Warehouse) -> Path:
    return Path(f"{warehouse.url.database}.parquet")


def parquet_name(table: Table) -> str:
    return f"{table.name}.parquet"


def refresh_parquet(config: Config, warehouse: Warehouse) -> Path | None:
    """Bring the files up to date, if a Power BI export has made their folder. Returns that folder."""
    if warehouse.dialect != "duckdb" or not parquet_folder(warehouse).is_dir():
        return None
    return write_parquet(config, warehouse)


def write_parquet(config: Config, warehouse: Warehouse) -> Path:
    """All files are complete before the first replaces its predecessor."""
    folder = parquet_folder(warehouse)
    try:
        folder.mkdir(exist_ok=True)
        # Not in a temporary folder: on Windows its files would keep rights that shut other users out.
        drafts = {table.name: folder / f"{table.name}.tmp" for table in TABLES.values()}
        try:
            with warehouse.snapshot() as session:
                runs = session.value(sa.select(sa.func.count()).select_from(task_runs))
                with room_for_whole_views(session.connection, runs):
                    for table in TABLES.values():
                        copy = f"COPY ({table.query(config.schemas)}) TO $1 (FORMAT parquet)"
                        session.connection.exec_driver_sql(copy, (str(drafts[table.name]),))
            for table in TABLES.values():
                drafts[table.name].replace(folder / parquet_name(table))
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise TransientError(
            f"Cannot write the Parquet files in {folder}: {error.strerror}. If Power BI is reading them, "
            "run etl-audit export parquet when it has finished."
        ) from error
    return folder
