"""Snapshots of a real PostgreSQL equal its own figures."""

import uuid

import psycopg
import pytest
import sqlalchemy as sa

from support.project import run_command
from support.team import at

SET_UP = """
CREATE SCHEMA dw;
CREATE TABLE dw.sales (id int PRIMARY KEY, shop int) PARTITION BY RANGE (id);
CREATE TABLE dw.sales_1 PARTITION OF dw.sales FOR VALUES FROM (0) TO (2000);
CREATE TABLE dw.sales_2 PARTITION OF dw.sales FOR VALUES FROM (2000) TO (9000);
CREATE TABLE dw.customer (id int, name text) WITH (autovacuum_enabled = false);
CREATE INDEX by_id ON dw.customer (id);
CREATE TABLE dw.scratch (id int);
INSERT INTO dw.sales SELECT n, n % 7 FROM generate_series(1, 3000) n;
INSERT INTO dw.customer SELECT n, 'x' FROM generate_series(1, 5000) n;
"""
SEEK = "SELECT name FROM dw.customer WHERE id = 5"


@pytest.fixture
def server(team, new_database):
    """Runs statements in a database that the team's only source takes snapshots of."""

    def run(*statements):
        with psycopg.connect(run.url, autocommit=True) as connection:
            results = [connection.execute(statement) for statement in statements]
            connection.execute("SELECT pg_stat_force_next_flush()")
            connection.execute("SELECT 1")
            return results[-1].description and results[-1].fetchall()

    run.url = new_database("postgres")
    team.project.sources.clear()
    team.project.sources["dw"] = {"kind": "tables", "url": run.url, "tables": ["dw.*", "!scratch"]}
    run(SET_UP)
    run("VACUUM ANALYZE")
    return run


@pytest.mark.postgres
@pytest.mark.parametrize("warehouse", ["postgres", pytest.param("sqlserver", marks=pytest.mark.sqlserver)])
def test_figures_hold_through_resets_renames_and_second_loads(team, server, new_database, warehouse):
    project = team.project
    project.settings["warehouse"] = new_database(warehouse)

    def load(night, time="07:00"):
        team.set_clock(at(night, time))
        project.load()

    server("CREATE EXTENSION pg_stat_statements", "COMMENT ON TABLE dw.customer IS 'Leaked'", SEEK)
    with psycopg.connect(server.url) as etl:
        etl.execute("LOCK TABLE dw.sales, dw.customer")
        load(0)
    own = server(
        "SELECT sum(pg_relation_size(relid)), sum(pg_indexes_size(relid)) FROM pg_partition_tree('dw.sales')"
    )
    figures = project.rows("TableSnapshots", "TableName", "RowTotal", "Partitions", "DataBytes", "IndexBytes")
    assert [row[:3] for row in figures] == [("customer", 5000, 1), ("sales", 3000, 2)]
    assert figures[1][3:] == own[0]

    server(SEEK, SEEK, "INSERT INTO dw.customer VALUES (0, 'Leaked')")
    load(1)
    server("SELECT pg_stat_reset()")
    server(*[SEEK] * 5, "ALTER TABLE dw.customer RENAME TO client", "CREATE INDEX by_shop ON dw.sales (shop)")
    load(1, "09:00")
    rows = project.rows("TableSnapshots", "Datekey", "TableName", "TableKey", "RowTotal", "Writes")
    (first,), (second,) = ([row for row in rows if row[1] == name] for name in ("customer", "client"))
    # A reset loses the count of rows since the last ANALYZE.
    assert (len(rows), first[4], second) == (4, None, (20260407, "client", first[2], 5000, 1))
    indexes = project.rows("IndexSnapshots", "IndexName", "Datekey", "Reads", "Writes")
    assert [row[1:] for row in indexes if row[0] == "by_id"] == [(20260406, None, None), (20260407, 7, 1)]
    assert project.rows("TableChanges", "TableName", "Change", "ObjectName") == [
        ("sales", "index added", "by_shop")
    ]
    statements = project.rows("QuerySnapshots", "Datekey", "Statement", "Runs")
    assert (20260407, "SELECT name FROM dw.customer WHERE id = ?", 7) in statements
    assert "Leaked" not in str(statements)
    assert "too early to say" in project.ok("health").out

    project.sources["other"] = project.sources.pop("dw") | {"url": "sqlite:///none.db"}
    project.ok("forget", "dw")
    assert project.rows("TableSnapshots") == []


@pytest.mark.postgres
def test_only_real_changes_count_and_what_is_made_anew_keeps_its_history(team, server):
    project = team.project
    nightly = (
        "DROP INDEX dw.by_id",
        "CREATE INDEX by_id ON dw.customer (id)",
        "DROP TABLE dw.scratch",
        "CREATE TABLE dw.scratch (id int)",
        "INSERT INTO dw.scratch VALUES (1)",
    )
    server("CREATE EXTENSION pg_stat_statements", "CREATE INDEX ON dw.sales_1 (shop)", *nightly)
    server("CREATE INDEX lowered ON dw.customer (lower(name))")
    team.set_clock(at(0, "07:00"))
    project.load()
    server(*nightly, "CREATE INDEX ON dw.sales_2 (shop)", "ALTER TABLE dw.customer RENAME id TO number")
    team.set_clock(at(1, "07:00"))
    project.load()
    assert ("by_id", 20260407, None) in project.rows("IndexSnapshots", "IndexName", "Datekey", "Reads")
    server("DROP INDEX dw.lowered", "CREATE INDEX hashed ON dw.customer (md5(name))")
    team.set_clock(at(1, "15:00"))
    project.load()

    assert sorted(project.rows("TableChanges", "Change", "ObjectName", "AbsentUtc")) == [
        ("index added", "hashed", at(1, "07:00")),
        ("index dropped", "lowered", at(1, "07:00")),
    ]
    inserts = [
        row
        for row in project.rows("QuerySnapshots", "Statement", "StatementId")
        if "INTO dw.scratch" in row[0]
    ]
    assert len(inserts) == 2 and len(set(inserts)) == 1


@pytest.mark.postgres
def test_init_adds_the_database_once(team, server):
    project = team.project
    project.sources["log"] = team.source
    del project.sources["dw"]
    team.ran("LoadSales", at(0), 5)
    team.load(at(1))
    assert "(tables; a snapshot" in project.ok("init", server.url).out
    assert (
        "Nothing to add." in run_command("--config", project.folder / "etl-audit.yml", "init", server.url).out
    )


@pytest.mark.postgres
def test_check_says_what_is_lost_and_the_rest_works(team, server):
    project, login = team.project, f"reader_{uuid.uuid4().hex[:8]}"
    assert "CREATE EXTENSION pg_stat_statements" in project.ok("check").out
    server("CREATE EXTENSION pg_stat_statements", f"CREATE ROLE {login} LOGIN PASSWORD 'reading'")
    try:
        url = sa.make_url(server.url).set(username=login, password="reading")
        project.sources["dw"]["url"] = url.render_as_string(hide_password=False)
        assert "pg_read_all_stats" in project.ok("check").out
        project.ok("nightly")
    finally:
        server(f"DROP ROLE {login}")
    assert project.rows("TableSnapshots", "RowTotal") == [(5000,), (3000,)]
    project.ok("status", "--strict")
