"""The nights on which a deployed version ran."""

from collections import defaultdict
from typing import NamedTuple

import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.planning.subject import ACTIVE_DAYS, HISTORY_DAYS, Subject
from etl_audit.analyze.runs import Level
from etl_audit.analyze.stats.grid import day_of
from etl_audit.errors import ConfigError


class Deployment(NamedTuple):
    version: str
    first_day: int
    last_day: int


def deployment_of(subject: Subject, version: str) -> Deployment:
    """From the night on which a package of the batch changed to that version, or came with it."""
    title, places = subject.latest.title, subject.whole[-HISTORY_DAYS:]
    by_package = _deployments(subject)
    everywhere = [each for own in by_package for each in own]
    having = [each for each in everywhere if each.version == version]
    if not having:
        raise ConfigError(
            f"{version} is neither a date like 2026-10-16 nor a version that {title} has run. {_known(everywhere)}"
        )
    changes = [each for own in by_package for each in own[1:] if each.version == version]
    days = sorted({each.first_day for each in changes})
    if days and days[-1] - days[0] > ACTIVE_DAYS:  # each package counts its own versions
        dates = words.listed([words.on(day) for day in reversed(days)], 5)
        raise ConfigError(
            f"Packages of {title} changed to version {version} on {dates}. Give one of those dates."
        )
    first_day = days[0] if days else min(each.first_day for each in having)
    if first_day <= subject.nights.day[places[0]]:
        raise ConfigError(
            f"{title} already ran version {version} on {words.on(first_day)}, the first night that is searched. "
            "Give a later version, or a date."
        )
    return Deployment(version, first_day, max(each.last_day for each in changes or having))


def _deployments(subject: Subject) -> list[list[Deployment]]:
    """Of each package, oldest first."""
    level = Level.PACKAGE
    c, by_package = level.c, defaultdict(list)
    query = level.select(c.SeriesKey, c.Version, sa.func.min(c.LoadDatekey), sa.func.max(c.LoadDatekey))
    query = query.where(c.Version.is_not(None), subject.inside(level, subject.whole[-HISTORY_DAYS:]))
    for series, version, first, last in subject.session.rows(query.group_by(c.SeriesKey, c.Version)):
        by_package[series].append(Deployment(version, day_of(first), day_of(last)))
    return [sorted(own, key=lambda each: each.first_day) for own in by_package.values()]


def _known(deployments: list[Deployment]) -> str:
    firsts: dict[str, int] = {}
    for each in sorted(deployments, key=lambda each: (each.first_day, each.version)):
        firsts.setdefault(each.version, each.first_day)
    newest = [f"{version} from {words.on(day)}" for version, day in reversed(firsts.items())]
    return f"Its versions are {words.listed(newest, 5)}." if newest else "Its log has no versions."
