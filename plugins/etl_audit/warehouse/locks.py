"""A server's named locks, which wait for their holder, and that a dead holder cannot leave behind."""

import hashlib
from collections.abc import Callable
from contextlib import closing

import sqlalchemy as sa

from etl_audit.errors import TransientError
from etl_audit.sqlfiles import read_sql


def take(connection: sa.Connection, name: str, on_wait: Callable[[str], None]) -> None:
    """Take a named lock on the server, waiting if need be. It lasts until the connection closes."""
    if not _take(connection, name, wait=False):
        on_wait(name)
        if not _take(connection, name, wait=True):
            raise TransientError(f"The server refused the lock '{name}'. Load again.")
    connection.commit()


def _take(connection: sa.Connection, name: str, wait: bool) -> bool:
    if connection.dialect.name == "mssql":
        with closing(connection.connection.cursor()) as cursor:
            cursor.execute(read_sql("warehouse/lock_mssql"), (name, -1 if wait else 0))
            while cursor.description is None and cursor.nextset():  # a message can come before the result
                pass
            return bool(cursor.fetchall()[0][0] >= 0)
    key = sa.cast(int.from_bytes(hashlib.sha256(name.encode()).digest()[:7]), sa.BigInteger)
    if wait:
        connection.execute(sa.select(sa.func.pg_advisory_lock(key)))
        return True
    return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(key))))
