"""Merges the small row groups that each write leaves in a DuckDB file, and that would slow every scan in the end.

DuckDB's own vacuum goes by rows alone. It would put all raw chunks into one row group, which must fit in memory.
"""

from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import metadata

# Of 256 KB each. So many are merged in one table at most, and a row group that fills a quarter of them stays as it is.
MOST_BLOCKS = 160


def compact(session: Session) -> None:
    """Writes their rows again in one piece. DuckDB drops a row group once all its rows are deleted."""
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
