"""Every file in ../shared/samples against the values in that folder's README."""

from pathlib import Path

import pyarrow as pa
import pytest

from etl_audit.errors import ConfigError
from etl_audit.files.find import find_package_files
from etl_audit.files.log_file import LogFile
from etl_audit.files.packages import read_package_files
from etl_audit.files.ssis_log import read_ssis_log

pytestmark = pytest.mark.samples
SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "samples"
OUTCOMES = {0: "Succeeded (0)", 1: "Failed (1)", 3: "Cancelled (3)"}


def readme_rows(heading):
    section = (SAMPLES / "README.md").read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n#")[0]
    lines = [line for line in section.splitlines() if line.startswith("|")][2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def test_package_counts():
    expected = {
        SAMPLES / row[0].strip("`"): [row[1], *map(int, row[3:])]
        for row in readme_rows("Right values: packages")
    }
    found = {}
    for file in find_package_files([SAMPLES], {}):
        package, *tasks = read_package_files([file], {}).to_pylist()
        found[file] = [
            package["package_name"],
            len(tasks),
            sum(task["in_handler"] for task in tasks),
            sum(task["task_type"] == "Data Flow" for task in tasks),
            sum(len(task["follows"]) for task in tasks),
            sum(task["child_package"] is not None for task in tasks),
        ]
    assert found == expected


def test_packages_together():
    rows = read_package_files(find_package_files([SAMPLES], {}), {}).to_pylist()

    def values(package, column):
        return [row[column] for row in rows if row["package_name"] == package and row[column]]

    assert values("DailyETLMain", "project") == ["Daily ETL"] * 95
    assert values("RunMulti", "child_package") == ["MSMQRec", "MSMQSender"]
    assert values("Main Staging", "child_package") == [
        "Load_Saging_CountryRef",
        "Load_Staging_UNCrime",
        "Load_Staging_WorldBank",
    ]
    assert values("WMIDataReader", "disabled") == [True]
    assert sum(row["task_id"] == "5fe027e4-687a-45a2-8abb-e381fadcc6cf" for row in rows) == 3


def describe(events):
    start = next((event for event in events if event["event"] == "PackageStart"), None)
    end = next((event for event in events if event["event"] == "PackageEnd"), None)
    return [
        (start or end or {"source": "not named"})["source"],
        str(len(events)),
        str(start["starttime"]) if start else f"none; first event {events[0]['starttime']}",
        str((end["starttime"] - start["starttime"]).seconds) if start and end else "unknown",
        OUTCOMES[end["datacode"]] if end else "no PackageEnd",
    ]


def test_log_runs():
    expected, found, file = {}, {}, None
    for name, *run in readme_rows("Right values: logs"):
        file = SAMPLES / name.split("`")[1] if name else file
        expected.setdefault(file, []).append(run)
    for file in [*SAMPLES.rglob("*.log"), *SAMPLES.rglob("*.csv")]:
        runs, log = {}, LogFile(file, "dmy" if "ambiguous" in file.name else None)
        for event in pa.concat_tables(read_ssis_log(log)).to_pylist():
            runs.setdefault(event["executionid"].lower(), []).append(event)
        found[file] = [describe(events) for events in runs.values()]
        assert not log.bad_lines
    assert found == expected


def test_the_ambiguous_log_asks_for_its_date_order():
    with pytest.raises(ConfigError, match="date_order"):
        next(read_ssis_log(LogFile(SAMPLES / "textlog" / "ambiguous-dates-spanish.log")))
