"""A server's first load builds the readers' indexes last."""

import pytest
import sqlalchemy as sa

from etl_audit import loading
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.indexes import build_indexes, put_off_indexes
from etl_audit.warehouse.tables.star import task_runs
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


@pytest.mark.parametrize(
    "engine", [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "sqlserver")]
)
def test_a_lost_one_is_built_again_and_a_renamed_one_is_not(ssis_project, new_database, engine):
    project = ssis_project(Log().package("Load", 0, 5).table, warehouse=new_database(engine))

    def indexed_columns():
        with warehouse.session() as session:
            query = sa.text(read_sql(f"warehouse/indexes_{warehouse.dialect}"))
            return sorted(
                (table, column) for table, _, column in session.connection.execute(query, {"schema": "aud"})
            )

    with project.config.open_warehouse() as warehouse:
        declared = indexed_columns()
        with warehouse.session() as session:
            for index in task_runs.indexes:
                if index.columns[0].name != "Source":
                    index.drop(session.connection)
            session.execute(sa.text("CREATE INDEX by_the_dba ON aud.ETLTaskBatches (PackageRunKey)"))
            session.commit()
        assert len(indexed_columns()) < len(declared)

        put_off_indexes(warehouse)
        build_indexes(warehouse)
        assert indexed_columns() == declared
