"""Packages and items that always ran in their batch, and no longer do."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import USUAL_AFTER_DAYS, Finding, finding
from etl_audit.analyze.findings.incidents import CROWD
from etl_audit.analyze.runs import Level, Run, among, by_key, grouped, runs_with
from etl_audit.analyze.stats.baseline import LOOK_BACK_DAYS
from etl_audit.analyze.stats.grid import Flags, Ints, datekey_of, streaks
from etl_audit.analyze.stats.occasions import is_holiday_load

# Always is on this share of at least so many nights, or on the same weekdays of each week.
_ALWAYS, _ENOUGH_NIGHTS = 0.95, 10
# Where each run is a batch of its own, nothing marks the night's end but that no more come.
_QUIET = timedelta(hours=1)


class _Absence(NamedTuple):
    last_key: int  # of its last run before
    days: Ints
    is_over: bool
    newcomers: Ints  # the keys of runs that came for the first time on its first day


def dropped_findings(evidence: Evidence) -> Iterator[Finding]:
    nights, level = evidence.nights, Level.PACKAGE
    since = max(evidence.since - LOOK_BACK_DAYS, 0)
    # A run with no batch in its own log can lie in another log's job.
    home = sa.func.coalesce(level.c.PhaseBatchKey, level.fields["top_key"])
    query = level.select("key", "series", home.label("home")).where(home.is_not(None))
    rows = evidence.session.read(query.where(level.c.LoadDatekey >= datekey_of(since)))
    key, series, batch_key = (column.to_numpy() for column in rows.columns)
    place = nights.places_of(batch_key)
    order = np.argsort(place)
    key, series, place = key[order], series[order], place[order]
    for latest, own in nights.each_series():
        if len(own) > _ENOUGH_NIGHTS and not latest.linked_by and latest.system != "Unknown":
            inside = slice(*np.searchsorted(place, [own[0], own[-1] + 1]))
            days = _whole_nights(evidence, latest, own[nights.day[own] >= since])
            absences = _absences(key[inside], series[inside], nights.day[place[inside]], days)
            recent = [each for each in absences if each.days[-1] >= evidence.since]
            yield from _described(evidence, latest, list(_without_strays(evidence, recent)))


def _whole_nights(evidence: Evidence, latest: Run, own: Ints) -> Ints:
    """The days on which all went well up to the outermost batch, so that nothing was left out by a failure."""
    nights, calendar = evidence.nights, evidence.calendars.get(latest.source)
    both = np.array([own, nights.places_of(nights.top[own])])
    is_whole = (nights.succeeded[both] & (nights.failed_runs[both] == 0)).all(axis=0)
    days = np.setdiff1d(nights.day[own], nights.day[own][~is_whole])
    read = evidence.read(latest.source)
    is_in_job = latest.top_key != latest.key
    has_gone_quiet = read and latest.end_utc and read > latest.end_utc + _QUIET
    if not has_gone_quiet and (
        latest.series in nights.history.totalled or evidence.routine(latest).is_frequent
    ):
        days = days[(days < latest.day) | is_in_job]
    if not calendar:
        return days
    entries = nights.entry[own[np.searchsorted(nights.day[own], days).clip(max=len(own) - 1)]]
    return np.asarray(days[[not is_holiday_load(calendar, nights.history, entry) for entry in entries]])


def _absences(key: Ints, series: Ints, day: Ints, days: Ints) -> Iterator[_Absence]:
    """A run in any state shows that it is still there, and so does one that was skipped."""
    counts = np.isin(day, days)
    all_series, row = np.unique(series[counts], return_inverse=True)
    column, key = np.searchsorted(days, day[counts]), key[counts]
    first_column = np.full(len(all_series), len(days))
    np.minimum.at(first_column, row, column)
    order = np.argsort(row, kind="stable")
    for number, own in enumerate(
        np.split(order, np.flatnonzero(np.diff(row[order])) + 1) if len(row) else []
    ):
        ran = np.zeros(len(days), bool)
        ran[column[own]] = True
        first = first_column[number]
        absent = np.flatnonzero(~ran[first:]) + first
        if len(own) < 3 or not len(absent):
            continue
        is_due = _is_due(ran[first:], days[first:])
        for streak in (absent[part] for part in streaks(absent)):
            if len(streak := streak[np.logical_or.accumulate(is_due[streak - first])]):
                before = own[column[own] < streak[0]]
                newcomers = key[(first_column[row] == streak[0]) & (column == streak[0])]
                is_over = bool((day[series == all_series[number]] > days[streak[-1]]).any())
                yield _Absence(key[before[np.argmax(column[before])]], days[streak], is_over, newcomers)


def _is_due(ran: Flags, days: Ints) -> Flags:
    """By the nights before each one."""

    def so_far(flags: Flags) -> Ints:
        return np.asarray(np.cumsum(flags) - flags)

    count = np.arange(len(ran))
    nightly = (count >= _ENOUGH_NIGHTS) & (so_far(ran) >= _ALWAYS * count)
    week_ago = np.searchsorted(days, days - 7)
    has_week_ago = days[week_ago] == days - 7
    compared, alike = so_far(has_week_ago), so_far(has_week_ago & (ran == ran[week_ago]))
    ran_twice = has_week_ago & ran[week_ago]
    ran_twice &= ran_twice[week_ago]
    return np.asarray(nightly | (ran_twice & (compared >= _ENOUGH_NIGHTS) & (alike >= _ALWAYS * compared)))


def _without_strays(evidence: Evidence, absences: list[_Absence]) -> Iterator[_Absence]:
    """On a night when two batches overlap, the work of one can be taken for the other's. It did run."""
    session, level = evidence.session, Level.PACKAGE
    lasts = by_key(session, level, (each.last_key for each in absences))
    dates = {datekey_of(day) for each in absences for day in (lasts[each.last_key].day, *each.days.tolist())}
    packages = {run.package_key for run in lasts.values()}
    found = runs_with(session, level, "package_key", packages, among(level.c.LoadDatekey, sorted(dates)))
    by_package = grouped(found, "package_key")
    for each in absences:
        last = lasts[each.last_key]
        same = [
            run for run in by_package[last.package_key] if (run.source, run.item) == (last.source, last.item)
        ]
        # Another system can run the same package each night.
        others = {run.series for run in same if run.day == last.day} - {last.series}
        strays = [run.day for run in same if run.series not in others and (run.top_key or not last.batch_key)]
        if len(days := np.setdiff1d(each.days, strays).astype(int)):
            yield each._replace(days=days, is_over=each.is_over or bool(days[-1] < each.days[-1]))


def _described(evidence: Evidence, batch: Run, absences: list[_Absence]) -> Iterator[Finding]:
    """What went with its master is told by that. Many on one night are one finding."""
    keys = [key for each in absences for key in (each.last_key, *each.newcomers[:1])]
    runs, by_day = by_key(evidence.session, Level.PACKAGE, keys), defaultdict(list)
    for each in absences:
        if not runs[each.last_key].same_as:
            by_day[each.days[0]].append(each)
    for together in by_day.values():
        gone = {each.last_key for each in together}
        outermost = [each for each in together if runs[each.last_key].parent_key not in gone]
        for group in [outermost] if len(outermost) > CROWD else ([each] for each in outermost):
            longest = max(group, key=lambda each: len(each.days))
            run, (first, last) = runs[longest.last_key], longest.days[[0, -1]]
            where = f"({batch.system})" if run.package == batch.phase else f"in {batch.title}"
            names = words.listed(sorted(runs[each.last_key].name for each in group))
            summary = f"{names} {where} did not run on {words.on(first)}, though the batch succeeded."
            summary += " It always had before." if len(group) == 1 else " They always had before."
            if last > first:
                summary += (
                    f" That has lasted {words.counted(len(longest.days), 'night')}, up to {words.on(last)}."
                )
            if len(longest.newcomers):
                summary += (
                    f" {runs[longest.newcomers[0]].name} is new that night. If it is the same, set renamed."
                )
            is_over = all(each.is_over for each in group)
            row = finding(
                "dropped",
                "info" if evidence.routine(run).is_unwatched else "warning",
                run if len(group) == 1 else batch,
                (first, last),
                summary,
                is_over=is_over,
            )
            own = evidence.nights.of_series(batch.series)
            row = row._replace(
                PhaseBatchKey=int(evidence.nights.key[own[evidence.nights.day[own] == first][0]])
            )
            yield row.ended("lapsed") if not is_over and last - first >= USUAL_AFTER_DAYS else row
