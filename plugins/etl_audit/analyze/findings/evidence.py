"""What all kinds of finding are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from etl_audit.analyze.runs import Level, Run, by_key
from etl_audit.analyze.stats.calendar import Calendar
from etl_audit.analyze.stats.grid import Floats
from etl_audit.analyze.stats.history import History
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.occasions import is_expected
from etl_audit.analyze.stats.routine import Routine, routine_of
from etl_audit.analyze.tree.explain import Explainer
from etl_audit.config import Config
from etl_audit.warehouse.session import Session


@dataclass
class Evidence:
    """What was over before the day ``since`` is stored already, and need not be found again."""

    config: Config
    session: Session
    nights: Nights
    histories: Mapping[Level, History]
    calendars: Mapping[str, Calendar]
    explainer: Explainer
    since: int
    _routines: dict[int, Routine] = field(default_factory=dict)
    _sources: dict[int, str] = field(default_factory=dict)

    def read(self, source: str) -> datetime | None:
        """When it was last read in full, in UTC. Never, for a source that has left the configuration."""
        return self.calendars[source].read if source in self.calendars else None

    def is_expected(self, level: Level, entry: int, values: Floats, usual: Floats) -> bool:
        """Whether the calendar explains the seconds or rows of an entry in that level's history."""
        history = self.histories[level]
        series, day = int(history.series[entry]), int(history.day[entry])
        calendar = None
        if any(each.last_holiday(day) for each in self.calendars.values()):
            if series not in self._sources:
                (run,) = by_key(self.session, level, [history.key[entry]]).values()
                self._sources[series] = run.source
            calendar = self.calendars.get(self._sources[series])
        return is_expected(calendar, history, entry, values, usual)

    def routine(self, run: Run) -> Routine:
        """That of the outermost batch around it, or else of its package."""
        place = self.nights.place_of(run.top_key)
        series = run.series if place is None else int(self.nights.series[place])
        if series not in self._routines:
            if place is not None:
                (run,) = self.nights.runs([place])
            elif run.is_task:
                run = by_key(self.session, Level.PACKAGE, [run.package_run_key]).get(run.parent_key or 0, run)
            self._routines[series] = routine_of(run, self.histories[run.level], self.config)
        return self._routines[series]
