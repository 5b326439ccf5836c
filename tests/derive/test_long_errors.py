"""More long errors within one hour than fit in memory."""

import hashlib

import duckdb
import sqlalchemy as sa

from etl_audit.db import source_database
from etl_audit.db.workspace import DUCKDB_OPTIONS
from etl_audit.derive import facts
from etl_audit.simulate.kinds import log_class
from etl_audit.simulate.write import write_tables
from etl_audit.warehouse.tables.star import package_runs, task_runs

FAILURES = 7_000
FAILED_SESSIONS = f"""
    INSERT INTO infa.REP_SESS_LOG (WORKFLOW_RUN_ID, WORKFLOW_NAME, SESSION_NAME, ACTUAL_START, SESSION_TIMESTAMP,
        RUN_STATUS_CODE, FIRST_ERROR_MSG, FAILED_ROWS)
    SELECT 1000 + n, 'wf_Poll' || n % 20, 's_Poll', TIMESTAMP '2026-01-02' + to_seconds(n // 2) AS began, began,
        3, repeat(md5(n::VARCHAR), 125), n
    FROM range({FAILURES}) numbers(n)"""


def test_each_run_and_task_gets_its_own(new_database, new_project, monkeypatch):
    log, url = log_class("informatica")(nights=1), new_database("duckdb")
    write_tables(log.tables(), url)
    with duckdb.connect(sa.make_url(url).database) as db:
        (succeeded,) = db.execute("SELECT count(*) FROM infa.REP_SESS_LOG").fetchone()
        db.execute(FAILED_SESSIONS)
    monkeypatch.setitem(DUCKDB_OPTIONS, "memory_limit", "70MB")
    monkeypatch.setattr(source_database, "MAX_RESULT_BYTES", 20_000_000)
    monkeypatch.setattr(facts, "ERROR_SLICE_BYTES", 1)
    project = new_project({"log": {**log.settings, "url": url}})
    project.load()

    expected = [(n, hashlib.md5(str(n).encode()).hexdigest()) for n in range(FAILURES)]
    with project.session() as session:
        for table in (package_runs, task_runs):
            query = sa.select(table.c.RowsFailed, sa.func.left(table.c.ErrorMessage, 32))
            rows = session.rows(query.order_by(table.c.RowsFailed))
            assert [tuple(row) for row in rows if row[1]] == expected
    assert len(rows) == FAILURES + succeeded
