"""Merges the small row groups that each write leaves in a DuckDB file, and that would slow every scan in the end.

DuckDB's own vacuum goes by rows alone. It would put all raw chunks into one row group, which must fit in memory.
"""

from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import metadata

# The most blocks, of 256 KB each, that are merged in one table. A row group of a quarter as many is left alone.
MOST_BLOCKS = 160


def compact(session: Session) -> None:
    """Write each table's small row groups again as one. DuckDB drops a row group once all its rows are deleted."""
    execute = session.connection.exec_driver_sql
    execute("CHECKPOINT")  # only what is on disk has a known size
    for table in map(session.qualified, metadata.tables.values()):
        groups = execute(
            read_sql("warehouse/small_row_groups").format(table=table, most_blocks=MOST_BLOCKS)
        ).all()
        if len(groups) > 1:
            # One at a time: only a plain range lets DuckDB pass over the other row groups.
            for first, last in groups:
                rows = f"FROM {table} WHERE rowid BETWEEN {first} AND {last}"
                execute(f"INSERT INTO {table} {rows}")
                execute(f"DELETE {rows}")
        session.commit()
