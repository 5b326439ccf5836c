"""The settings of a ``kind: tables`` source."""

from contextlib import AbstractContextManager
from datetime import date, datetime, time

import pydantic

from etl_audit.clock import load_date, to_local
from etl_audit.db.address import Address
from etl_audit.db.source_database import SourceDatabase, open_source
from etl_audit.settings import ClockTime, Holidays, Text, Texts, Zones

KIND = "tables"


class Tables(Address):
    """No log, so it has no runs, raw rows or batches."""

    kind: str
    tables: Texts = ()
    timezone: Zones = pydantic.Field(default={date.min: "UTC"})
    day_starts: ClockTime = time(18)
    timeout: int = pydantic.Field(default=120, ge=1)
    holidays: Holidays | None = None
    renamed_from: Text | None = None

    def database(self) -> AbstractContextManager[SourceDatabase]:
        return open_source(self.resolve(), self.timeout)

    def load_date_at(self, utc: datetime) -> date:
        return load_date(to_local(self.timezone, utc), self.day_starts)
