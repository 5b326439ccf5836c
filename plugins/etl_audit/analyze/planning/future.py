"""Nights to come: each is a past night of its kind, with all work grown by its own trend."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.planning.difference import at_least
from etl_audit.analyze.planning.growth import Growth, fit_growth
from etl_audit.analyze.planning.model import Model, on_most_nights
from etl_audit.analyze.planning.parts import Case, Part
from etl_audit.analyze.planning.setbacks import find_setbacks
from etl_audit.analyze.planning.subject import HISTORY_DAYS, RECENT_NIGHTS
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, median
from etl_audit.analyze.stats.turns import Role

# Each day to come is played as so many past nights.
_DRAWS = 13
# Past nights count from when this share of today's work was in the log.
_KNOWN_SHARE = 0.7
_MONTH_END, _QUARTER_END, _MONTH_START = 7, 8, 9
_MOST_TRIED = 100
_NO_CHANCE = 0.001
_SECOND = np.timedelta64(1, "s")


class Draws(NamedTuple):
    """Nights of one month. ``spare`` is NaN with no deadline."""

    seconds: Floats
    spare: Floats
    is_month_end: Flags
    days: Ints


class Driver(NamedTuple):
    """``delay_sec`` is how much later the batch ends for its growth. The shares are of nights on the critical path."""

    part: Part
    later_sec: float
    delay_sec: float
    share_now: float
    share_later: float
    since_day: int


class Future:
    def __init__(self, model: Model) -> None:
        self.model, self._nights = model, model.subject.nights
        subject, nights = model.subject, self._nights
        self.today = subject.today
        places = subject.whole[nights.day[subject.whole] > self.today - HISTORY_DAYS]
        seconds, _ = subject.amounts(places, [part.run for part in model.work])
        has_begun = np.logical_or.accumulate(~np.isnan(seconds), axis=1)
        usual = np.array([part.usual for part in model.work])
        weights = np.array([part.real.mean() + 1e-3 for part in model.work])
        first = int(np.argmax(weights @ has_begun >= weights.sum() * _KNOWN_SHARE))
        self.nights_left_out = first
        places, seconds, has_begun = places[first:], seconds[:, first:], has_begun[:, first:]
        self.days, self._recent = nights.day[places], nights.day[model.places]
        self._growth = growth = fit_growth(self.days, seconds)
        # Each night against its level of then. Work that did not exist yet is taken to have been as usual.
        self._ratios = np.where(has_begun, np.nan_to_num((seconds + 1) / (growth.past + 1)), 1)
        self.setbacks = find_setbacks(model, growth, self.today - int(self.days[0]) + 1)
        played = np.where(has_begun, np.nan_to_num(seconds), usual[:, None])
        # Each past week is played with the gaps of the last.
        self._gaps_of = (len(self._recent) - 1 - (self.today - self.days) % 7).clip(0)
        self._rest, self.other_daily = self._outside_work(places, played)

        # A start that comes ever later is a trend too.
        self.later_start_daily = float(
            fit_growth(self.days, subject.start_as_duration(places)[None]).daily[0]
        )
        self.deadlines = subject.deadline_of_day(model.places)
        self._allowed = self.deadlines - subject.start_of_day(model.places)
        self._allowed -= self.later_start_daily * (self.today - self._recent)

    @cached_property
    def unfinished_share(self) -> float:
        """Of the nights that are over, those that never succeeded."""
        nights, own = self._nights, self._own
        days = np.unique(nights.day[own[~np.isin(nights.status[own], ("Running", "Skipped"))]])
        failed = ~np.isin(days, nights.day[own[nights.succeeded[own]]])
        # The last nights speak alone where they failed far more often than those before.
        share = float(failed.mean())
        for count in (RECENT_NIGHTS, RECENT_NIGHTS // 2, RECENT_NIGHTS // 4):
            earlier = (failed[:-count].sum() + 1) / (len(failed[:-count]) + 2)
            if len(failed) > count and at_least(int(failed[-count:].sum()), count, earlier) < _NO_CHANCE:
                share = max(share, float(failed[-count:].mean()))
        return share

    def month(self, first_day: int, last_day: int) -> Draws:
        days = np.arange(first_day, last_day + 1)
        days = days[np.isin(days % 7, self._weekdays)]
        kinds, (past_days, lost) = self._kinds(days), self._past
        past_kinds = self._kinds(past_days)
        if _QUARTER_END not in past_kinds:
            kinds[kinds == _QUARTER_END] = _MONTH_END
        is_month_end = np.isin(kinds, (_MONTH_END, _QUARTER_END))
        kinds = np.where(np.isin(kinds, past_kinds), kinds, days % 7)
        days, kinds, is_month_end = days.repeat(_DRAWS), kinds.repeat(_DRAWS), is_month_end.repeat(_DRAWS)
        past, recent = _like(kinds, past_kinds), _like(days % 7, self._recent % 7)
        # A night that was restarted is the whole one before it, and the time that it lost.
        whole = (np.searchsorted(self.days, past_days[past], "right") - 1).clip(0)
        ahead = (days - self.today).astype(float)
        seconds = self._play(self._growth, ahead, whole, self._gaps_of[whole]) + self._rest[whole]
        seconds = (seconds + lost[past] + self.setbacks.drawn(ahead)).clip(0)
        return Draws(
            seconds, self._allowed[recent] - self.later_start_daily * ahead - seconds, is_month_end, days
        )

    def typical(self, days_ahead: Floats) -> tuple[Floats, Floats]:
        """By trend alone: the duration at each of these times, and the time to spare on the days with least."""
        # A warning must not wait until a slope is old.
        unlimited = self._growth._replace(reach=np.full(len(self._growth.now), np.inf))
        count = len(self._recent)
        recent = np.tile(np.arange(count), len(days_ahead))
        seconds = self._play(
            unlimited, days_ahead.repeat(count), self._recent_columns[recent], recent
        ).reshape(-1, count)
        spare = self._allowed - self.later_start_daily * days_ahead[:, None] - seconds
        # Deadlines can differ by weekday.
        by_deadline = [
            median(np.where(self.deadlines == each, spare, np.nan)) for each in np.unique(self.deadlines)
        ]
        return median(seconds), np.fmin.reduce(by_deadline)

    def drivers(self, days_ahead: float) -> list[Driver]:
        """By how much later the batch ends then for the growth of each."""
        growth, model = self._growth, self.model
        now, later = (
            self._seconds(growth, np.array([days]), self._recent_columns) for days in (0.0, days_ahead)
        )
        rows = np.argsort((now - later).mean(axis=1))[:_MOST_TRIED]
        rows = rows[growth.daily[rows] > 0]
        if not len(rows):
            return []
        work = [model.work[row] for row in rows]
        today, grown = (dict(zip(model.work, each, strict=True)) for each in (now, later))
        # Two lanes that grow hide each other, so it is the mean of what each adds alone and what it adds last.
        alone = model.one_by_one({part: grown[part] for part in work}, today) - model.root.seconds(
            Case(today)
        )
        last = model.root.seconds(Case(grown)) - model.one_by_one({part: today[part] for part in work}, grown)
        columns = (
            growth.after(np.array([days_ahead]))[rows, 0],
            on_most_nights((alone + last) / 2),
            *(model.critical_shares(work, seconds) for seconds in (today, grown)),
            growth.since_day[rows],
        )
        found = map(Driver, work, *(column.tolist() for column in columns))
        return sorted((each for each in found if each.delay_sec >= 1), key=lambda each: -each.delay_sec)

    def reach_days(self, part: Part) -> float:
        return float(self._growth.reach[self.model.work.index(part)])

    def compounds(self, part: Part) -> bool:
        return bool(self._growth.rate[self.model.work.index(part)])

    def level_of(self, part: Part) -> float:
        return float(self._growth.now[self.model.work.index(part)])

    @cached_property
    def _recent_columns(self) -> Ints:
        return np.searchsorted(self.days, self._recent)

    @cached_property
    def _own(self) -> Ints:
        own = self.model.subject.own
        return np.asarray(own[self._nights.day[own] >= self.days[0]])

    @cached_property
    def _weekdays(self) -> Ints:
        """Those on which it runs of late. A batch with no weekly habit can run on any."""
        days = np.unique(self._nights.day[self._own])
        counts = np.bincount(days[days > days[-1] - 56] % 7, minlength=7)
        is_habit = counts.max() >= 2
        return np.flatnonzero(counts >= counts.max() / 2) if is_habit else np.arange(7)

    @cached_property
    def _past(self) -> tuple[Ints, Floats]:
        """The nights that succeeded, and the time that each lost by a restart."""
        nights, own = self._nights, self._own
        is_restart = (
            nights.succeeded[own] & (nights.role[own] == Role.RESTART) & ~np.isin(nights.day[own], self.days)
        )
        last, first = own[is_restart], nights.began[own[is_restart]]
        lost = (nights.end[last] - nights.start[first]) / _SECOND - nights.baseline[last]
        days, lost = np.append(self.days, nights.day[last]), np.append(np.zeros(len(self.days)), lost)
        return days[np.argsort(days)], np.nan_to_num(lost).clip(0)[np.argsort(days)]

    def _kinds(self, days: Ints) -> Ints:
        """The weekday, unless it is the batch's last or first night of a month."""
        runs_on = np.isin((np.arange(7) + 4) % 7, self._weekdays).tolist()  # from Monday, which is day 4
        dates = days.astype("datetime64[D]")
        after = np.busday_offset(dates + 1, 0, "forward", runs_on)
        before = np.busday_offset(dates - 1, 0, "backward", runs_on)
        month, next_month, last_month = (
            each.astype("datetime64[M]").astype(np.int64) for each in (dates, after, before)
        )
        is_end = month != next_month
        edges = [is_end & (month % 3 == 2), is_end, month != last_month]
        return np.select(edges, [_QUARTER_END, _MONTH_END, _MONTH_START], days % 7)

    def _seconds(self, growth: Growth, ahead: Floats, past: Ints) -> Floats:
        return np.asarray(((growth.after(ahead) + 1) * self._ratios[:, past] - 1).clip(0))

    def _play(self, growth: Growth, ahead: Floats, past: Ints, recent: Ints) -> Floats:
        """The work is as on the ``past`` nights, and the gaps and the order of queues as on the ``recent`` ones."""
        seconds = dict(zip(self.model.work, self._seconds(growth, ahead, past), strict=True))
        return np.asarray(self.model.root.seconds(Case(seconds, recent)) + self.other_daily * ahead)

    def _outside_work(self, places: Ints, seconds: Floats) -> tuple[Floats, float]:
        """What a replay leaves unexplained of each night, at today's level, and how much that grows a day.

        It is waits, retries, work that runs only at a month's end, and work that came or went.
        """
        case = Case(dict(zip(self.model.work, seconds, strict=True)), self._gaps_of)
        rest = self._nights.seconds[places] - self.model.root.seconds(case)
        as_duration = (rest - median(rest) + self.model.usual_sec).clip(0)[None]
        growth = fit_growth(self.days, as_duration)
        rest += growth.now[0] - growth.past[0]
        # Work that has gone took its growth along, so only the weeks since count.
        if len(drops := np.flatnonzero(growth.steps[0] < 1)):
            since = self.days > self.today - 7 * (growth.steps.shape[1] - drops[-1])
            growth = fit_growth(self.days[since], as_duration[:, since])
        return rest, max(float(growth.daily[0]), 0.0)


def _like(kinds: Ints, past_kinds: Ints) -> Ints:
    """For each, the place of a past night of its kind, or else of any. They are spread evenly over the past."""
    found = np.zeros(len(kinds), np.int64)
    for kind in np.unique(kinds):
        like = np.flatnonzero((past_kinds == kind) | (kind not in past_kinds))
        count = int((kinds == kind).sum())
        found[kinds == kind] = like[((np.arange(count) + 0.5) * len(like) / count).astype(np.int64)]
    return found
