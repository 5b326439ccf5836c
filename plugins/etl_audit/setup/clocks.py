"""Signs that a source's time zone is not the one in which its log is written."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from etl_audit.clock import to_local, utc_now
from etl_audit.errors import AuditError
from etl_audit.setup.overlap import Sample
from etl_audit.sources.base import Remark, Source

_CLOCK_SKEW = timedelta(minutes=10)
# Names that people also use for the zone with summer time.
_WINTER_ZONES = {"GMT": "Europe/London", "EST": "America/New_York", "MST": "America/Denver"}
_REMEDY = "Set timezone to the zone of the machine that writes the log."


def about_zone_names(source: Source) -> Iterator[Remark]:
    for zone in sorted(_WINTER_ZONES.keys() & source.zones.values()):
        yield Remark(
            f"{zone} has no summer time. If the server's clock has, write {_WINTER_ZONES[zone]}.",
            misleads=True,
        )


def about_the_clock(source: Source, newest: datetime | None) -> Iterator[Remark]:
    """``newest`` is the log's last time, in UTC."""
    now, zone = utc_now(), source.zones[max(source.zones)]
    if newest and newest > now + _CLOCK_SKEW:
        yield Remark(
            f"The newest row, at {to_local(source.zones, newest):%Y-%m-%d %H:%M}, lies "
            f"{(newest - now) / timedelta(hours=1):.1f} hours in the future in time zone {zone}. {_REMEDY}",
            is_problem=True,
        )
    elif (offset := _server_offset(source)) is not None and offset != to_local(source.zones, now) - now:
        yield Remark(
            f"The server's clock is at UTC{offset / timedelta(hours=1):+g}, and {zone} is not. Unless the log is "
            "written by another clock, correct timezone.",
            misleads=True,
        )


def _server_offset(source: Source) -> timedelta | None:
    """Only SQL Server has a zone of its own; on other engines it is the session's."""
    if source.timezone and (source.url or source.conn_id) and source.resolve().get_backend_name() == "mssql":
        with suppress(AuditError), source.database() as db:
            return timedelta(minutes=db.query("setup/server_offset_mssql")["minutes"][0].as_py())
    return None


def about_other_clocks(sample: Sample, others: Iterable[tuple[str, Sample]]) -> Iterator[Remark]:
    """Logs of other kinds, by source name. Two of one kind can be two sites with one timetable."""
    for name, other in others:
        if minutes := sample.minutes_ahead_of(other):
            yield Remark(
                f"Its runs are {abs(minutes) / 60:g} h {'later' if minutes > 0 else 'earlier'} than the same runs in "
                f"source {name}, so they count as other work. One of the two has a wrong timezone.",
                misleads=True,
            )
