"""A source's days and wall clock, against which its batches are judged."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze.runs import last_reads
from etl_audit.analyze.stats.grid import Flags, to_day
from etl_audit.analyze.stats.timetable import Timetable
from etl_audit.clock import to_local
from etl_audit.sources.base import Source
from etl_audit.warehouse.history import newest_utc
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import gaps
from etl_audit.warehouse.unread import unread_of

_CLOCK_CHANGE = timedelta(days=2)
_SUNDAY = 6
# In which clocks go back, north and south.
_AUTUMN_MONTHS = (3, 4, 10, 11)


class Calendar:
    """``read`` is when the source was last read in full, in UTC."""

    def __init__(self, session: Session, source: Source, read: datetime | None) -> None:
        self.source, self.read, self.zones = source, read, source.stored_zones(session)
        # With no timezone setting, the offset is known only up to the log's newest row.
        self._known_until = None if source.timezone else newest_utc(session, source.name)
        lost = session.rows(sa.select(gaps).where(gaps.c.Source == source.name))
        purged = [(gap.AfterTime or datetime.min, gap.BeforeTime or gap.FoundUtc) for gap in lost]
        self._unknown = [*purged, *unread_of(session, source.name).spans]

    def local(self, utc: datetime) -> datetime:
        return to_local(self.zones, utc).replace(microsecond=0)

    def load_day(self, local: datetime) -> int:
        return to_day(self.source.load_date(local))

    def for_timetable(self, utc: datetime) -> datetime:
        """Just after clocks go forward it lags, as a job on UTC does. So it does where they may have gone back."""
        local = min(self.local(utc), self.local(utc - _CLOCK_CHANGE) + _CLOCK_CHANGE)
        sunday = local.date() - timedelta(days=(local.weekday() - _SUNDAY) % 7)
        if (
            self._known_until
            and sunday.month in _AUTUMN_MONTHS
            and self.local(self._known_until).date() <= sunday
        ):
            return local - timedelta(hours=1)
        return local

    def lacking(self, due: Timetable) -> Flags:
        """The starts that the log does not have. Where it was purged or never read, that shows nothing."""
        lacking = ~due.started
        for start, end in self._unknown:
            lacking &= (due.overdue < np.datetime64(start)) | (due.usual > np.datetime64(end))
        return lacking


def read_calendars(session: Session, sources: Mapping[str, Source], now: datetime) -> dict[str, Calendar]:
    reads = last_reads(session, now)
    return {name: Calendar(session, source, reads.get(name)) for name, source in sources.items()}
