"""Renaming, removing and moving keep a history whole; other people's tables stay as they are."""

import pytest

from etl_audit.simulate import simulate
from support.estates import MESSY
from support.project import TABLES
from support.ssis import Log, LogTable
from support.truth import assert_equals_truth

SIMULATION = simulate(MESSY)
SMALL = Log().package("Load", 0, 5).table


@pytest.mark.sampled
def test_renaming_a_source_neither_doubles_nor_loses(ssis_project, engine, new_database):
    project = ssis_project(SIMULATION.log[:900], warehouse=new_database(engine), **SIMULATION.source_settings)
    project.load()
    before = project.star()
    project.log.replace(SIMULATION.log[600:])
    project.sources["uk"] = project.sources.pop("ssis")
    refusal = project.run("load")
    assert refusal.code == 2
    assert "renamed_from: ssis" in refusal.err
    assert project.star() == before

    project.sources["uk"]["renamed_from"] = "ssis"
    project.load()
    project.load()
    assert_equals_truth(project, SIMULATION)
    assert set(project.rows("PackageBatches", "Source")) == {("uk",)}
    assert len(project.rows("Loads")) == 4


def test_a_removed_source_stays_until_it_is_forgotten(ssis_project, new_database):
    project = ssis_project(SMALL)
    project.load()
    other = LogTable(new_database("sqlite"), Log().package("Other", 9, 10).table)
    project.sources.clear()
    project.sources["other"] = other.source()
    project.load()
    assert project.rows("PackageBatches", "Source") == [("ssis",), ("other",)]
    assert project.run("forget", "other").code == 2
    project.ok("forget", "ssis")
    assert project.rows("PackageBatches", "Source") == [("other",)]
    assert project.rows("DimSSISPackage", "PackageName") == [("Other",)]


@pytest.mark.sampled
def test_move_takes_purged_rows_along(ssis_project, engine, new_database):
    project = ssis_project(SIMULATION.log[:1500], **SIMULATION.source_settings)
    project.load()
    project.ok("analyze")
    project.log.replace(SIMULATION.log[1499:])
    before = {name: project.rows(name) for name in TABLES}
    target = new_database(engine)
    assert "verified" in project.ok("move", "--to", target).out
    assert "already holds a history" in project.run("move", "--to", target).err

    project.settings["warehouse"] = target
    assert {name: project.rows(name) for name in TABLES} == before
    project.sources["ssis"]["day_starts"] = "18:01"  # so that all history is derived again
    project.load()
    assert_equals_truth(project, SIMULATION)


def test_a_table_that_we_did_not_create_is_never_changed(ssis_project, engine, new_database):
    database = LogTable(new_database(engine))
    database.execute("CREATE SCHEMA Dim")
    database.execute("CREATE TABLE Dim.Date (theirs int)")
    project = ssis_project(SMALL, warehouse=database.url)
    for command in ("check", "load"):
        refusal = project.run(command)
        assert refusal.code == 1
        assert "Dim.Date" in refusal.err

    project.settings["schemas"] = {"dim": "AuditDim"}
    project.load()
    with database.connect() as connection:
        assert connection.exec_driver_sql("SELECT count(theirs) FROM Dim.Date").scalar() == 0
        assert connection.exec_driver_sql("SELECT count(DateISOName) FROM AuditDim.Date").scalar() == 365


@pytest.mark.parametrize("command", ["load", "status"])
def test_a_warehouse_of_a_newer_release_is_refused(ssis_project, new_database, command):
    database = LogTable(new_database("duckdb"))
    project = ssis_project(SMALL, warehouse=database.url)
    project.load()
    database.execute("UPDATE aud_raw.etl_audit_version SET version_num = '9999'")
    refusal = project.run(command)
    assert refusal.code == 1
    assert "newer release" in refusal.err
