"""A package can log to two places, such as sysssislog and a table of its own. One of them tells its slowdown."""

from collections import defaultdict
from itertools import combinations
from typing import Any

import sqlalchemy as sa

from etl_audit.analyze.finding import DRIFT_DAYS, SUMMARY_LENGTH, Finding
from etl_audit.analyze.grid import datekey_of, days_of
from etl_audit.analyze.history import same_batch
from etl_audit.analyze.same_work import coincide
from etl_audit.settings import plain_name
from etl_audit.warehouse.history import source_kinds
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import star


def told_by_one_log(session: Session, found: list[Finding]) -> list[Finding]:
    """Of slowdowns. Systems share packages and schedules, so the kinds of log must differ."""
    kinds = source_kinds(session)
    namesakes = defaultdict(list)
    for each in sorted(found, key=_says_most):
        if each.PackageName:
            namesakes[each.Kind, plain_name(each.PackageName)].append(each)
    repeats: set[Finding] = set()
    also_in = defaultdict(set)
    for alike in namesakes.values():
        if len({kinds.get(each.Source) for each in alike}) < 2:
            continue
        days = days_of([each.Datekey for each in alike]).tolist()
        # Two sources can give one night different load dates.
        near = max(DRIFT_DAYS[alike[0].Kind], 1)
        for (better, day), (other, other_day) in combinations(zip(alike, days, strict=True), 2):
            if abs(day - other_day) > near or kinds.get(better.Source) == kinds.get(other.Source):
                continue
            if better not in repeats and _are_the_same_runs(session, better, other, max(day, other_day)):
                repeats.add(other)
                also_in[better].add(other.Source)
    return [_naming(each, also_in[each]) for each in found if each not in repeats]


def _naming(each: Finding, sources: set[str]) -> Finding:
    summary = f"{each.Summary} Also logged in {', '.join(sorted(sources))}."
    return each._replace(Summary=summary[:SUMMARY_LENGTH]) if sources else each


def _says_most(each: Finding) -> tuple[Any, ...]:
    return each.Cause != "rows", each.TaskName is None, each.Cause == "unknown", each.Source


def _are_the_same_runs(session: Session, one: Finding, other: Finding, day: int) -> bool:
    runs, others = (_runs(session, each, day) for each in (one, other))
    return any(coincide(run, twin) for run in runs for twin in others)


def _runs(session: Session, about: Finding, day: int) -> list[Any]:
    """The package's runs in the batch of a spike, or around a day of a lasting change."""
    runs = star.package_runs.c
    query = sa.select(*runs["FirstSeenUtc", "EndTimeUtc", "DurationSec"]).where(
        same_batch(star.package_runs, about.Source, about.ETLPhase, about.SourceSystem),
        runs.PackageName == about.PackageName,
        runs.DurationSec.is_not(None),
    )
    if about.Kind == "spike" and about.PhaseBatchKey:
        return list(session.rows(query.where(runs.PhaseBatchKey == about.PhaseBatchKey)))
    return list(session.rows(query.where(runs.LoadDatekey.between(datekey_of(day - 1), datekey_of(day + 1)))))
