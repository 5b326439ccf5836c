"""Keeps the answers of ``tune`` and ``forecast`` in the warehouse, planning again only when a night came or changed."""

import zlib
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.findings.finding import SUMMARY_LENGTH
from etl_audit.analyze.planning.forecast import Forecast
from etl_audit.analyze.planning.future import HISTORY_DAYS, Future
from etl_audit.analyze.planning.model import Model
from etl_audit.analyze.planning.names import name_of
from etl_audit.analyze.planning.subject import Subject, main_series
from etl_audit.analyze.planning.tune import Tuning
from etl_audit.analyze.runs import Level, Run
from etl_audit.analyze.stats.baseline import MIN_DAYS
from etl_audit.analyze.stats.grid import datekey_of, to_day
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.turns import Role
from etl_audit.analyze.tree.design import read_design
from etl_audit.warehouse.session import Session, arrow_schema
from etl_audit.warehouse.tables.loading import derivations
from etl_audit.warehouse.tables.plans import forecasts, plans, tuning

# Raise this when a release plans the same nights otherwise.
_RULES_VERSION = 1
_MONTHS = 12

Rows = dict[sa.Table, list[dict[str, Any]]]


def store_plans(session: Session, nights: Nights) -> None:
    """For each batch with a deadline, or else the longest, once it has a week of nights."""
    wanted = {
        latest.series: latest
        for latest, own in nights.each_series()
        if not np.isnat(nights.deadline[own[-7:]]).all()
    }
    if not wanted and len(nights.key):
        series = main_series(session, sa.true(), int(nights.day.max()))
        wanted = {series: nights.runs(nights.of_series(series)[-1:])[0]}
    subjects = [Subject(session, nights, latest) for latest in wanted.values()]
    digests = {each.latest.series: _digest(each) for each in subjects if len(each.whole) >= MIN_DAYS}
    stored = dict(map(tuple, session.rows(sa.select(*plans.c["SeriesKey", "InputDigest"]))))
    if stale := [series for series in stored if stored[series] != digests.get(series)]:
        for table in (plans, tuning, forecasts):
            session.delete(table, table.c.SeriesKey.in_(stale))
    for subject in subjects:
        batch = subject.latest
        if batch.series in digests and digests[batch.series] != stored.get(batch.series):
            shared = {"SeriesKey": batch.series, "Source": batch.source, "ETLPhase": batch.phase}
            shared |= {"SourceSystem": batch.system, "InputDigest": digests[batch.series]}
            for table, rows in _rows(Model(subject, subject.recent)).items():
                session.write(
                    table, pa.Table.from_pylist([shared | row for row in rows], arrow_schema(table.c))
                )


def _digest(subject: Subject) -> int:
    """Of its nights that are over, and what ran in them: another log can bring that later."""
    session, nights, own, level = subject.session, subject.nights, subject.own, Level.PACKAGE
    own = own[
        (nights.status[own] != "Running") & (nights.day[own] > nights.day[subject.whole[-1]] - HISTORY_DAYS)
    ]
    # A job that runs all day adds a night only with its first run.
    own = own[np.isin(own, subject.whole) | (nights.role[own] != Role.ONE_OF_MANY)]
    figures = sa.func.count(), sa.func.sum(sa.cast(level.fields["seconds"], sa.BigInteger))
    inside = session.rows(level.select(*figures).where(subject.inside(level, subject.whole[-HISTORY_DAYS:])))
    settings = sorted(map(tuple, session.rows(sa.select(*derivations.c["Source", "Digest"]))))
    batches = [each[own].tolist() for each in (nights.key, nights.status, nights.end, nights.deadline)]
    design = [sorted(map(repr, each.items())) for each in read_design(session)]
    return zlib.crc32(
        repr((_RULES_VERSION, batches, [int(each or 0) for each in inside[0]], settings, design)).encode()
    )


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
        dict(
            zip(("TypicalSec", "BadNightSec", "MonthEndSec", "SpareSec", "OnTimeShare"), figures, strict=True)
        )
        | {"MonthDatekey": datekey_of(to_day(month))}
        for month, *figures in forecast.months
    ]
    return {
        plans: [plan],
        tuning: [row | {"AdviceNumber": n} for n, row in enumerate(rows, 1)],
        forecasts: months,
    }


def _advice(kind: str, run: Run, saving: float, summary: str) -> dict[str, Any]:
    names = {"PackageName": run.package, "Item": run.item, "TaskName": run.task}
    return names | {"Advice": kind, "SavingSec": saving, "Summary": summary[:SUMMARY_LENGTH]}
