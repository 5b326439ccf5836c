"""Finds the night that a question is about."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.runs import STOPPED, Condition, Level, Run, last_reads, runs_with
from etl_audit.analyze.stats.causes import MATTERS_SEC, is_slow
from etl_audit.analyze.stats.grid import day_of, to_date, to_day
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.routine import has_no_timetable
from etl_audit.analyze.stats.trials import trial_series
from etl_audit.analyze.stats.turns import Role
from etl_audit.db.workspace import Workspace
from etl_audit.errors import AuditError, ConfigError
from etl_audit.settings import plain_name, suggestion
from etl_audit.warehouse.session import Session

# Most searches for a slow night end within the first of these numbers of days.
_SEARCHED_DAYS = (14, 366)
# A long night is slow well before it is half as long again.
_LONG_RATIO = 1.2
_NAMED = 8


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
            if day in nights.day:
                return _first(self.session, nights, day, day)[0], nights
        first, last = map(to_date, self.days)
        raise AuditError(
            f"No such batch has the load date {when}. The loaded ones run from {first} to {last}, "
            "and a batch that starts in the evening has the next day's date."
        )

    def with_key(self, text: str) -> tuple[Run, Nights]:
        """The batch whose key the report gives, in hexadecimal."""
        key = int(text, 16) if re.fullmatch("[0-9a-fA-F]{1,16}", text) else -1
        found = runs_with(self.session, Level.BATCH, "key", [key] if 0 <= key < 2**63 else [], self.condition)
        if not found:
            raise AuditError(
                f"No such batch has the key {text}. Copy the command from a new report, or use --date."
            )
        nights = Nights(self.session, self.condition, days=(found[0].day - 1, found[0].day + 1))
        return nights.runs(nights.key == key)[0], nights

    def most_pressing(self) -> tuple[Run, Nights]:
        """What went wrong last night, else the latest night that was much delayed, else the latest that was slow."""
        for days in _SEARCHED_DAYS:
            first = self.days[1] - days
            nights = Nights(self.session, self.condition, days=(first, self.days[1]))
            batch, is_pressing = _first(self.session, nights, first, self.days[1] + 1)
            if is_pressing or first <= self.days[0]:
                break
        return batch, nights


def _first(session: Session, nights: Nights, first_day: int, last_day: int) -> tuple[Run, bool]:
    """The batch that matters most on these days, and whether it is pressing. See include/sql/analyze/choose.sql."""
    end, reads = nights.end.copy(), last_reads(session)
    for batch in nights.runs(nights.status == "Running"):
        end[nights.place(batch)] = reads.get(batch.source, batch.first_seen)
    began = nights.began  # a restart is as long as its night
    seconds = (end - nights.start[began]) / np.timedelta64(1, "s")
    has_failure = np.isin(nights.status, STOPPED) | (nights.failed_runs > 0)
    troubled = np.unique(nights.series[has_failure & np.isnat(nights.deadline) & (nights.day >= first_day)])
    at_trial_site = trial_series(session)
    samples = nights.runs(np.searchsorted(nights.series, troubled))
    trials = [run.series for run in samples if has_no_timetable(session, run, nights.history, at_trial_site)]
    batches = {name: getattr(nights, name) for name in ("key", "series", "day", "start", "deadline")} | {
        "finish": end,
        # Each batch is judged as the end of its night. Where the question leaves outer batches, only those count.
        "counts": (nights.is_top | ~np.isin(nights.top, nights.key))[began] & nights.ends_its_night,
        "is_one_of_many": nights.role == Role.ONE_OF_MANY,
        "has_failure": has_failure & ~np.isin(nights.series, trials),
        "is_slow": is_slow(seconds, nights.baseline)
        | (seconds >= nights.baseline * _LONG_RATIO + MATTERS_SEC),
        "extra_sec": np.nan_to_num(seconds - nights.baseline),
        "usual_sec": np.nan_to_num(np.where(np.isnan(nights.baseline), nights.seconds, nights.baseline)),
    }
    with Workspace() as work:
        work.put("batch", pa.table(batches))
        found = work.run("analyze/choose", first_day=first_day, last_day=last_day, matters_sec=MATTERS_SEC)
        ((key, is_pressing),) = found.fetchall()
    return nights.runs(nights.key == key)[0], is_pressing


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
