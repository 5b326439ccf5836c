import datetime as dt

import pytest

from etl_audit.analyze.stats.grid import to_day
from etl_audit.analyze.stats.timetable import timetable
from support.nights import night


def table_of(starts, through):
    """Starts are (night, hours after its midnight)."""
    times = [dt.datetime.combine(night(n), dt.time()) + dt.timedelta(hours=hours) for n, hours in starts]
    return timetable([to_day(night(n)) for n, _ in starts], times, to_day(night(through)))


def missed(starts, through):
    table = table_of(starts, through)
    return [str(usual.item()) for usual in table.usual[~table.started]]


@pytest.mark.parametrize(
    ("starts", "through", "expected"),
    [
        pytest.param([(n, -1) for n in range(20) if n != 12], 19, ["2026-01-12 23:00:00"], id="evenings"),
        pytest.param([(n, 2) for n in range(180) if night(n).weekday() < 5], 179, [], id="working days"),
        pytest.param([(n, 2) for n in range(0, 30, 7)], 36, ["2026-02-05 02:00:00"], id="weekly"),
        pytest.param([(n, 2) for n in (4, 35, 63)], 100, ["2026-04-05 02:00:00"], id="monthly"),
        pytest.param([(n, 2) for n in range(3)], 9, [], id="too new"),
        pytest.param([(n, 2) for n in range(40)] + [(20, 4), (27, 4)], 39, [], id="restarts"),
        pytest.param(
            [(n, h) for n in range(30) for h in range(24) if (n, h) != (25, 9)],
            29,
            ["2026-01-26 09:00:00"],
            id="hourly",
        ),
    ],
)
def test_missed_starts(starts, through, expected):
    assert missed(starts, through) == expected


def test_a_moved_schedule_is_overdue_only_on_its_first_two_nights():
    table = table_of([(n, 2 if n < 30 else 5) for n in range(33)], 33)
    assert [table.overdue[table.day == to_day(night(n))].item().hour for n in (30, 31, 32, 33)] == [
        2,
        2,
        5,
        5,
    ]
    assert table.late_start_sec(to_day(night(30)), dt.datetime.combine(night(30), dt.time(5))) == 3 * 3600
