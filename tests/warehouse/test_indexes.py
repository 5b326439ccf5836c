"""A server's first load builds the readers' indexes last."""

import pytest
import sqlalchemy as sa

from etl_audit import loading
from etl_audit.warehouse.indexes import put_off_indexes
from support.ssis import Log


def task_indexes(warehouse):
    with warehouse.session() as session:
        return {
            index["name"] for index in sa.inspect(session.connection).get_indexes("etltaskbatches", "aud")
        }


@pytest.mark.postgres
def test_they_are_missing_only_while_a_first_load_writes(ssis_project, new_database, monkeypatch):
    project = ssis_project(Log().package("Load", 0, 5).table, warehouse=new_database("postgres"))
    with project.config.open_warehouse() as warehouse:
        declared = task_indexes(warehouse)
    while_writing, derive = [], loading.derive
    monkeypatch.setattr(loading, "BACKLOG_ROWS", 1)
    monkeypatch.setattr(
        loading, "derive", lambda *given: while_writing.append(task_indexes(given[0])) or derive(*given)
    )
    project.load()

    assert while_writing[0] == {"ix_etltaskbatches_source_firstseenutc"} < declared
    with project.config.open_warehouse() as warehouse:
        put_off_indexes(warehouse)
        assert task_indexes(warehouse) == declared
