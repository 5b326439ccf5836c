"""Explains a lasting change: a month's ordinary nights against those of the month before."""

from collections import defaultdict
from datetime import date, timedelta
from math import ceil
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.runs import Condition, Level, Run, in_order, read_runs
from etl_audit.analyze.stats.baseline import MIN_DAYS
from etl_audit.analyze.stats.causes import MIN_EXTRA_SEC
from etl_audit.analyze.stats.grid import Floats, date_of, datekey_of, to_day
from etl_audit.analyze.stats.history import Baseline, shared_out
from etl_audit.analyze.stats.nights import EARLIER_NIGHTS
from etl_audit.analyze.tree.delay import Cause, find_causes
from etl_audit.analyze.tree.design import read_design
from etl_audit.analyze.tree.nodes import ROWS, ROWS_READ, TOTAL, Earlier, read_tree
from etl_audit.analyze.tree.path import Piece, Walk
from etl_audit.warehouse.session import Session

# The critical path is walked on this many nights, from the short to the long ones.
_WALKED = 10
# Work that ran on a smaller share of the earlier month's nights than this, for each of the later, is new.
_ESTABLISHED = 0.7


class Threshold(NamedTuple):
    """Growth counts from the largest of these: in seconds, as a share, and in standard errors."""

    seconds: float
    share: float
    errors: float


LASTING_CHANGE = Threshold(MIN_EXTRA_SEC, 0.05, 3)


class Months(NamedTuple):
    """The ordinary nights of one series in a month and in the one before, each from short to long."""

    month: date
    nights: list[Run]
    nights_before: list[Run]
    duration_sec: float
    baseline_sec: float | None

    @property
    def growth_sec(self) -> float:
        return 0.0 if self.baseline_sec is None else self.duration_sec - self.baseline_sec

    @property
    def has_changed(self) -> bool:
        """Slower by more than the scatter of the nights would explain."""
        sides = [[night.seconds or 0 for night in side] for side in (self.nights, self.nights_before)]
        if min(map(len, sides)) < 2:
            return False
        error = float(sum(variance(side) / len(side) for side in sides)) ** 0.5
        seconds, share, errors = LASTING_CHANGE
        return bool(self.growth_sec >= max(seconds, fmean(sides[1]) * share, errors * error))


def month_before(month: date) -> date:
    return (month - timedelta(days=1)).replace(day=1)


def compare_months(session: Session, condition: Condition, month: date) -> list[Months]:
    """For each series with a batch that succeeded in the month that begins on this date."""
    batches, first = Level.BATCH.c, datekey_of(to_day(month))
    dates = batches.LoadDatekey.between(datekey_of(to_day(month_before(month))), first + 30)
    is_timed = (batches.Status == "Succeeded") & (batches.DurationSec >= 0) & batches.EndTimeUtc.is_not(None)
    sides: dict[int, tuple[list[Run], list[Run]]] = defaultdict(lambda: ([], []))
    for batch in read_runs(session, Level.BATCH, condition, dates, is_timed):
        sides[batch.series][batch.datekey < first].append(batch)
    pairs = ((_ordinary(now), _ordinary(before)) for now, before in sides.values() if now)
    return [
        Months(month, now, before, _mean(now), _mean(before) if before else None) for now, before in pairs
    ]


def lasting_change(session: Session, batch: Run) -> Months | None:
    """What the month of a batch shows, or the one before while that month is too young to tell."""
    month = date_of(batch.datekey).replace(day=1)
    for when in (month, month_before(month)):
        for months in compare_months(session, Level.BATCH.c.SeriesKey == batch.series, when):
            if len({night.datekey for night in months.nights}) >= MIN_DAYS or when != month:
                return months if months.has_changed else None
    return None


def month_causes(session: Session, months: Months) -> list[Cause]:
    """Walks some nights of the month, with the averages of the month before as their baselines."""
    now, before = (Earlier(session, nights).times for nights in (months.nights, months.nights_before))
    usual, new = {series: _average(times) for series, times in before.items()}, set()
    for series in before.keys() & now.keys():
        presence = _share(before[series], months.nights_before) / _share(now[series], months.nights)
        if presence < _ESTABLISHED:
            new.add(series)
            usual[series] = usual[series]._replace(seconds=usual[series].seconds * presence)

    clean = sorted((night for night in months.nights_before if not night.failed_runs), key=in_order)
    earlier, count = Earlier(session, clean[-EARLIER_NIGHTS:]), min(len(months.nights), _WALKED)
    alike = defaultdict(list)
    for number in range(count):
        night = months.nights[int((number + 0.5) * len(months.nights) / count)]
        root = read_tree(session, [night], lambda _, runs: shared_out(runs, usual), earlier, {})
        for piece in Walk(root, read_design(session)).pieces:
            alike[piece.kind, piece.node.run.series].append(piece)

    pieces = []  # one for what each series added to the average night
    for (kind, series), own in alike.items():
        seconds, then = fmean(piece.seconds for piece in own), fmean(piece.usual for piece in own)
        share = sum(piece.extra for piece in own) / count / (seconds - then) if seconds != then else 0.0
        longest = max(own, key=lambda piece: piece.seconds).node
        average = _average(now[series]) if series in now else None
        is_new = kind == "work" and series in new
        pieces.append(Piece("new" if is_new else kind, longest, seconds, then, share, average))
    return find_causes(earlier, pieces, months.growth_sec, months.growth_sec >= MIN_EXTRA_SEC)


def _ordinary(nights: list[Run]) -> list[Run]:
    """Without a tenth at each end, so that one bad night is no lasting change. aud.StepMonths has the same rule."""
    nights = _without_reruns(nights)
    trimmed = ceil(len(nights) / 10) if len(nights) > 2 else 0
    return sorted(nights, key=lambda night: (night.seconds, night.key))[trimmed : len(nights) - trimmed]


def _without_reruns(batches: list[Run]) -> list[Run]:
    """Where most dates have one success, a second is a rerun."""
    by_date = defaultdict(list)
    for batch in sorted(batches, key=in_order):
        by_date[batch.datekey].append(batch)
    single_dates = sum(len(own) == 1 for own in by_date.values())
    return [own[0] for own in by_date.values()] if 2 * single_dates > len(by_date) else batches


def _mean(nights: list[Run]) -> float:
    return round(fmean(night.seconds or 0 for night in nights), 3)


def _average(times: Floats) -> Baseline:
    """Of the nights on which a series ran."""
    seconds, *rows = (row[~np.isnan(row)] for row in times[[TOTAL, ROWS, ROWS_READ]])
    return Baseline(fmean(seconds), *(round(fmean(each)) if len(each) else None for each in rows))


def _share(times: Floats, nights: list[Run]) -> float:
    """Of these nights, those on which a series ran."""
    return int(np.isfinite(times[TOTAL]).sum()) / len(nights)
