from datetime import datetime
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from etl_audit.errors import AuditError, ConfigError
from etl_audit.files.bad_lines import BadLines
from etl_audit.files.dates import DateReader, parse_dates


@pytest.fixture(scope="module")
def read():
    def read(*values, order=None):
        reader = DateReader(Path("a.log"))
        (dates,) = parse_dates(connection, [pa.array(values)])
        reader.note(dates, pa.array(range(1, len(values) + 1)))
        times = dates[reader.settle(order, BadLines(Path("a.log")))]
        reader.require_seconds(times.drop_null().to_pylist(), allow_a_few_on_the_minute=True)
        return times.to_pylist()

    with duckdb.connect() as connection:
        yield read


@pytest.mark.parametrize(
    "value",
    [
        "3/18/2024 9:05:07 PM", "03/18/2024 21:05:07", "18/3/2024 21:05:07", "18/03/2024 21.05.07",
        "18/03/2024 9:05:07 p. m.", "3/18/2024 9:05:07\u202fPM", "3/18/24 9:05:07pm", "18-03-2024 21:05:07",
        "18.03.2024 21:05:07", "18. 3. 2024 21:05:07", "18.3.2024. 21:05:07", "2024. 03. 18. 21:05:07",
        "2024-03-18 21:05:07", "2024-03-18T21:05:07.000", "2024/3/18 下午 09:05:07", "20240318 21:05:07",
        "2024-03-18 오후 9:05:07", "2024年3月18日 21:05:07", "18/3/2024 9:05:07 μμ", "18-Mar-24 9:05:07 PM",
        "Mar 18 2024  9:05:07:000PM", "Monday, March 18, 2024 9:05:07 PM", "18 March 2024 21:05:07",
        "18/03/2024, 21:05:07", "18MAR2024 21:05:07",
    ],
)  # fmt: skip
def test_spellings(read, value):
    assert read(value) == [datetime(2024, 3, 18, 21, 5, 7)]


def test_noon_midnight_and_fractions(read):
    assert read(
        "3/18/2024 12:00:01 AM", "3/18/2024 12:00:01.25 PM", "3/18/2024 1:00:00,1234567", "3/19/2024"
    ) == [
        datetime(2024, 3, 18, 0, 0, 1),
        datetime(2024, 3, 18, 12, 0, 1, 250000),
        datetime(2024, 3, 18, 1, 0, 0, 123456),
        datetime(2024, 3, 19),
    ]


@pytest.mark.parametrize(
    "value",
    [
        "", "NULL", "46:52.0", "45369.87", "31/02/2024 01:00:00", "2024-03-18 24:00:00",
        "2024-03-18 01:60:00", "2024-03-18 01:00:61", "2024-03-18 9:05:07 XM", "2024-03-18 21:05:07+01:00",
        "2024-03-18T21:05:07Z", "3/18/2024 13:05:07 AM",
        "180324 21:05:07", "18/03/202 21:05:07", "0000-03-18 21:05:07",
    ],
)  # fmt: skip
def test_what_is_no_local_time_is_not_read(read, value):
    assert read("2024-03-18 21:05:07", value)[1] is None


def test_a_file_without_seconds_is_refused(read):
    with pytest.raises(AuditError, match="no seconds"):
        read("3/18/2024 21:05", "3/18/2024 21:06")


def test_date_order(read):
    early, late = "3/5/2024 01:00:00", "13/5/2024 01:00:00"
    assert read(early, late)[0].month == 5
    assert read(early, order="mdy")[0].month == 3
    assert read("5/5/2024 01:00:00")[0].month == 5
    assert read("2024-03-05 01:00:00", order="dmy")[0].month == 3
    with pytest.raises(ConfigError, match=r"line 1: '3/5/2024 01:00:00' .* date_order"):
        read(early)
    with pytest.raises(ConfigError, match=r"line 2: .* is day first, but date_order is mdy"):
        read(early, late, order="mdy")
    with pytest.raises(ConfigError, match=r"line 2: .* is month first, but .* on line 1 is day first"):
        read(late, "5/13/2024 01:00:00")
