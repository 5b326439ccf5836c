"""Draws what goes wrong: the planted incidents of the year, and each night's outliers."""

import datetime as dt
from dataclasses import replace
from typing import cast

import numpy as np

from etl_audit.simulate.estate.calendar import Calendar
from etl_audit.simulate.estate.design import Design, Package
from etl_audit.simulate.estate.options import Incident, Kind, Options, Stream

_CALM_NIGHTS = 14
# Dealt like cards, so that a year has every kind.
_DECK = (*("late_feed", "rows", "throughput", "contention", "failure") * 2, "step", "creep")
_FULL_DECK = (*_DECK[5:], "empty", "few_rows", "dropped", "missing", "outage", "mended_step")
_SLOW_RUNS, _STALLS = 1 / 30, 1 / 200
_SHORT_TASK_SEC = 60


def planted(options: Options, design: Design, calendar: Calendar) -> tuple[Incident, ...]:
    if options.incidents is not None:
        for incident in options.incidents:
            design.struck_by(incident)
        return options.incidents
    random = options.random(Stream.INCIDENTS)
    dates = [date for date in options.dates[_CALM_NIGHTS:] if calendar.day(date) not in ("closed", "holiday")]
    places = sorted(random.permutation(len(dates))[: round(options.incident_rate * len(dates))])
    whole = _FULL_DECK if options.all_incidents else _DECK
    deck = [card for card in whole if card != "outage" or options.other_jobs]
    cards = [deck[card] for _ in range(0, len(places), len(deck)) for card in random.permutation(len(deck))]
    found: list[Incident] = []
    for place, card in zip(places, cards, strict=False):
        gone = {(each.package, each.item) for each in found if each.kind == "dropped"}
        # Nothing happens to work that no longer runs. The last package of a kind is never dropped.
        tables, children = (
            [package for package in packages if (package.name, package.item) not in gone]
            for packages in (design.tables, design.children)
        )
        if card != "dropped" or min(len(tables), len(children)) > 1:
            found.append(_incident(card, dates[place], tables, children, random))
    return tuple(found)


def _incident(
    card: str, date: dt.date, tables: list[Package], children: list[Package], random: np.random.Generator
) -> Incident:
    if card == "mended_step":
        step = _incident("step", date, tables, children, random)
        return replace(step, mended=date + dt.timedelta(int(random.integers(14, 29))))
    if card == "missing":
        return Incident("missing", date)
    if card == "outage":
        at = dt.time(int(random.integers(13)), int(random.integers(60)))
        return Incident("outage", date, size=random.uniform(2, 8), at=at)
    if card in ("empty", "few_rows", "dropped"):
        # A small table is as likely as a large one.
        packages = tables if random.random() < 0.5 else children
        package = packages[random.integers(len(packages))]
        if card == "dropped":
            return Incident("dropped", date, package.name, package.item)
        size = 0 if card == "empty" else random.uniform(0.02, 0.2)
        return Incident("rows", date, package.name, package.item, size=size)
    return _slowdown(cast(Kind, card), date, tables, children, random)


def _slowdown(
    kind: Kind, date: dt.date, tables: list[Package], children: list[Package], random: np.random.Generator
) -> Incident:
    minutes = random.uniform(30, 240)
    if kind == "late_feed":
        return Incident(kind, date, size=minutes)
    in_staging = kind != "contention" and random.random() < 0.4
    package = _by_duration(tables if in_staging else children, random)
    if kind == "failure":
        return Incident(kind, date, package.name, package.item, size=random.uniform(2, 5))
    lasts = kind in ("step", "creep")
    extra = 60 * (random.uniform(12, 30) if lasts else minutes)
    size = min(1 + extra / package.main.seconds, 3 if lasts else 15)
    return Incident(
        kind, date, package.name, package.item, size=size, by_rows=lasts and random.random() < 0.5
    )


def _by_duration(packages: list[Package], random: np.random.Generator) -> Package:
    seconds = np.array([package.main.seconds for package in packages])
    return packages[random.choice(len(packages), p=seconds / seconds.sum())]


def outliers(options: Options, design: Design, date: dt.date) -> tuple[Incident, ...]:
    """The heavy tails: one run in 30 takes up to three times as long, and short tasks stall for minutes."""
    if not options.heavy_tails:
        return ()
    random = options.random(Stream.OUTLIERS, date)
    found = []
    for number in np.flatnonzero(random.random(len(design.packages)) < _SLOW_RUNS):
        if (package := design.packages[number]) is not design.feed:
            found.append(Incident("throughput", date, package.name, package.item, size=random.uniform(1, 3)))
    for number in np.flatnonzero(random.random(len(design.tasks)) < _STALLS):
        if (task := design.tasks[number]).seconds < _SHORT_TASK_SEC:
            package = design.packages[task.package]
            found.append(Incident("stall", date, package.name, package.item, task.name, random.uniform(1, 6)))
    return tuple(found)
