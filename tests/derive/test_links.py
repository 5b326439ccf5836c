"""Which package run each Agent step started."""

from datetime import timedelta

import duckdb
import pytest
import sqlalchemy as sa

from etl_audit.simulate.kinds.agent import AgentLog
from etl_audit.simulate.kinds.base import State
from etl_audit.simulate.kinds.ssisdb import CatalogLog
from etl_audit.simulate.write import write_tables
from etl_audit.warehouse.tables.loading import chunks
from support.catalog import Catalog
from support.msdb import FAILED, RETRY, Msdb


def links(project):
    """(job, execution id, how) of each link."""
    runs = {row["PackageRunKey"]: row for row in project.rows("PackageBatches")}
    return [
        (runs[step]["ETLPhase"], int(runs[run]["executionid"]), how)
        for step, run, how in project.rows("RunLinks", "StepRunKey", "PackageRunKey", "LinkedBy")
    ]


@pytest.fixture
def sources(new_database):
    msdb, catalog, other = (
        Msdb(new_database("sqlite")),
        Catalog(new_database("sqlite")),
        Catalog(new_database("sqlite")),
    )

    def at(hour, rest="00:00"):
        return f"2026-01-05 {hour:02}:{rest}"

    def job(name, hour=None, package="Load", **logged):
        msdb.define(name, 1, rf'/ISSERVER "\"\SSISDB\ETL\Sales\{package}.dtsx\"" /Par "\"Key\"";hunter22')
        if hour:
            msdb.run(name, at(hour), 1000, **logged)

    def execute(number, hour, rest="00:01", log=catalog, **columns):
        log.execute(number, "Load", f"{at(hour, rest)}+00:00", 5, **columns)

    job("By id", 1, package="Changed since", status=FAILED, message="Execution ID: 2, Execution Status:4.")
    execute(1, 1), execute(2, 1), execute(2, 12, log=other)
    job("By name", 2)
    execute(3, 2), execute(4, 2, folder_name="Test")
    job("Two runs", 3)
    execute(5, 3), execute(6, 3, "02:00")
    job("Rival 1", 4), job("Rival 2", 4)
    execute(7, 4)
    job("Another id", 5, message="Execution ID: 99")
    execute(8, 5)
    job("Retried")
    msdb.log("Retried", 1, at(6), 10, RETRY)
    msdb.log("Retried", 1, at(6, "00:20"), 10)
    msdb.log("Retried", 0, at(6), 30)
    execute(9, 6), execute(10, 6, "00:21")
    job("Nothing ran", 7)
    execute(11, 7, "20:00")
    for log in (msdb, catalog, other):
        log.write()
    return {"agent": msdb.source(), "ssis": catalog.source(), "other": other.source()}


@pytest.mark.parametrize("order", [("agent", "other", "ssis"), ("ssis", "agent")])
def test_links_are_certain_or_absent_whichever_source_loads_first(sources, new_project, order, tmp_path):
    project = new_project(sources)
    for name in order:
        project.load("--source", name)
    assert links(project) == [
        ("By id", 2, "execution id"),
        ("By name", 3, "package and time"),
        ("Retried", 9, "package and time"),
        ("Retried", 10, "package and time"),
    ]

    with project.session() as session:
        for (content,) in session.rows(sa.select(chunks.c.Content)):
            (tmp_path / "chunk.parquet").write_bytes(content)
            assert "hunter22" not in str(duckdb.read_parquet(str(tmp_path / "chunk.parquet")).fetchall())

    del project.sources["ssis"]
    project.ok("forget", "ssis")
    assert project.rows("RunLinks") == []


@pytest.mark.sampled
def test_nightly_loads_give_the_links_of_a_full_one(engine, new_database, new_project):
    options = {"nights": 4, "failures": 0.5, "seed": 3}
    logs = {"agent": AgentLog(**options, runs_master=True), "ssis": CatalogLog(**options)}
    sources = {name: {**log.settings, "url": new_database("sqlite")} for name, log in logs.items()}
    project = new_project(sources, warehouse=new_database(engine))
    for state in (State(at=logs["ssis"].night_start(2) + timedelta(seconds=5)), State()):
        for name, log in logs.items():
            write_tables(log.tables(state), sources[name]["url"])
        project.load()
    assert [number for _, number, _ in links(project)] == [1, 3, 5, 7]
    assert {how for *_, how in links(project)} == {"execution id", "package and time"}
