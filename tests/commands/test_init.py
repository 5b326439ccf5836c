"""``init`` on teams' own tables, on an estate in several databases, and on a file that exists."""

import codecs
from datetime import date, timedelta

import duckdb
import pytest
import sqlalchemy as sa
import yaml

from etl_audit.db.address import parse_url
from etl_audit.db.source_database import open_source
from etl_audit.errors import ConfigError
from etl_audit.setup.country import likely_holidays
from etl_audit.setup.databases import SavedUrls, databases_beside
from etl_audit.setup.nights import Nightly
from etl_audit.setup.writing import add_sources
from etl_audit.simulate.estate import NIGHTLY_JOB, Options, OrdinaryEstate
from etl_audit.simulate.write import write_tables
from etl_audit.sources.run_log import RunLog
from etl_audit.warehouse.tables.star import packages
from support.audit_designs import PACKAGES, write_designs
from support.catalog import Catalog
from support.project import Project, run_command
from support.ssis import Log, LogTable

SERVERS = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "sqlserver")]


def init(folder, *urls, zone="Europe/London"):
    """What it said, and a project with the file that it wrote."""
    result = run_command("--config", folder / "etl-audit.yml", "init", *urls, "--timezone", zone)
    assert result.code == 0, result.err
    settings = yaml.safe_load((folder / "etl-audit.yml").read_text(encoding="utf-8"))
    return result.out, Project(folder, settings.pop("sources"), **settings)


def database(path, script):
    with duckdb.connect(path) as db:
        db.execute(
            "CREATE TEMP VIEW night AS SELECT n, TIMESTAMP '2026-07-01 01:00' + to_days(n) AS t FROM range(6) r(n)"
        )
        db.execute(script)
    return f"duckdb:///{path}"


def proposals(url):
    with open_source(parse_url(url), 10) as db:
        return {found.name: found for found in RunLog.discover(db)}


def test_ten_public_designs_load_from_what_init_writes(new_database, tmp_path):
    url = new_database("duckdb")
    written = write_designs(url)
    _, project = init(tmp_path, url)
    assert set(project.sources) == set(written)
    project.load()
    loaded = project.rows("PackageBatches", "Source", "StartTime", "Status", "RowsWritten")
    for source, runs in written.items():
        # Lineage does not log a failure, so the row just never ends.
        failed = "Abandoned" if source == "lineage" else "Failed"
        count = 400 if source in ("dimaudit", "module_instance") else None
        expected = [
            (source, run.start, run.by("Succeeded", failed, "Running"), run.by(count, None, None))
            for run in runs
        ]
        assert [row for row in loaded if row[0] == source] == expected
    with project.session() as session:
        assert {name for (name,) in session.rows(sa.select(packages.c.PackageName))} - {"Unknown"} == set(
            PACKAGES
        )


@pytest.mark.parametrize("engine", ["sqlite", *SERVERS])
def test_every_engine_gives_the_same_columns(engine, new_database):
    def guessed(url):
        write_designs(url)
        found = proposals(url).items()
        return {
            name: str([each.settings["columns"], each.settings.get("statuses")]).lower()
            for name, each in found
        }

    assert guessed(new_database(engine)) == guessed(new_database("duckdb"))


def test_columns_are_known_by_their_values_and_near_misses_by_what_they_lack(tmp_path):
    url = database(
        tmp_path / "dw.duckdb",
        """
        CREATE TABLE Ladeprotokoll_ETL AS SELECT 'Paket' || k AS Was, t + to_minutes(k::INT) AS Von,
            Von + INTERVAL 50 SECOND AS Bis, if(n = 2, 'Error', 'OK') AS Ergebnis FROM night, range(2) r(k);
        CREATE TABLE FeedRuns AS SELECT 'Copy' AS JobName, 'Feed' || k AS Feed, 'File' || n || k AS Path,
            t + to_minutes(k::INT) AS StartTime, 900 AS DurationMs, if(n = 2, 4, 7) AS Result FROM night, range(5) r(k);
        CREATE TABLE JobHistory AS SELECT 'Copy' AS Job, t AS FinishedUtc, TIME '00:01:30' AS Elapsed,
            nullif(n <> 2, false) AS Success FROM night;
        CREATE TABLE EtlControl AS SELECT 'Copy' AS Job, t AS LastStart, t AS LastEnd FROM night LIMIT 1;
        CREATE TABLE EtlRuns AS SELECT 1 AS ProcessId, t AS StartTime, t + INTERVAL 1 HOUR AS EndTime FROM night;
        CREATE TABLE MessageLog AS SELECT 'Copy' AS PackageName, t AS LoggedAt FROM night;
        CREATE TABLE PriceHistory AS SELECT 'Tea' AS Name, t AS StartDate, t + INTERVAL 30 DAY AS EndDate FROM night;
        CREATE TABLE CallLog AS SELECT 'Sales' AS Desk, t AS StartTime, t + INTERVAL 1 MINUTE AS EndTime FROM night;
        """,
    )
    found = proposals(url)
    assert found["ladeprotokoll_etl"].settings["columns"] == {
        "start": "Von",
        "end": "Bis",
        "status": "Ergebnis",
        "package": "Was",
    }
    feeds = found["feedruns"]
    assert (feeds.settings["columns"]["item"], feeds.settings["duration_unit"]) == ("Feed", "milliseconds")
    assert feeds.settings["statuses"] == {"succeeded": ["7"]}
    assert "Result also holds 4, and such runs count as failed" in feeds.doubts[1]
    assert {name: each.lacks.split(".")[0] for name, each in found.items() if each.lacks} == {
        "main.EtlRuns": "No readable table has one name for each ProcessId",
        "main.MessageLog": "It has the time LoggedAt, but no end or duration",
        "main.CallLog": "Nothing says that its rows are runs",
    }
    history = found["jobhistory"]
    assert history.settings["columns"] == {
        "package": "Job",
        "end": "FinishedUtc",
        "status": "Success",
        "duration": "Elapsed",
    }
    assert history.settings["timezone"] == "UTC"
    assert len(found) == 6
    project = Project(tmp_path, {"jobs": {"kind": "run_log", "url": url, **history.settings}})
    assert "! Success is empty in 1 of the runs that ended" in project.ok("check").out


def test_a_column_that_says_only_completed_hides_no_failure(tmp_path):
    script = """CREATE TABLE JobRuns AS SELECT 'Copy' AS Job, t AS StartTime, t + INTERVAL 1 HOUR AS EndTime,
        'Completed' AS Status, if(n = 2, 'failure', 'success') AS Conclusion FROM night"""
    found = proposals(database(tmp_path / "dw.duckdb", script))["jobruns"]
    assert found.settings["columns"]["status"] == "Conclusion"
    assert "Conclusion shows a failure in 1 of the runs that Status calls successes" in found.doubts[0]


def test_errors_behind_a_status_and_rows_for_starts(tmp_path):
    script = """CREATE TABLE JobRuns AS SELECT 2 * n + k AS RunId, 'Copy' AS Job, t AS run_datetime,
        if(k = 1, 130, NULL) AS run_duration, if(k = 1, 'Done', 'Started') AS Status,
        if(n = 2 AND k = 1, 'Deadlock', NULL) AS ErrorMessage FROM night, range(2) r(k) WHERE RunId < 11"""
    _, project = init(tmp_path, database(tmp_path / "dw.duckdb", script))
    project.load()
    well = [("Succeeded", 90)] * 2
    assert project.rows("PackageBatches", "Status", "DurationSec") == [
        *well,
        ("Failed", 90),
        *well,
        ("Running", None),
    ]
    del project.sources["jobruns"]["append_only"]
    project.sources["jobruns"]["columns"]["status"] = "Status"
    said = project.ok("check").out
    assert "! Status never shows a failure, and 1 of its successes" in said
    assert "! 5 rows never end, and each has a twin that did" in said


def test_outcomes_under_other_names_and_times_that_need_a_query(tmp_path):
    outcomes = {
        "Ergebnis": ("'Fehler'", "'Erfolgreich'", ["Erfolgreich"]),
        "Remark": ("'Deadlock'", "'No error'", ["No error"]),
        "Flag": ("'F'", "'S'", ["S"]),
        "HasErrors": ("true", "false", ["0"]),
        "RC": (-1, 0, ["0"]),
        "Success": (0, -1, ["-1"]),
        "Message": ("'ERROR: deadlock'", "'Loaded'", ["Loaded"]),
        "State": ("'Completed OK'", "'Completed with errors'", ["Completed OK"]),
    }
    tables = {
        name: f"t AS StartTime, t + INTERVAL 1 HOUR AS EndTime, if(n = 2, {bad}, {good}) AS {name}"
        for name, (bad, good, _) in outcomes.items()
    }
    tables["Clock"] = "t::DATE AS RunDate, t::TIME AS StartTime, t::TIME AS EndTime"
    script = (
        f"CREATE TABLE Run{name} AS SELECT 'Copy' AS Job, {own} FROM night;" for name, own in tables.items()
    )
    found = proposals(database(tmp_path / "dw.duckdb", "".join(script)))
    for name, (_, _, good) in outcomes.items():
        settings = found[f"run{name.lower()}"].settings
        assert (settings["columns"]["status"], settings["statuses"]["succeeded"]) == (name, good)
    assert found["main.RunClock"].lacks.startswith("StartTime holds no date with a time")


def test_a_view_or_a_copy_is_no_second_source(tmp_path):
    path = tmp_path / "msdb.duckdb"
    LogTable(f"duckdb:///{path}", Log().package("Load", 0, 5).table)
    url = database(
        path,
        """
        CREATE VIEW sysdtslog90 AS FROM sysssislog;
        CREATE TABLE sysssislog_empty AS FROM sysssislog LIMIT 0;
        CREATE TABLE RunLog AS SELECT 'Copy' AS JobName, t AS StartTime, t + INTERVAL 1 HOUR AS EndTime FROM night;
        CREATE TABLE RunLog_bak AS FROM RunLog LIMIT 3;
        CREATE VIEW AllRuns AS SELECT 'DW ' || JobName AS JobName, StartTime, EndTime FROM RunLog;
        """,
    )
    said, project = init(tmp_path, url)
    assert [source["table"] for source in project.sources.values()] == ["main.sysssislog", "main.RunLog"]
    assert said.count("has the same runs as") == 3
    assert "runlog: No outcome column is mapped" in said
    assert "! No outcome column is mapped" in project.ok("check").out


def test_an_estate_in_three_databases_becomes_one_file(tmp_path):
    estate = OrdinaryEstate(Options.small(nights=8, tables=5, packages=3, other_jobs=True))
    for table in estate.tables():
        name = {"catalog": "SSISDB", "audit": "DW"}.get(table.name.partition(".")[0], "msdb")
        write_tables([table], f"duckdb:///{tmp_path / name}.duckdb")
    with duckdb.connect(tmp_path / "SSISDB.duckdb") as db:
        db.execute(
            "UPDATE catalog.execution_parameter_values SET parameter_name = 'Feed' WHERE parameter_name = 'TableName'"
        )
    said, project = init(tmp_path, f"duckdb:///{tmp_path / 'DW.duckdb'}")
    sources = project.sources
    assert {name: source.get("batches") for name, source in sources.items()} == {
        "agent": [{"job": NIGHTLY_JOB, "deadline": "06:00"}],
        "ssisdb": None,
        "runlog": None,
    }
    assert (sources["ssisdb"]["item"], sources["ssisdb"]["folders"]) == ("Feed", ["!Dev"])
    assert project.settings["holidays"] == "GB-ENG"
    assert len(said.splitlines()) < 10

    sources["runlog"] |= {
        "timezone": "Europe/Berlin",
        "batches": [{"first": "LoadWarehouse", "last": "LoadWarehouse"}],
    }
    del sources["ssisdb"]["folders"]
    said = project.ok("check").out
    assert "! Its runs are 1 h earlier than the same runs in source" in said
    assert "! The batches cover only" in said
    assert 'set folders: ["!Dev"]' in said
    assert "The rows written come from source runlog" in said
    assert "No rows" not in said
    assert f"Batch LoadWarehouse runs inside the job {NIGHTLY_JOB}" in said


def test_a_trial_folder_is_left_out_though_its_packages_are_its_own(new_database, tmp_path):
    catalog = Catalog(new_database("duckdb"))
    places = [("DW", "Load"), ("Dev", "Experiment"), ("Lab tests", "LoadResults")]
    for day in range(4):
        for number, (folder, package) in enumerate(places):
            catalog.execute(
                3 * day + number + 1,
                package,
                f"2026-07-0{day + 1} 0{3 * number}:00:00+00:00",
                60,
                folder_name=folder,
            )
    catalog.write()
    assert init(tmp_path, catalog.url)[1].sources["ssisdb"]["folders"] == ["!Dev"]


def test_init_adds_to_a_file_and_keeps_every_line(tmp_path):
    table = "CREATE TABLE RunLog AS SELECT '{}' AS JobName, t AS StartTime, t + INTERVAL {} MINUTE AS EndTime FROM night"
    first, second = (
        database(tmp_path / f"{name}.duckdb", table.format(name, len(name))) for name in ("uk", "usa")
    )
    path = tmp_path / "etl-audit.yml"
    init(tmp_path, first)
    before = "# Ann's\n" + path.read_text().replace('"06:00"', '"07:30"') + "mute: [Old]  # slow\n"
    path.write_text(before)
    said, project = init(tmp_path, first, second)
    assert list(project.sources) == ["runlog", "runlog_2"]
    assert "Already in the file: runlog" in said
    after = path.read_text()
    lines = iter(after.splitlines())
    assert all(line in lines for line in before.splitlines())
    assert "Nothing to add" in init(tmp_path, second)[0]
    assert path.read_text() == after
    result = run_command("--config", path, "init", f"duckdb:///{tmp_path / 'absent.duckdb'}")
    assert (result.code, path.read_text()) == (1, after)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("sources:\n    a: {kind: agent}", "utf-8"),
        ("\ufeffSources:\r\n a:\r\n  kind: agent  # é\r\n\r\n# on mute\r\nmute: [x]\r\n", "utf-16-le"),
        ("\ufeffsources:\n  a: &shared\n    query: |\n      SELECT 1\n  b: *shared\nmute: x\n", "utf-8"),
        ("{sources: {a: {kind: agent}}, mute: x}  # JSON-like\n", "utf-8"),
    ],
)
def test_sources_are_added_in_the_files_own_layout(text, encoding, tmp_path):
    path, new = tmp_path / "etl-audit.yml", {"new": {"query": "SELECT 2\nFROM t", "folders": ["!Dev"]}}
    path.write_bytes(text.encode(encoding))
    add_sources(path, new)
    expected = yaml.safe_load(text)
    next(iter(expected.values())).update(new)
    assert yaml.safe_load(path.read_bytes()) == expected
    assert path.read_bytes().startswith(codecs.BOM_UTF16_LE) == (encoding != "utf-8")


def test_a_file_that_an_addition_would_change_stays_as_it_is(tmp_path):
    path, text = tmp_path / "etl-audit.yml", "sources:\n  a:\n    query: |\n      SELECT 1"
    path.write_text(text)
    with pytest.raises(ConfigError, match="stays as it is"):
        add_sources(path, {"new": {"kind": "agent"}})
    assert path.read_text() == text


def test_no_url_is_saved_with_its_password(monkeypatch):
    monkeypatch.setenv("HOST", "c")
    monkeypatch.setenv("WHOLE", "mssql://ann:secret@d/DW")
    urls = SavedUrls("url: mssql://ann:${MINE}@a/DW\nurl: ${ETL_AUDIT_SOURCE_PASSWORD}")
    saved = {
        "mssql://ann:secret@a/DW": "mssql://ann:${MINE}@a/msdb",
        "mssql://ann:secret@b/DW": "mssql://ann:${ETL_AUDIT_SOURCE_PASSWORD_2}@b/msdb",
        "mssql://ann:secret@${HOST}/DW": "mssql://ann:${ETL_AUDIT_SOURCE_PASSWORD_3}@${HOST}/msdb",
        "${WHOLE}": "mssql+pyodbc://ann:${ETL_AUDIT_SOURCE_PASSWORD_4}@d/msdb",
        "mssql://e/DW?PWD=secret": "${ETL_AUDIT_SOURCE_URL}",
    }
    assert {typed: urls.of(typed, parse_url(typed).set(database="msdb")) for typed in saved} == saved


@pytest.mark.parametrize("engine", SERVERS)
def test_a_server_stands_for_its_databases(engine, new_database):
    address = parse_url(new_database(engine))
    assert address in databases_beside(address._replace(database=None))
    assert {each.database for each in databases_beside(address)} <= {"msdb", "SSISDB"}


@pytest.mark.parametrize(
    ("zone", "quiet", "code"),
    [
        ("America/Denver", ["2026-01-01", "2026-05-25"], "US"),
        ("Europe/London", ["2026-01-01", "2026-01-02", "2026-04-03", "2026-05-04", "2026-05-25"], "GB-SCT"),
        ("UTC", ["2026-01-01", "2026-01-19", "2026-02-16", "2026-05-25"], "US"),
        ("UTC", ["2026-01-01"], None),
        ("Europe/Paris", [], None),  # it works through them
    ],
)
def test_holidays_follow_the_zone_and_the_quiet_nights(zone, quiet, code):
    days = (date(2025, 12, 29) + timedelta(offset) for offset in range(155))
    nightly = Nightly("DW", 3600, 0, 0, {day: 3600 for day in days if str(day) not in quiet}, True)
    assert likely_holidays(zone, nightly) == code
