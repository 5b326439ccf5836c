from datetime import datetime

import pytest

from etl_audit.setup.propose import find_sources
from support.tables import write_rows

DWLOG = {
    "LogId": "int",
    "PackageName": "varchar(200)",
    "PackageStartDate": "datetime2",
    "PackageEndDate": "datetime2",
    "DestinationRows": "int",
}
HANDLERS = {
    "EventLogId": "int",
    "PackageName": "nvarchar(200)",
    "TaskName": "nvarchar(200)",
    "ExecutionGuid": "uniqueidentifier",
    "StartTime": "datetime",
    "EndTime": "datetime",
    "RowsLoaded": "int",
    "Status": "nvarchar(20)",
    "ErrorMessage": "nvarchar(max)",
}
ROLES = ("id", "package", "task", "execution", "start", "end", "rows", "status", "error")
MAPPING = dict(zip(ROLES, HANDLERS, strict=True))
ENGINES = ["duckdb", "sqlite"]
ENGINES += [
    pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "odbc", "sqlserver")
]


@pytest.fixture
def make(new_database, new_project):
    def make(table_columns=DWLOG, engine="duckdb", **settings):
        url = new_database(engine)
        project = new_project({"dw": {"kind": "run_log", "url": url, "timezone": "UTC", **settings}})
        project.write = lambda rows: write_rows(url, "DWLog", table_columns, rows)
        return project

    return make


def handled(*rows):
    """From (package, task, execution, start, end, rows, status, error), with times on one day."""

    def at(time):
        return time and f"2026-03-02 {time}:00"

    return [
        (number, package, task, run and f"0000000A-0000-0000-0000-{run:012}", at(start), at(end), *rest)
        for number, (package, task, run, start, end, *rest) in enumerate(rows, 1)
    ]


SUMMER = [
    (1, "Watch", "2025-01-10 20:22:00", "2025-01-10 20:27:00", 5),
    (2, "Watch", "2025-07-10 21:22:00", "2025-07-10 20:27:00", 6),
    (3, "Watch", "2025-08-10 20:22:00", "2025-08-10 20:27:00", 7),
]


def test_a_local_start_with_a_utc_end_is_named_and_mended(make):
    project = make(timezone="Europe/London")
    project.write(SUMMER)
    assert "local start with a UTC end" in project.load().err
    assert project.rows("PackageBatches", "DurationSec") == [(300,), (None,), (300,)]
    check = project.run("check")
    assert check.code == 1
    assert "timezone: {start: Europe/London, end: UTC}" in check.err

    starts = {"2020-01-01": "Europe/London", "2025-08-01": "UTC"}
    project.sources["dw"]["timezone"] = {"start": starts, "end": "UTC"}
    project.load()
    assert project.rows("PackageBatches", "StartTimeUtc", "EndTime", "DurationSec", "RowsWritten") == [
        (datetime(2025, 1, 10, 20, 22), datetime(2025, 1, 10, 20, 27), 300, 5),
        (datetime(2025, 7, 10, 20, 22), datetime(2025, 7, 10, 21, 27), 300, 6),
        (datetime(2025, 8, 10, 20, 22), datetime(2025, 8, 10, 20, 27), 300, 7),
    ]


def test_half_a_pair_of_zones_is_refused(make):
    result = make(timezone={"start": "UTC"}).run("load")
    assert (result.code, "{start: Europe/London, end: UTC}" in result.err) == (2, True)


def test_log_order_tells_the_passes_of_the_repeated_hour_apart(make):
    project = make(timezone="Europe/London")
    times = [("01:30", "01:40"), ("01:50", "01:05"), ("01:10", "01:20")]
    project.write([(n, "P", *(f"2026-10-25 {t}:00" for t in pair), 1) for n, pair in enumerate(times)])
    project.load()
    runs = project.rows("PackageBatches", "StartTimeUtc", "DurationSec")
    assert [(f"{start:%H:%M}", seconds) for start, seconds in runs] == [
        ("00:30", 600),
        ("00:50", 900),
        ("01:10", 600),
    ]


def test_an_end_far_below_the_watermark_completes_an_abandoned_run(make):
    project = make()
    later = (900_000, "Other", "2026-01-20 02:00:00", "2026-01-20 02:01:00", 1)
    project.write([(1, "Slow", "2026-01-01 02:00:00", "9999-12-31 00:00:00", None), later])
    project.load()
    assert project.rows("PackageBatches", "Status", "EndTime")[0] == ("Abandoned", None)
    project.write([(1, "Slow", "2026-01-01 02:00:00", "2026-01-21 02:00:00", 9), later])
    project.load()
    assert project.rows("PackageBatches", "Status", "DurationSec", "RowsWritten")[0] == (
        "Succeeded",
        1728000,
        9,
    )


def test_a_table_with_no_id_is_read_by_time(make):
    project = make({name: DWLOG[name] for name in list(DWLOG)[1:4]})
    start, end = "2026-01-01 02:00:00", "2026-01-01 02:05:00"
    project.write([("A", start, None), ("B", start, end)])
    project.load()
    project.write([("A", start, end), ("B", start, end)])
    project.load()
    assert project.rows("PackageBatches", "PackageName", "DurationSec") == [("A", 300), ("B", 300)]


@pytest.mark.parametrize("engine", ENGINES)
def test_times_that_carry_an_offset_need_no_zone(make, engine):
    zoned = {**DWLOG, "PackageStartDate": "datetimeoffset", "PackageEndDate": "datetimeoffset"}
    project = make(zoned, engine, timezone="America/New_York")
    project.write([(1, "P", "2026-07-01 01:00:00+00:00", "2026-07-01 01:05:00+00:00", 1)])
    project.load()
    assert project.rows("PackageBatches", "StartTime", "DurationSec") == [(datetime(2026, 6, 30, 21), 300)]


def test_times_may_be_text(make):
    project = make(
        {"PackageName": "varchar(9)", "PackageStartDate": "varchar(30)", "PackageEndDate": "varchar(30)"}
    )
    project.write([("A", "2026-01-01T02:00:00", "2026-01-01 02:05:00.5")])
    project.load()
    assert project.rows("PackageBatches", "DurationSec") == [(300.5,)]


def test_status_words(make):
    project = make(HANDLERS, columns=MAPPING)
    words = [" success", "FAILED", "Canceled", "Running", "Klaar", None]
    rows = [(f"P{n}", None, None, "02:00", "02:05", 1, word, None) for n, word in enumerate(words)]
    rows += [("Q", None, None, "03:00", None, None, None, "Login failed; Password=hunter2;")]
    project.write(handled(*rows))
    assert '"Klaar" is unknown' in project.load().err
    assert project.rows("PackageBatches", "Status", "SourceStatus", "DurationSec") == [
        ("Succeeded", "success", 300),
        ("Failed", "FAILED", 300),
        ("Cancelled", "Canceled", 300),
        ("Running", "Running", None),
        ("Failed", "Klaar", 300),
        ("Succeeded", None, 300),
        ("Failed", None, None),
    ]
    assert "hunter2" not in str(project.star())

    project.sources["dw"] |= {"statuses": {"succeeded": "klaar"}, "error_text": False}
    assert "unknown" not in project.load().err
    found = project.rows("PackageBatches", "Status", "ErrorMessage")
    assert (found[4], found[6]) == (("Succeeded", None), ("Failed", None))


@pytest.mark.parametrize("engine", ENGINES)
def test_an_event_handler_table_gives_packages_and_their_tasks(make, engine):
    project = make(HANDLERS, engine, columns=MAPPING)
    project.write(
        handled(
            # The package logs itself.
            ("Sales", "Sales", 1, "02:00", "02:30", None, "Success", None),
            ("Sales", "Copy", 1, "02:01", "02:10", 10, "Success", None),
            ("Sales", "Copy", 1, "02:10", "02:20", 20, "Success", None),
            # Only the tasks do, in two executions side by side.
            ("Stock", "Clear", 2, "03:00", "03:01", None, "Success", None),
            ("Stock", "Clear", 3, "03:01", "03:02", None, "Success", None),
            ("Stock", "Fill", 2, "03:30", "03:40", 7, "Success", None),
            ("Stock", "Fill", 3, "03:02", "03:03", None, "Failure", "Table is full"),
            # With no execution, a pause parts the runs.
            ("Rates", "Get", None, "04:00", "04:01", 1, "Success", None),
            ("Rates", "Put", None, "04:01", "04:02", 2, "Success", None),
            ("Rates", "Get", None, "05:00", None, None, "Running", None),
        )
    )
    project.load()
    columns = ("PackageName", "Status", "DurationSec", "RowsWritten", "ErrorMessage")
    assert project.rows("PackageBatches", *columns) == [
        ("Sales", "Succeeded", 1800, 30, None),
        ("Stock", "Succeeded", 2400, 7, None),
        ("Stock", "Failed", 120, None, "Table is full"),
        ("Rates", "Succeeded", 120, 3, None),
        ("Rates", "Running", None, None, None),
    ]
    tasks = project.rows("ETLTaskBatches", "TaskName", "Iterations", "BusySec", "RowsWritten")
    assert (len(tasks), tasks[0]) == (8, ("Copy", 2, 1140, 30))
    assert project.rows("PackageBatches", "executionid")[0] == ("0000000a-0000-0000-0000-000000000001",)


def test_tasks_loaded_one_by_one_give_the_same_tables(make):
    rows = handled(
        ("Stock", "Clear", 2, "00:00", "00:01", None, "Success", None),
        ("Stock", "Fill", 2, "09:00", "09:40", 7, "Success", None),
        ("Stock", "Index", 2, "20:00", "20:40", 7, "Success", None),
    )
    sliced, whole = make(HANDLERS, columns=MAPPING), make(HANDLERS, columns=MAPPING)
    for project, end in ((sliced, 1), (sliced, 2), (sliced, 3), (whole, 3)):
        project.write(rows[:end])
        project.load()
    assert sliced.star() == whole.star()
    assert whole.rows("PackageBatches", "DurationSec") == [(74400,)]


def test_init_guesses_the_columns(make, tmp_path):
    project = make(HANDLERS)
    project.write(handled(("Sales", None, 1, "02:00", "02:30", None, "Success", None)))
    found = find_sources(project.sources["dw"]["url"], "UTC", tmp_path / "etl-audit.yml")
    assert {"package": "PackageName", **found["dwlog"]["columns"]} == MAPPING


def test_a_negative_count_is_unknown(make):
    project = make()
    project.write([(1, "Watch", "2026-03-02 01:00:00", "2026-03-02 01:05:00", -1)])
    project.load()
    assert project.rows("PackageBatches", "RowsWritten", "RowsPerSec") == [(None, None)]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_guid_is_no_id_to_read_by(make, engine):
    rows = [
        ("0000000A-0000-0000-0000-000000000001", "Watch", "2026-03-02 01:00:00", "2026-03-02 01:05:00", 5)
    ]
    columns = {("Id" if name == "LogId" else name): kind for name, kind in DWLOG.items()}
    project = make({**columns, "Id": "uniqueidentifier"}, engine, columns={"id": "Id"})
    project.write(rows)
    assert "Remove id from columns" in project.run("load").err
    source = project.config.sources["dw"]
    with source.database() as db:
        assert [list(found.settings) for found in source.discover(db)] == [["table"]]


def test_a_default_id_that_is_a_guid_is_passed_over(make):
    project = make({**DWLOG, "LogId": "uniqueidentifier"})
    guid = "0000000A-0000-0000-0000-000000000001"
    project.write([(guid, "Watch", "2026-03-02 01:00:00", "2026-03-02 01:05:00", 5)])
    project.load()
    assert project.rows("PackageBatches", "DurationSec") == [(300,)]


@pytest.mark.parametrize("has_id", [False, True])
def test_runs_of_one_package_that_start_in_one_second_stay_apart(make, has_id):
    columns = DWLOG if has_id else dict(list(DWLOG.items())[1:])
    project, whole = make(columns), make(columns)

    def rows(*minutes):
        ends = [minute and f"2026-03-02 01:0{minute}:00" for minute in minutes]
        return [(7, "Worker", "2026-03-02 01:00:00", end, 5)[not has_id :] for end in ends]

    for state in ((None, None), (None, 1, None, None), (9, 1, None, 5), (9, 1, 5, 5)):
        project.write(rows(*state))
        project.load()
        assert len(project.rows("PackageBatches")) == len(state)
    assert project.load().out == "dw: 0 new rows\n"
    assert sorted(project.rows("PackageBatches", "DurationSec")) == [(60,), (300,), (300,), (540,)]
    whole.write(rows(5, 5, 1, 9))
    whole.load()
    assert project.star() == whole.star()
    project.write(rows(5, 5, 9))
    project.load()
    assert project.star() == whole.star()


def test_rows_with_no_id_or_no_start_are_named_by_the_load_and_by_status(make):
    project, start, end = make(), "2026-03-02 01:00:00", "2026-03-02 01:10:00"
    project.write(
        [(1, "Load", start, end, 5), (None, "No id", start, end, 5), (2, "No start", None, None, 5)]
    )
    for said in (project.load().err, project.ok("status").out):
        assert "LogId" in said
        assert "no real time: 1, such as id 2" in said
    project.write([(1, "Load", start, end, 5), (2, "No start", start, end, 5), (3, "No id", start, end, 5)])
    project.load()
    assert "Passed over" not in project.ok("status").out
    assert len(project.rows("PackageBatches")) == 3
