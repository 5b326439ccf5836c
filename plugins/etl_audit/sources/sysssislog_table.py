"""Reads events from the table sysssislog, whose only index is its id."""

from dataclasses import replace

import pyarrow as pa

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.sqlfiles import read_sql


def read_events(db: SourceDatabase, log: Table, ids: str, reach: int) -> pa.Table:
    """``reach`` is how many ids can lie between a package's validation and its start.

    The bounds go in as literals. With subqueries under an OR, SQL Server may scan the table again for each row.
    """
    (bounds,) = db.query("sources/id_bounds", log=log, id=log.id, where=f"{log.id} {ids}").to_pylist()
    end = db.query("sources/last_id", log=log, id=log.id, where="1 = 1")["last_id"][0].as_py()
    low, high, end = (int(number or 0) for number in (bounds["first_id"], bounds["last_id"], end))
    join = read_sql("sources/sysssislog/join_starts").format(log=log, low=low, high=min(high + reach, end))
    where = read_sql("sources/sysssislog/where").format(log=log, ids=ids, near_end=end - reach)
    return db.query("sources/sysssislog/select", log=replace(log, quoted=join), more="", where=where)
