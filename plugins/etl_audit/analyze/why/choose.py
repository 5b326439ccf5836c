"""Finds the night that a question is about."""

from datetime import date
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze.runs import STOPPED, Condition, Level, Run, last_reads
from etl_audit.analyze.stats.causes import MATTERS_SEC, is_slow
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, day_of, to_date, to_day
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.turns import Role
from etl_audit.errors import AuditError, ConfigError
from etl_audit.settings import plain_name, suggestion
from etl_audit.warehouse.session import Session

# Most searches for a slow night end within the first of these numbers of days.
_SEARCHED_DAYS = (14, 366)
_NAMED = 8
_SECOND = np.timedelta64(1, "s")


class Question(NamedTuple):
    """The batches that ``--phase`` and ``--system`` leave, and their first and last day."""

    session: Session
    condition: Condition
    days: tuple[int, int]

    def on(self, when: date) -> tuple[Run, Nights]:
        """The batch that matters most on a load date."""
        day = to_day(when)
        if self.days[0] - 1 <= day <= self.days[1]:
            nights = Nights(self.session, self.condition, days=(day, day + 1))
            if len(places := np.flatnonzero(nights.day == day)):
                return _Ranking(self.session, nights).best(places), nights
        first, last = map(to_date, self.days)
        raise AuditError(
            f"No such batch has the load date {when}. The loaded ones run from {first} to {last}, "
            "and a batch that starts in the evening has the next day's date."
        )

    def most_pressing(self) -> tuple[Run, Nights]:
        """What went wrong last night, else the latest night that was much delayed, else the latest that was slow."""
        for days in _SEARCHED_DAYS:
            first = self.days[1] - days
            nights = Nights(self.session, self.condition, days=(first, self.days[1]))
            ranking, is_read = _Ranking(self.session, nights), nights.day >= first
            is_last = days == _SEARCHED_DAYS[-1] or first <= self.days[0]
            # A job that runs all day has begun the next date by the evening.
            last_night = nights.day[nights.role != Role.ONE_OF_MANY].max(initial=0)
            has_stopped = ranking.has_stopped & (nights.day >= last_night)
            for wanted in (has_stopped | ranking.matters, ranking.is_slow & is_last, is_read & is_last):
                if len(places := np.flatnonzero(wanted & is_read)):
                    return ranking.best(places[nights.day[places] == nights.day[places].max()]), nights
        raise AssertionError("the last day has a batch")


class _Ranking:
    """Judges each batch as the end of its night. Where the question leaves outer batches, only those count."""

    def __init__(self, session: Session, nights: Nights) -> None:
        self._nights = nights
        end, reads = nights.end.copy(), last_reads(session)
        for batch in nights.runs(nights.status == "Running"):
            end[nights.place(batch)] = reads.get(batch.source, batch.first_seen)
        # A restart is as long as its night.
        began = np.maximum.accumulate(np.where(nights.role == Role.RESTART, 0, np.arange(len(end))))
        seconds = (end - nights.start[began]) / _SECOND
        is_outermost = (nights.is_top | ~np.isin(nights.top, nights.key))[began]
        self._counts = is_outermost & nights.ends_its_night
        self._extra: Floats = np.nan_to_num(seconds - nights.baseline)
        self._is_late = (end > nights.deadline) & (nights.role != Role.ONE_OF_MANY) & self._counts
        self.is_slow: Flags = is_slow(seconds, nights.baseline) & self._counts
        self.matters: Flags = self._is_late | (self.is_slow & (self._extra >= MATTERS_SEC))
        has_recovered = (nights.role == Role.ONE_OF_MANY) & (np.diff(nights.series, append=-1) == 0)
        has_failure = np.isin(nights.status, STOPPED) | (nights.failed_runs > 0)
        self.has_stopped: Flags = has_failure & self._counts & ~has_recovered

    def best(self, places: Ints) -> Run:
        """With nothing wrong, the batch that has a deadline, else the latest of the longest series."""
        nights = self._nights
        is_wrong = self.has_stopped | self.matters
        usual = np.nan_to_num(np.where(np.isnan(nights.baseline), nights.seconds, nights.baseline))
        longest = nights.series[places[np.argmax(usual[places] * self._counts[places])]]
        least_first = (
            nights.start,
            nights.series == longest,
            self._extra * (self.is_slow | is_wrong),
            ~np.isnat(nights.deadline),
            self.has_stopped,
            self._is_late | (self.has_stopped & ~np.isnat(nights.deadline)),
            is_wrong,
            self._counts,
        )
        place = places[np.lexsort([key[places] for key in least_first])[-1]]
        return nights.runs([place])[0]


def question(session: Session, phase: str | None, system: str | None) -> Question:
    batches = Level.BATCH.c
    names = batches["ETLPhase", "SourceSystem"]
    dates = sa.func.min(batches.LoadDatekey), sa.func.max(batches.LoadDatekey)
    series = list(session.rows(sa.select(*names, *dates).group_by(*names)))
    if not series:
        raise AuditError(
            "No batches are loaded yet. Run etl-audit load, or etl-audit check to see why it finds none."
        )
    conditions: list[Condition] = []
    for noun, column, wanted in (("phase", "ETLPhase", phase), ("system", "SourceSystem", system)):
        if wanted is not None:
            known = sorted({getattr(each, column) for each in series})
            matches = [name for name in known if plain_name(name) == plain_name(wanted)]
            if not matches:
                more = " ..." if len(known) > _NAMED else "."
                hint = suggestion(wanted, known) or f" There are: {', '.join(known[:_NAMED])}{more}"
                where = " of that phase" if conditions else ""
                raise ConfigError(f"No batch{where} has the {noun} {wanted}.{hint}")
            series = [each for each in series if getattr(each, column) in matches]
            conditions.append(batches[column].in_(matches))
    days = day_of(min(first for *_, first, _ in series)), day_of(max(last for *_, last in series))
    return Question(session, sa.and_(batches.LoadDatekey > 0, *conditions), days)
