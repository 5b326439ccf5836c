"""What a generic package worked on."""

import io

import pyarrow.parquet as pq
import pytest

from etl_audit.setup.propose import find_sources
from support.catalog import Catalog
from support.reports import tables_of
from support.tables import write_rows

COLUMNS = {
    "Package": "varchar(50)",
    "Task": "varchar(50)",
    "TableName": "varchar(50)",
    "Began": "datetime2",
    "Ended": "datetime2",
    "Outcome": "varchar(20)",
}
MAPPING = dict(zip(("package", "task", "item", "start", "end", "status"), COLUMNS, strict=True))
ENGINES = [
    "sqlite",
    *(pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "sqlserver")),
]


def held_text(project):
    return str([pq.read_table(io.BytesIO(rows)).to_pylist() for (rows,) in project.rows("Chunks", "Content")])


@pytest.mark.parametrize("engine", ENGINES)
def test_a_parameter_is_the_item_also_of_executions_already_loaded(engine, new_database, new_project):
    catalog = Catalog(new_database(engine))
    values = ["Customer", "Sales", " CUSTOMER ", "", "ftp://etl:Hunter2@host/a.csv", "Hidden"]
    for number, value in enumerate(values, 1):
        run = catalog.execute(number, "LoadTable", f"2026-03-02 0{number}:00:00+00:00", 60)
        run.ran("LoadTable/Copy", 1, 20)
        run.ran("LoadTable/Call/Child", 21, 30, package="Child", inside="")
        run.given("Table's Name", value, sensitive=value == "Hidden")
        run.given("Other", "Unasked")
        if number == 1:
            run.given("Table's Name", "Of the project", object_type=20)
    catalog.write()
    project = new_project({"catalog": catalog.source()})
    project.load()
    plain, batches = project.rows("PackageBatches", "SeriesKey"), project.rows("ETLPhaseBatches")

    project.sources["catalog"]["item"] = "$Package::table's name"
    project.load()
    runs = project.rows("PackageBatches", "Item", "BatchId", "SeriesKey")
    items = [item for item, *_ in runs[::2]]
    assert items[:4] + items[5:] == ["Customer", "Sales", "CUSTOMER", None, None]
    assert [number for _, number, _ in runs[::2]] == [1, 1, 2, 1, 1, 2]
    assert [run[:2] for run in runs[1::2]] == [run[:2] for run in runs[::2]]
    assert project.rows("ETLTaskBatches", "Item", "BatchId") == [run[:2] for run in runs[::2]]
    assert (runs[-1][2],) == plain[-1]
    assert project.rows("ETLPhaseBatches") == batches
    assert not [word for word in ("Hunter2", "Hidden", "Unasked") if word in held_text(project)]
    assert project.load().out == "catalog: 0 new rows\n"

    del project.sources["catalog"]["item"]
    project.load()
    assert project.rows("PackageBatches", "SeriesKey") == plain


def test_a_parameter_that_is_set_after_the_execution_was_created(new_database, new_project):
    catalog = Catalog(new_database("sqlite"))
    run = catalog.execute(1, "LoadTable", "2026-03-02 01:00:00+00:00", status=1)
    parameter = run.given("TableName", "Default")
    catalog.write()
    project = new_project({"catalog": catalog.source(item="TableName")})
    project.load()
    parameter["parameter_value"] = "Customer"
    run.ends(60)
    catalog.write()
    project.load()
    assert project.rows("PackageBatches", "Item") == [("Customer",)]


def test_items_of_a_run_log(new_database, new_project):
    rows = [
        ("Begin", None, None, "01:00", "01:01", "ok"),
        # Side by side, and the other's success is no second attempt.
        ("Load", None, "Customer", "01:01", "01:05", "failed"),
        ("Load", None, "Sales", "01:01", "01:09", "ok"),
        ("Load", "Copy", "Sales", "01:02", "01:08", "ok"),
        ("Load", "Copy", "customer", "01:03", "01:04", "failed"),
        ("Loop", None, None, "01:06", "01:09", "ok"),
        ("Loop", "Copy", "A", "01:06", "01:07", "ok"),
        ("Loop", "Copy", "B", "01:07", "01:09", "ok"),
    ]
    url = new_database("sqlite")
    write_rows(
        url,
        "DWLog",
        COLUMNS,
        [(*row[:3], *(f"2026-03-02 {at}:00" for at in row[3:5]), row[5]) for row in rows],
    )
    columns = {role: name for role, name in MAPPING.items() if role != "item"}
    source = {"kind": "run_log", "url": url, "timezone": "UTC", "columns": columns}
    project = new_project({"dw": {**source, "batches": [{"first": "Begin", "last": "End"}]}})
    project.load()
    columns["item"] = "TableName"
    assert "backfill" not in project.load().err

    runs = dict(project.rows("PackageBatches", "PackageRunKey", "Item"))
    assert sorted(map(str, runs.values())) == ["Customer", "None", "None", "Sales"]
    tasks = project.rows("ETLTaskBatches", "PackageRunKey", "Item", "BatchId")
    assert [(runs[run], item, number) for run, item, number in tasks] == [
        ("Sales", "Sales", 1),
        ("Customer", "customer", None),
        (None, "A", 1),
        (None, "B", 1),
    ]
    assert project.rows("ETLPhaseBatches", "Status") == [("Failed",)]


@pytest.mark.parametrize("engine", ENGINES)
def test_check_and_init_name_the_parameter_that_tells_runs_apart(engine, new_database, new_project, tmp_path):
    catalog = Catalog(new_database(engine))
    for turn, minute in enumerate((0, 1, 7, 9, 30), 1):
        run = catalog.execute(turn, "LoadTable", f"2026-03-02 01:{minute:02}:00+00:00", 50)
        for name, value in {
            "TableName": f"Secret{turn % 4}",
            "RunNumber": str(turn),
            "Server": "db1",
        }.items():
            run.given(name, value)
        run.given("Token", str(turn), sensitive=True)
        run.given("CALLER_INFO", str(turn), object_type=50)
    for hour in range(12):
        catalog.execute(10 + hour, "Hourly", f"2026-03-02 {hour + 2:02}:00:00+00:00", 50)
    catalog.write()
    project = new_project({"catalog": catalog.source()})
    said = " ".join(project.ok("check").out.split())
    assert "LoadTable runs about 5 times a night with no item" in said
    assert "vary: RunNumber, TableName. Name the one that it works on, as in item: TableName." in said
    assert not [word for word in ("Secret", "Hourly") if word in said]

    project.sources["catalog"] = (
        find_sources(catalog.url, "UTC", tmp_path / "a.yml")["ssisdb"] | catalog.source()
    )
    assert project.sources["catalog"]["item"] == "TableName"
    assert "no item" not in project.ok("check").out


@pytest.mark.sampled
def test_the_views_and_the_report_keep_items_apart_and_call_no_skipped_run_failed(
    engine, new_database, new_project
):
    rows = []
    for day in (2, 3):
        for hour, (package, item, outcome) in enumerate(
            [("Load", "A", "ok"), ("Load", "B", "ok"), ("Load", "C", "skipped")], 1
        ):
            times = [f"2026-03-0{day} 0{hour}:{minute:02}:00" for minute in (0, hour)]
            rows += [(package, task, item, *times, outcome) for task in (None, "Copy")]
        rows += [("Loop", "Copy", item, *[f"2026-03-0{day} 05:00:00"] * 2, "ok") for item in "AB"]
    url = new_database("sqlite")
    write_rows(url, "DWLog", COLUMNS, rows)
    source = {"kind": "run_log", "url": url, "timezone": "UTC", "columns": MAPPING}
    project = new_project({"dw": source}, warehouse=new_database(engine))
    project.load()
    with project.session() as session:

        def query(sql):
            return sorted(map(tuple, session.connection.exec_driver_sql(sql)))

        for view, seconds in (
            ("StepMonths", "AvgSec"),
            ("RecentChanges", "RecentSec"),
            ("TopPackages", "AvgSec"),
        ):
            found = query(f"SELECT DISTINCT Item, {seconds} FROM aud.{view} WHERE PackageName = 'Load'")
            assert found == [("A", 60), ("B", 120)]
        titles = query("SELECT StepTitle FROM aud.Steps")
        assert len(set(titles)) == len(titles) == 11
        assert ("Load[B] / Copy, Load dw (dw)",) in titles
        assert ("Load[B]",) in query("SELECT RunName FROM aud.BatchTimeline")
        assert not query("SELECT PackageName FROM aud.LatestErrors")
    project.ok("report")
    page = tables_of((project.folder / "report.html").read_text(encoding="utf-8"))
    names = [each["name"] for each in page["series"]]
    tasks = {(names[each["parent"]], each["name"]) for each in page["series"] if each["level"] == "Task"}
    assert tasks == {*((f"Load[{item}]", "Copy") for item in "ABC"), ("Loop", "Copy[A]"), ("Loop", "Copy[B]")}
    assert not any(row["failed"] for table in ("months", "batch_days", "task_days") for row in page[table])
