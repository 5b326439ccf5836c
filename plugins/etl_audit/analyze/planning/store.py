"""Keeps the answers of ``tune`` and ``forecast`` in the warehouse, planning again only when a night came or changed."""

import logging
import zlib
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.findings.finding import SUMMARY_LENGTH
from etl_audit.analyze.planning.forecast import Forecast
from etl_audit.analyze.planning.future import Future
from etl_audit.analyze.planning.model import Model
from etl_audit.analyze.planning.names import name_of
from etl_audit.analyze.planning.subject import ACTIVE_DAYS, HISTORY_DAYS, Subject, main_series
from etl_audit.analyze.planning.tune import Tuning
from etl_audit.analyze.runs import Level, Run
from etl_audit.analyze.stats.baseline import MIN_DAYS
from etl_audit.analyze.stats.grid import datekey_of, to_day
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.turns import Role
from etl_audit.config import Config
from etl_audit.warehouse.session import Session, arrow_schema, in_chunks
from etl_audit.warehouse.tables.plans import forecasts, plans, tuning

log = logging.getLogger(__name__)

# Raise this when a release plans the same nights otherwise.
_RULES_VERSION = 4
_MONTHS = 12

Rows = dict[sa.Table, list[dict[str, Any]]]


def store_plans(config: Config, session: Session, nights: Nights, changed_days: Collection[int]) -> None:
    """For each batch with a deadline, or else the longest, once it has a week of nights."""
    subjects = [each for each in _subjects(config, session, nights) if len(each.whole) >= MIN_DAYS]
    stored = dict(map(tuple, session.rows(sa.select(*plans.c["SeriesKey", "InputDigest"]))))
    for subject in subjects:
        batch, digest = subject.latest, _digest(subject)
        has_past_changed = any(subject.today - HISTORY_DAYS <= day < subject.today for day in changed_days)
        if stored.pop(batch.series, None) == digest and not has_past_changed:
            continue
        try:
            planned = _rows(Model(subject, subject.recent))
        except (ArithmeticError, LookupError, ValueError) as error:
            # Advice must never cost a night its findings and alerts.
            log.warning("The stored plan for %s could not be made anew: %r", batch.title, error)
            continue
        shared = {"SeriesKey": batch.series, "Source": batch.source, "ETLPhase": batch.phase}
        shared |= {"SourceSystem": batch.system, "InputDigest": digest}
        for table, rows in planned.items():
            session.delete(table, table.c.SeriesKey == batch.series)
            session.write(table, pa.Table.from_pylist([shared | row for row in rows], arrow_schema(table.c)))
    for unwanted in in_chunks(stored):
        for table in (plans, tuning, forecasts):
            session.delete(table, table.c.SeriesKey.in_(unwanted))


def _subjects(config: Config, session: Session, nights: Nights) -> list[Subject]:
    last_day = int(nights.day.max(initial=0))
    active = [
        Subject(session, nights, latest, config.holidays_of(latest.source))
        for latest, own in nights.each_series()
        if nights.day[own[-1]] > last_day - ACTIVE_DAYS and len(own) >= MIN_DAYS
    ]
    with_deadline = [each for each in active if not np.isnat(nights.deadline[each.own[-MIN_DAYS:]]).all()]
    if with_deadline or not active:
        return with_deadline
    longest = main_series(session, sa.true(), last_day)
    return [each for each in active if each.latest.series == longest]


def _digest(subject: Subject) -> int:
    """Other work goes on all day, so from its last whole night on only the batch's own runs count."""
    nights, own, today, level = subject.nights, subject.own, subject.today, Level.PACKAGE
    since = own[(nights.day[own] >= today) & (nights.status[own] != "Running")]
    # A job that runs all day adds a night only with its first run.
    since = since[np.isin(since, subject.whole) | (nights.role[since] != Role.ONE_OF_MANY)]
    batches = [each[since].tolist() for each in (nights.key, nights.status, nights.end, nights.deadline)]
    # Another log can bring what ran in that night later.
    inside = subject.session.value(
        level.select(sa.func.count()).where(subject.inside(level, subject.whole[-1:]))
    )
    return zlib.crc32(repr((_RULES_VERSION, subject.holidays, batches, inside)).encode())


def _rows(model: Model) -> Rows:
    advice, forecast = Tuning(model), Forecast(Future(model), _MONTHS)
    future, (spare, monthly, late_from), drivers = forecast.future, forecast.trend, forecast.drivers
    plan = {
        "LastDatekey": datekey_of(future.today),
        "Nights": len(future.days),
        "UsualSec": model.usual_sec,
        "SpareSec": spare,
        "GrowthSecPerMonth": monthly,
        "GrowingSinceDatekey": datekey_of(drivers[0].since_day if drivers else future.days[0])
        if monthly > 0
        else None,
        "LateFromDatekey": late_from and datekey_of(late_from),
        "GrowthDrivers": ", ".join(name_of(each.part.run) for each in drivers[:3])[:SUMMARY_LENGTH] or None,
        "Summary": forecast.summary[:SUMMARY_LENGTH],
    }
    rows = [
        _advice(
            "shorten",
            part.run,
            saving,
            f"Shorten {name_of(part.run)}, which takes {words.duration(part.usual)}.",
        )
        | {"UsualSec": part.usual, "CriticalShare": share}
        for part, share, saving in advice.candidates
    ]
    rows += [_advice(*remedy) for remedy in advice.remedies]
    months = [
        {
            "MonthDatekey": datekey_of(to_day(each.month)),
            "TypicalSec": each.typical_sec,
            "BadNightSec": each.bad_night_sec,
            "MonthEndSec": each.month_end_sec,
            "SpareSec": each.spare_sec,
            "OnTimeShare": each.on_time_share,
        }
        for each in forecast.months
    ]
    return {
        plans: [plan],
        tuning: [row | {"AdviceNumber": n} for n, row in enumerate(rows, 1)],
        forecasts: months,
    }


def _advice(kind: str, run: Run, saving: float, summary: str) -> dict[str, Any]:
    names = {"PackageName": run.package, "Item": run.item, "TaskName": run.task}
    return names | {"Advice": kind, "SavingSec": saving, "Summary": summary[:SUMMARY_LENGTH]}
