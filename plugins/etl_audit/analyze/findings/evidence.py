"""What all kinds of finding are made from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from etl_audit.analyze.findings.finding import Finding
from etl_audit.analyze.health.coincidences import Coincidences
from etl_audit.analyze.runs import Level, Run, by_key
from etl_audit.analyze.stats.calendar import Calendar
from etl_audit.analyze.stats.grid import Floats
from etl_audit.analyze.stats.history import History, stored_history
from etl_audit.analyze.stats.nights import Loners, Nights
from etl_audit.analyze.stats.occasions import is_expected
from etl_audit.analyze.stats.routine import Routine, routine_of
from etl_audit.analyze.stats.trials import trial_series
from etl_audit.analyze.tree.explain import Explainer
from etl_audit.config import Config
from etl_audit.warehouse.session import Session


@dataclass
class Evidence:
    """What was over before the day ``since`` is stored already, and need not be found again.

    ``notable_tasks`` are the series of tasks that can have a finding. The history of the others is not read.
    """

    config: Config
    session: Session
    nights: Nights
    calendars: Mapping[str, Calendar]
    explainer: Explainer
    since: int
    notable_tasks: Collection[int]
    stored: Sequence[Finding]
    _histories: dict[Level, History] = field(default_factory=dict)
    _routines: dict[int, Routine] = field(default_factory=dict)
    _sources: dict[int, str] = field(default_factory=dict)

    @cached_property
    def loners(self) -> Loners:
        return Loners(self.session, self.config)

    @cached_property
    def coincidences(self) -> Coincidences:
        return Coincidences(self.session)

    @cached_property
    def trials(self) -> set[int]:
        return trial_series(self.session, self.config)

    def nights_of(self, series: int) -> Nights:
        """Those that hold a series of batches, or of a package outside any."""
        return self.nights if series in self.nights.series else self.loners

    def history(self, level: Level) -> History:
        if level is Level.BATCH:
            return self.nights.history
        if level not in self._histories:
            series = self.notable_tasks if level is Level.TASK else None
            self._histories[level] = stored_history(self.session, level, series)
        return self._histories[level]

    def read(self, source: str) -> datetime | None:
        """When it was last read in full, in UTC. Never, for a source that has left the configuration."""
        return self.calendars[source].read if source in self.calendars else None

    def is_expected(self, level: Level, entry: int, values: Floats, usual: Floats) -> bool:
        """Whether the calendar explains the seconds or rows of an entry in that level's history."""
        history = self.history(level)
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
        series = self.nights.top_series(run)
        if series is None:
            packages = by_key(self.session, Level.PACKAGE, [run.parent_key] if run.is_task else [])
            run = packages.get(run.parent_key or 0, run)
        if (key := series or run.series) not in self._routines:
            if series is not None:
                (run,) = by_key(self.session, Level.BATCH, [run.top_key]).values()
            self._routines[key] = routine_of(
                self.session, run, self.history(run.level), self.config, self.trials
            )
        return self._routines[key]
