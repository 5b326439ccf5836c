"""Converts between a log's wall clock and UTC, in Python and as SQL macros."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import Self
from zoneinfo import ZoneInfo

# A time further ahead of ours than this comes from a wrong clock. Less can be a wrong time zone.
FURTHEST_AHEAD = timedelta(days=1)
GREATEST_OFFSET = timedelta(hours=14)

_DAY = timedelta(days=1)
_MICROSECOND = timedelta(microseconds=1)


def utc_now() -> datetime:
    """Like every time in the warehouse, with no offset."""
    return datetime.now(UTC).replace(tzinfo=None)


def datekey(day: date) -> int:
    return day.year * 10000 + day.month * 100 + day.day


def load_date(local: datetime, day_starts: time) -> date:
    """An evening belongs to the morning after it."""
    return local.date() + timedelta(days=time() < day_starts <= local.time())


def _zone(name: str) -> tzinfo | None:
    """A named zone, or a fixed offset such as -0500."""
    return datetime.strptime(name, "%z").tzinfo if name[0] in "+-" else ZoneInfo(name)


def _zone_at(zones: Mapping[date, str], day: date) -> tzinfo | None:
    """The earliest zone also covers the time before it."""
    days = sorted(zones)
    return _zone(zones[days[max(bisect_right(days, day) - 1, 0)]])


def to_utc(zones: Mapping[date, str], local: datetime) -> datetime:
    """In the repeated hour of a clock change, the first of the two."""
    return local - (local.replace(tzinfo=_zone_at(zones, local.date())).utcoffset() or timedelta())


def is_repeated(zones: Mapping[date, str], local: datetime) -> bool:
    """Whether the clock shows this time twice, as it goes back."""
    return to_utc(zones, local) < to_utc(zones, local.replace(fold=1))


def to_local(zones: Mapping[date, str], utc: datetime) -> datetime:
    began = [day for day in zones if day == min(zones) or utc >= to_utc(zones, datetime.combine(day, time()))]
    return utc.replace(tzinfo=UTC).astimezone(_zone(zones[max(began)])).replace(tzinfo=None)


@dataclass(frozen=True)
class Period:
    """From this instant on, the wall clock is ``offset`` ahead of UTC."""

    from_utc: datetime
    offset: timedelta
    begins_zone: bool = False


@dataclass(frozen=True)
class Clock:
    """A stretch of a wall clock's history. A few comparisons per row cost far less than a zone look-up."""

    periods: Sequence[Period]

    @classmethod
    def of_zones(cls, zones: Mapping[date, str], first: datetime, last: datetime) -> Self:
        def offset(utc: datetime) -> timedelta:
            return to_local(zones, utc) - utc

        zone_starts = {to_utc(zones, datetime.combine(day, time())) for day in sorted(zones)[1:]}
        day = datetime.combine(first.date(), time())
        periods = [Period(day, offset(day))]
        while day < last:
            if offset(day + _DAY) != periods[-1].offset:
                minutes = (day + timedelta(minutes=minute) for minute in range(1441))
                change = next(minute for minute in minutes if offset(minute) != periods[-1].offset)
                periods.append(Period(change, offset(day + _DAY), change in zone_starts))
            day += _DAY
        return cls(periods)

    def macros(self, suffix: str = "") -> str:
        """SQL that defines three macros, with the suffix after each name.

        ``to_local(utc)``; ``to_utc(local, second_pass := false)``; and ``repeated_hour(local)``, which is
        the start of the repeated hour that holds the time, else NULL.
        """
        local, first_pass, second_pass, repeated = [], [], [], []
        for before, after in pairwise(self.periods):
            old, new = after.from_utc + before.offset, after.from_utc + after.offset
            turns_back = new < old and not after.begins_zone
            shift = before.offset // _MICROSECOND
            local.append(f"WHEN t < '{after.from_utc}' THEN {shift}")
            first_pass.append(f"WHEN t < '{old if turns_back else new}' THEN {shift}")
            second_pass.append(f"WHEN t < '{new}' THEN {shift}")
            if turns_back:
                repeated.append(f"WHEN t >= '{new}' AND t < '{old}' THEN TIMESTAMP '{new}'")
        shift = self.periods[-1].offset // _MICROSECOND

        def case(whens: list[str], otherwise: object) -> str:
            return f"CASE {' '.join(whens)} ELSE {otherwise} END" if whens else f"({otherwise})"

        # Adding to a count of microseconds is several times faster than adding an interval.
        offset = case(first_pass, shift)
        if repeated:
            offset = case([f"WHEN second_pass THEN {case(second_pass, shift)}"], offset)
        return (
            f"CREATE OR REPLACE MACRO to_local{suffix}(t) AS make_timestamp(epoch_us(t) + {case(local, shift)});"
            f"CREATE OR REPLACE MACRO to_utc{suffix}(t, second_pass := false) AS make_timestamp(epoch_us(t) - {offset});"
            f"CREATE OR REPLACE MACRO repeated_hour{suffix}(t) AS {case(repeated, 'NULL::TIMESTAMP')};"
        )
