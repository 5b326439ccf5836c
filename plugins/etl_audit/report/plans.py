"""What ``tune``, ``forecast`` and ``compare`` say, in the form that the page reads."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import sqlalchemy as sa

from etl_audit.analyze.planning.compare import Comparison
from etl_audit.analyze.planning.subject import read_subject
from etl_audit.analyze.stats.grid import day_of
from etl_audit.config import Config
from etl_audit.report.morning import page_key
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.plans import forecasts, plans, tuning


def read_plans(session: Session) -> list[dict[str, Any]]:
    """As ``analyze`` stored them."""
    advice = session.rows(sa.select(tuning).order_by(tuning.c.AdviceNumber))
    months = session.rows(sa.select(forecasts).order_by(forecasts.c.MonthDatekey))
    return [
        {
            "series": page_key(plan.SeriesKey),
            "day": day_of(plan.LastDatekey),
            "usual": plan.UsualSec,
            "spare": plan.SpareSec,
            "growth": plan.GrowthSecPerMonth,
            "lateFrom": plan.LateFromDatekey and day_of(plan.LateFromDatekey),
            "drivers": plan.GrowthDrivers,
            "summary": plan.Summary,
            "advice": [_advice(row) for row in advice if row.SeriesKey == plan.SeriesKey],
            "months": [_month(row) for row in months if row.SeriesKey == plan.SeriesKey],
        }
        for plan in session.rows(sa.select(plans).order_by(plans.c.SeriesKey))
    ]


def _advice(row: Any) -> dict[str, Any]:
    return {
        "kind": row.Advice,
        "package": row.PackageName,
        "item": row.Item,
        "task": row.TaskName,
        "usual": row.UsualSec,
        "criticalShare": row.CriticalShare,
        "saving": row.SavingSec,
        "summary": row.Summary,
    }


def _month(row: Any) -> dict[str, Any]:
    return {
        "day": day_of(row.MonthDatekey),
        "typical": row.TypicalSec,
        "bad": row.BadNightSec,
        "monthEnd": row.MonthEndSec,
        "spare": row.SpareSec,
        "onTime": row.OnTimeShare,
    }


def read_comparisons(
    config: Config, session: Session, changes: Sequence[tuple[int, int]]
) -> list[dict[str, Any]]:
    """The JSON of ``compare`` for each series of batches and day, newest first."""
    subject_of = cache(partial(read_subject, config, session))
    return [
        Comparison(subject_of(series), day).as_json() | {"series": page_key(series)}
        for series, day in sorted(changes, key=lambda change: -change[1])
        if len(subject_of(series).whole)
    ]
