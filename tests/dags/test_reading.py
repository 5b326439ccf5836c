"""What a run of the nightly DAG reads."""

from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest

from etl_audit.airflow.reading import local_dates, new_rows_or_interval
from etl_audit.simulate import Estate, simulate, write_log
from etl_audit.sources.sysssislog import SysSsisLog


def january(day, hour):
    return datetime(2026, 1, day, hour, tzinfo=UTC)


@pytest.mark.parametrize(
    ("zone", "hour", "days"),
    [
        ("UTC", 0, (2, 3)),
        ("UTC", 7, (2, 3)),
        ("Asia/Singapore", 20, (3, 4)),
        ("America/Los_Angeles", 7, (2, 3)),
        ("UTC", 18, (3, 3)),
    ],
)
def test_an_interval_is_covered_whole_in_load_dates(zone, hour, days):
    source = SysSsisLog(kind="sysssislog", url="duckdb:///log.duckdb", timezone=zone)
    assert local_dates(source, january(2, hour), january(3, hour)) == tuple(
        date(2026, 1, day) for day in days
    )


@pytest.mark.parametrize(("run_type", "days"), [("backfill", [2, 3]), ("scheduled", [1, 2, 3, 4])])
def test_only_a_backfill_run_keeps_to_its_interval(run_type, days, new_project, new_database):
    simulation, url = simulate(Estate(nights=4)), new_database("duckdb")
    write_log(simulation.log, url)
    project = new_project({"uk": {**simulation.source_settings, "url": url}})
    interval = {"data_interval_start": january(2, 7), "data_interval_end": january(3, 7)}

    config = project.config
    new_rows_or_interval(config, "uk", {"dag_run": SimpleNamespace(run_type=run_type), **interval})
    assert project.rows("ETLPhaseBatches", "LoadDatekey") == [(20260100 + day,) for day in days]
