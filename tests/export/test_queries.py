"""Every query of every export, on each kind of warehouse."""

import datetime as dt
import re

import pytest
import sqlalchemy as sa
from openpyxl import load_workbook

from etl_audit.export.model import MEASURES, TABLES
from etl_audit.sqlfiles import list_sql, read_sql
from support.bi import HOSTILE, SCHEMAS, Rdl, analyzed, documents, exported
from support.tsql import syntax_errors

_M_QUERY = re.compile(r'\[Query = "((?:[^"]|"")*)"\]')


def power_bi_queries(project):
    files = sorted(exported(project, "powerbi").rglob("tables/*.tmdl"))
    return {
        path.stem: _M_QUERY.search(path.read_text(encoding="utf-8"))[1].replace('""', '"') for path in files
    }


def check_workbook(project, batches):
    path = project.folder / "audit.xlsx"
    project.ok("export", "xlsx", "--out", path)
    book = load_workbook(path)
    assert book.sheetnames == ["Findings", "Batches", "Growth", "Top packages"]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert (book["Batches"].max_row - 1, book["Findings"]["B2"].value) == (batches, "critical")
    assert book["Batches"]["A2"].value == dt.datetime(2026, 2, 12)
    longest = book["Top packages"]["A2"]
    assert (longest.value, longest.quotePrefix) == (HOSTILE[1], True)


def test_a_workbook_replaces_only_an_unedited_export(estate, tmp_path):
    path = tmp_path / "audit.xlsx"
    for _ in range(2):
        estate.ok("export", "xlsx", "--out", path)
    book = load_workbook(path)
    book.properties.lastModifiedBy = "a reader"
    book.save(path)
    edited = path.read_bytes()
    assert "is not an unedited export" in estate.run("export", "xlsx", "--out", path).err
    assert path.read_bytes() == edited


def test_every_query_runs_and_gives_the_warehouses_figures(engine, estate, new_database, new_project):
    project = estate if engine == "duckdb" else analyzed(new_project(warehouse=new_database(engine)))
    reports = {path.stem: Rdl(path) for path in exported(project, "ssrs").glob("*.rdl")}
    obiee = documents(exported(project, "obiee") / "smml/physical")
    power_bi = power_bi_queries(project) if engine != "duckdb" else {}
    batches = project.rows("ETLPhaseBatches")
    slow = next(each for each in batches if (each["ETLPhase"], each["LoadDatekey"]) == ("Staging", 20260210))
    tasks = project.rows("ETLTaskBatches", "PackageName", "TaskName", "Status", "DurationSec")

    with project.session() as session:
        shown = {
            name: report.run(session, Run=str(slow["PhaseBatchKey"])) for name, report in reports.items()
        }
        by_task = reports["Growth"].run(session, RunLevel="Task", TopN=1, FromDate=dt.date(2026, 2, 5))
        for name, sql in power_bi.items():
            result = session.connection.exec_driver_sql(sql)
            assert list(result.keys()) == TABLES[name].columns
            assert result.all(), name
        for path, document in obiee.items():
            if columns := document.get("physicalTable", {}).get("physicalColumns"):
                names = ", ".join(f'"{column["name"]}"' for column in columns)
                sql = f'SELECT {names} FROM "{path.parent.name}"."{path.stem}"'
                assert session.connection.exec_driver_sql(sql).all(), path
        measured = {
            name: session.value(sa.text(f"SELECT {measure.sql} FROM {SCHEMAS['aud']}.{table.source}"))
            for name, (table, measure) in MEASURES.items()
        }

    empty = [query for report in shown.values() for query, rows in report.items() if not rows]
    assert empty == ["TaskPhaseMonths"], "SSIS logs everything but task phases"
    top = shown["Top packages"]["TopPackageDays"]
    assert {row["PackageName"] for row in top} == set(HOSTILE)
    assert top[0]["PackageName"] == HOSTILE[1]
    spiked = [seconds for *names, seconds in tasks if names == [HOSTILE[1], HOSTILE[1], "Succeeded"]]
    assert shown["Task cycles"]["Tasks"][0]["AvgSec"] == pytest.approx(sum(spiked) / len(spiked))
    assert [(row["TaskName"], row["LoadMonth"]) for row in by_task["Months"]] == [(HOSTILE[1], "2026-02")]
    assert by_task["Months"][0]["GrowthPercent"] == pytest.approx(0, abs=5), "one spike is no growth"
    one = shown["One batch"]
    extra = one["OneBatch"][0]["DurationMin"] - one["OneBatch"][0]["BaselineMin"]
    assert sum(row["ExtraMin"] for row in one["Delays"]) == pytest.approx(extra, abs=0.01)
    assert any(row["IsCritical"] for row in one["Timeline"])
    assert [row["PackageName"] for row in shown["Last night"]["LatestErrors"]] == [HOSTILE[1]]
    attention = [(row["Severity"], row["Kind"]) for row in shown["Last night"]["CurrentFindings"]]
    assert attention[0][0] == "critical" and attention[-1] == ("warning", "shrank")
    assert shown["Outlook"]["Forecast"][0]["TypicalMin"] == pytest.approx(
        one["OneBatch"][0]["BaselineMin"], rel=0.15
    )
    health = shown["Warehouse health"]
    assert (health["TableDays"][0]["TableTitle"], health["TableDays"][0]["PeriodRowsAdded"]) == (
        "dw.Sales",
        9000,
    )
    assert [(row["IndexName"], row["PeriodWrites"]) for row in health["UnreadIndexes"]] == [("IX_Idle", 9)]
    check_workbook(project, len(batches))
    assert measured["Batch count"] == len(batches)
    assert measured["Total batch minutes"] is None, "two sources can describe the same work"


@pytest.mark.validators
def test_microsofts_parser_accepts_every_query(on_server):
    project = on_server()
    reports = [Rdl(path) for path in exported(project, "ssrs").glob("*.rdl")]
    queries = {sql for report in reports for sql in report.all("//r:CommandText/text()")}
    queries |= set(power_bi_queries(project).values())
    queries |= {
        read_sql(name).format(aud="aud", dim="Dim", runs_per_batch=1) for name in list_sql("export/xlsx")
    }
    assert len(queries) > 30
    assert {sql: errors for sql in queries if (errors := syntax_errors(str(sql)))} == {}
