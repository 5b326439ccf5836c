"""The statements for teams' own tables, and the reader that walks by time."""

from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime, timedelta

import pyarrow as pa
import pytest

from etl_audit.db.address import parse_url
from etl_audit.db.source_database import SourceDatabase, open_source
from etl_audit.errors import TooLargeError
from etl_audit.sources import base
from etl_audit.sources.pieces import Pace, in_pieces
from etl_audit.sources.reading import Held
from etl_audit.sources.timed import TimedReader
from support.tables import write_rows
from support.tsql import syntax_errors


def test_pieces_settle_below_a_cap_on_rows():
    """Few statements are wasted on going over it."""
    db, asked = SourceDatabase("mssql", "server", fetch=None), []
    db.max_rows = 4_000

    def read(first, last):
        asked.append(last - first + 1)
        if asked[-1] > db.max_rows:
            raise TooLargeError("")
        return {"ids": pa.table({"id": range(first, last + 1)})}

    assert sum(rows["ids"].num_rows for *_, rows in in_pieces(Pace(db), 1, 30_000, read)) == 30_000
    assert [size for size in asked if size > db.max_rows] == [30_000]
    assert len(asked) == 12


def test_a_walk_by_time_reads_each_row_once_in_small_chunks(new_database):
    times = [datetime(2020, 1, 1), *(datetime(2026, 1, 1) + timedelta(minutes=20 * n) for n in range(200))]
    url = new_database("sqlite")
    write_rows(url, "marks", {"moment": "datetime"}, [(str(time),) for time in times])
    with open_source(parse_url(url), 10) as db:
        log = db.table("marks")

        def read(where):
            parts = {"log": log, "job": "1", "step": "1", "time": log.moment, "where": where}
            return {"marks": db.capped_query("sources/step_log/select", **parts)}

        reader = TimedReader(db, log, log.moment, read, rows_per_chunk=20)
        chunks = list(reader.new_rows({}, Held()))
        again = list(replace(reader, rows_per_chunk=1000).new_rows(chunks[-1].watermark, Held()))
    found = [chunk.rows["marks"]["row_time"].to_pylist() for chunk in chunks if chunk.rows]
    assert [time for part in found for time in part] == list(map(str, times))
    assert max(map(len, found)) <= 25
    assert [chunk.rows["marks"].num_rows for chunk in again if chunk.rows] == [200]


@pytest.mark.validators
@pytest.mark.parametrize("has_offset", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "step_log", "columns": {"job": "name", "step": "id", "time": "start"}},
        {"kind": "run_log", "columns": {"id": "id", "package": "name", "start": "start", "end": "end"}},
        {"kind": "row_stamps", "steps": {"A": "start", "B": "end"}},
    ],
    ids=lambda settings: settings["kind"],
)
def test_the_statements_pass_microsofts_parser(settings, has_offset, new_project, monkeypatch):
    moment, statements = datetime(2026, 1, 1), []
    # One row that holds whatever any of the statements asks for.
    answer = {
        **dict.fromkeys(("table_schema", "table_name", "name"), "runs"),
        **dict.fromkeys(("id", "log_id", "row_id", "row_total", "first_id", "last_id", "stamp"), 1),
        **dict.fromkeys(("start", "end", "start_time", "end_time", "first_time", "last_time"), moment),
        **{f"{name}_{step}": 1 for name in ("first_stamp", "last_stamp", "row_total") for step in (0, 1)},
        **dict.fromkeys(("start_is_utc", "end_is_utc"), int(has_offset)),
        **dict.fromkeys(("has_snapshots", "reads_versions"), 0),
        "local_start": None,
        "sample": f"{moment} +01:00" if has_offset else moment,
    }

    def fetch(sql):
        statements.append(sql)
        yield pa.Table.from_pylist([answer])

    monkeypatch.setattr(base, "open_source", lambda *_: nullcontext(SourceDatabase("mssql", "server", fetch)))
    project = new_project({"own": {**settings, "table": "runs", "url": "sqlite:///none", "timezone": "UTC"}})
    with project.config.sources["own"].reader() as reader:
        assert list(reader.new_rows({}, Held()))
    assert [error for sql in statements for error in syntax_errors(sql)] == []
