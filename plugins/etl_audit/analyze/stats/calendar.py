"""A source's days and wall clock, against which its batches are judged."""

from datetime import date, datetime, timedelta
from functools import cache

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze.runs import last_reads
from etl_audit.analyze.stats.grid import to_date, to_day
from etl_audit.analyze.stats.timetable import Timetable
from etl_audit.clock import to_local, to_utc
from etl_audit.config import Config
from etl_audit.days import holiday_dates
from etl_audit.settings import Holidays
from etl_audit.sources.base import Source
from etl_audit.warehouse.history import newest_utc
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import gaps
from etl_audit.warehouse.unread import unread_of

_CLOCK_CHANGE, _MINUTE = timedelta(days=2), timedelta(minutes=1)
# A holiday leaves work to the next load, if that comes within so many days.
_LONGEST_BREAK_DAYS = 4
_SUNDAY, _A_TUESDAY = 6, to_day(date(1970, 1, 6))
# In which clocks go back, north and south.
_AUTUMN_MONTHS = (3, 4, 10, 11)


class Calendar:
    """``read`` is when the source was last read in full, in UTC."""

    def __init__(self, session: Session, source: Source, holidays: Holidays, read: datetime | None) -> None:
        self._holidays_in = cache(lambda year: holiday_dates(holidays, [year]))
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

    def is_holiday(self, day: int) -> bool:
        when = to_date(day)
        return when in self._holidays_in(when.year)

    def last_holiday(self, day: int) -> int | None:
        """This day, or one shortly before it."""
        return next(filter(self.is_holiday, range(day, day - _LONGEST_BREAK_DAYS - 1, -1)), None)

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

    def in_force(self, due: Timetable) -> Timetable:
        """Without the starts that lack on a holiday, in the hour that the clocks skip, or where the log is unknown."""
        excused = np.zeros(len(due.day), bool)
        for start, end in self._unknown:
            excused |= (np.datetime64(start) <= due.overdue) & (due.usual <= np.datetime64(end))
        is_one_of_many = np.isin(due.day, due.day[1:][np.diff(due.day) == 0])
        # A job that runs from Tuesday to Saturday loads each working day on the next.
        lag = 1 if set((due.day[due.started] - _A_TUESDAY) % 7) == {0, 1, 2, 3, 4} else 0
        for slot in np.flatnonzero(~due.started & ~excused):
            usual = due.usual[slot].item()
            is_holiday = any(map(self.is_holiday, (due.day[slot], to_day(usual.date()), due.day[slot] - lag)))
            # A start that is usually a moment before the change can be the one that falls just after it.
            is_skipped = is_one_of_many[slot] and any(map(self._is_skipped, (usual, usual + _MINUTE)))
            excused[slot] = is_holiday or is_skipped
        kept = due.started | ~excused
        return Timetable(due.day[kept], due.usual[kept], due.overdue[kept], due.started[kept])

    def _is_skipped(self, local: datetime) -> bool:
        return self.local(to_utc(self.zones, local)) > local


def read_calendars(session: Session, config: Config, now: datetime) -> dict[str, Calendar]:
    reads = last_reads(session, now)
    return {
        name: Calendar(session, source, config.holidays_of(name), reads.get(name))
        for name, source in config.sources.items()
    }
