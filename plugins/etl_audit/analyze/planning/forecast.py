"""``forecast``: when a batch will end in each coming month, and how often in time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.planning.future import Draws, Driver, Future
from etl_audit.analyze.planning.growth import FEWEST_WEEKS
from etl_audit.analyze.planning.names import keys_of, name_of
from etl_audit.analyze.stats.grid import median, to_date, to_day
from etl_audit.analyze.stats.history import known

USUAL_MONTHS = 6
_YEAR_DAYS = 365
# Growth is not carried further than so many times the history to give a date.
_REACH = 3
_MOST_DRIVERS = 5
# A month end is heavy from this many times a typical night.
_HEAVY = 1.1
_NINE_IN_TEN = 0.9


class Month(NamedTuple):
    """``spare_sec`` is that of a typical night. It and ``on_time_share`` need a deadline."""

    month: date
    typical_sec: float
    bad_night_sec: float
    month_end_sec: float
    spare_sec: float | None
    on_time_share: float | None


class Trend(NamedTuple):
    """By growth alone. ``late_from`` is the day from which a typical night is late, if that is within a year."""

    spare_sec: float | None
    monthly_sec: float
    late_from: int | None


@dataclass
class Forecast:
    future: Future
    count: int = USUAL_MONTHS

    @cached_property
    def months(self) -> list[Month]:
        return list(map(self._month, self._draws))

    @cached_property
    def trend(self) -> Trend:
        ahead = np.linspace(0, min(_YEAR_DAYS, _REACH * self._history_days), 13)
        seconds, spare = self.future.typical(ahead)
        crosses = spare[0] > 0 >= spare[-1]
        # The batch's growth quickens when a lane overtakes, so the rate is that of the time that matters.
        days = (
            float(np.interp(0, -np.minimum.accumulate(spare), ahead)) if crosses else ahead[len(ahead) // 2]
        )
        daily = (np.interp(days, ahead, seconds) - seconds[0]) / days + self.future.later_start_daily
        late_from = self.future.today + int(np.ceil(days)) if crosses else None
        return Trend(known(spare[0].round()), round(float(daily) * words.MONTH_DAYS, 1), late_from)

    @cached_property
    def drivers(self) -> list[Driver]:
        found = self.future.drivers(self.count * words.MONTH_DAYS)[:_MOST_DRIVERS]
        return [each for each in found if each.delay_sec >= max(found[0].delay_sec / 10, self._least_sec)]

    @property
    def is_history_short(self) -> bool:
        return self._history_days < max(12 * 7, self.count * words.MONTH_DAYS / 2)

    def as_json(self) -> dict[str, Any]:
        future, (spare, monthly, late_from) = self.future, self.trend
        return future.model.subject.about | {
            "nights": len(future.days),
            "is_history_short": self.is_history_short,
            "usual_sec": round(future.model.usual_sec, 1),
            "spare_sec": spare,
            "growth_sec_per_month": monthly,
            "other_growth_sec_per_month": round(future.other_daily * words.MONTH_DAYS, 1),
            "setback_sec_per_month": round(future.setbacks.monthly_sec, 1),
            "late_from": late_from and to_date(late_from),
            "months": [
                each._asdict()
                | {"month": f"{each.month:%Y-%m}", "typical_end": self._end(each, each.typical_sec)}
                for each in self.months
            ],
            "drivers": [
                keys_of(each.part.run)
                | {
                    "usual_sec": round(future.level_of(each.part), 1),
                    "forecast_sec": round(each.later_sec, 1),
                }
                | {"delay_sec": round(each.delay_sec, 1), "overtakes": _overtakes(each)}
                for each in self.drivers
            ],
            "summary": self.summary,
        }

    def as_text(self) -> str:
        sections = [self.summary], list(self._table()), list(self._growth()), [self._basis()]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    @cached_property
    def summary(self) -> str:
        """What a reader must know to trust the answer comes first."""
        model, last = self.future.model, self.months[-1]
        doubts = [*model.subject.caveats, *self._shortness(), *self._young_growth()]
        usual = words.duration(model.usual_sec)
        then = f"In {last.month:%B %Y} a typical night is forecast to take {words.duration(last.typical_sec)}"
        if last.spare_sec is None or last.on_time_share is None:
            verdict, figures = f"takes {usual} now, and has no deadline", f"{then}."
        else:
            verdict, margin = self._verdict(last), words.duration(abs(last.spare_sec))
            side = "before" if last.spare_sec >= 0 else "past"
            figures = (
                f"It takes {usual} now. {then}, ending {margin} {side} {self._deadline()}, "
                f"and {last.on_time_share:.0%} of nights to be on time.{self._late_days(last)}"
            )
        return f"{model.root.run.title} {'. It '.join([*doubts, verdict])}. {figures}"

    def _shortness(self) -> Iterator[str]:
        if self._history_days < FEWEST_WEEKS * 7:
            nights = words.counted(len(self.future.days), "night")
            yield f"has a history of {nights}, too short to show growth, so none is assumed"
        elif self.is_history_short:
            yield f"has a history of {words.counted(self._history_days, 'day')}, too short to be sure of what follows"

    def _young_growth(self) -> Iterator[str]:
        future = self.future
        young = [
            each for each in self.drivers if future.reach_days(each.part) < self.count * words.MONTH_DAYS
        ]
        for each in young[:1]:
            until = words.on(future.today + round(future.reach_days(each.part)))
            yield (
                f"may grow more than forecast: {name_of(each.part.run)} has grown fast only since about "
                f"{words.on(each.since_day)}, so the months carry that on only until {until}"
            )

    def _deadline(self) -> str:
        deadlines = self.future.deadlines
        deadlines = np.unique(deadlines[~np.isnan(deadlines)])
        return f"its {words.time_of_day(deadlines[0])} deadline" if len(deadlines) == 1 else "its deadline"

    def _late_days(self, last: Month) -> str:
        """The kinds of night that are typically late in the last month, while the others are not."""
        if (last.spare_sec or 0) < 0:
            return ""
        _, spare, is_month_end, days = self._draws[-1]
        late = [
            f"{to_date(day):%A}s"
            for day in range(4, 11)  # from a Monday
            if median(spare[(days % 7 == day % 7) & ~is_month_end]) < 0
        ]
        # The last three months have a quarter's end among them.
        ends = [median(each.spare[each.is_month_end]) < 0 for each in self._draws[-3:]]
        late += ["month ends"] if all(ends) else ["some month ends"] if any(ends) else []
        return f" By then it is typically late on {words.listed(late, 8)}." if late else ""

    @cached_property
    def _draws(self) -> list[Draws]:
        first = np.datetime64(to_date(self.future.today), "M") + 1
        starts = np.arange(first, first + self.count + 1).astype("datetime64[D]").astype(np.int64).tolist()
        return [self.future.month(start, end - 1) for start, end in pairwise(starts)]

    @property
    def _history_days(self) -> int:
        return int(self.future.days[-1] - self.future.days[0]) + 1

    @property
    def _least_sec(self) -> float:
        return self.future.model.usual_sec / 1000

    def _month(self, draws: Draws) -> Month:
        seconds, spare, is_month_end, days = draws
        figures = median(seconds), np.quantile(seconds, _NINE_IN_TEN), median(seconds[is_month_end])
        typical, bad, month_end = (round(float(each), 1) for each in figures)
        spare = spare[~np.isnan(spare)]
        share = (
            round(float((spare >= 0).mean()) * (1 - self.future.unfinished_share), 3) if len(spare) else None
        )
        return Month(
            to_date(days[0]).replace(day=1), typical, bad, month_end, known(median(spare).round()), share
        )

    def _verdict(self, last: Month) -> str:
        spare, _, late_from = self.trend
        if spare is not None and spare <= 0:
            return "misses its deadline on a typical night already"
        if late_from and (to_date(late_from).replace(day=1) <= last.month or (last.spare_sec or 0) >= 0):
            proviso = ", if that growth does go on" * any(self._young_growth())
            return (
                f"is forecast to miss its deadline on most nights from about {words.on(late_from)}{proviso}"
            )
        if (last.spare_sec or 0) < 0:
            return "is forecast to outgrow its window"
        if self.future.unfinished_share > 1 - _NINE_IN_TEN:
            return (
                f"fits its window when it succeeds, but fails on {self.future.unfinished_share:.0%} of nights"
            )
        if (last.on_time_share or 0) < _NINE_IN_TEN:
            return "fits its window on a typical night only"
        return "fits its window on most nights" if self._late_days(last) else "fits its window"

    def _end(self, month: Month, seconds: float) -> str:
        """On the source's wall clock, from the usual start."""
        model = self.future.model
        start = float(median(model.subject.start_of_day(model.places)))
        start += self.future.later_start_daily * (to_day(month.month.replace(day=15)) - self.future.today)
        return words.time_of_day(start + seconds)

    def _table(self) -> Iterator[str]:
        has_heavy_end = any(each.month_end_sec > each.typical_sec * _HEAVY for each in self.months)
        has_deadline = self.months[0].on_time_share is not None
        titles = ["Typical night", "Bad night (1 in 10)", *["Month end"] * has_heavy_end]
        heads = "".join(f"{title:25}" for title in titles)
        yield f"  {'Month':9}{heads}{'On time' * has_deadline}".rstrip()
        for each in self.months:
            times = (each.typical_sec, each.bad_night_sec, each.month_end_sec)[: len(titles)]
            cells = "".join(f"{f'{words.duration(time)}, to {self._end(each, time)}':25}" for time in times)
            yield f"  {each.month:%Y-%m}  {cells}{f'{each.on_time_share:.0%}' if has_deadline else ''}".rstrip()

    def _growth(self) -> Iterator[str]:
        future = self.future
        if self.drivers:
            yield f"What drives the growth, and what it adds to the batch in {words.counted(self.count, 'month')}:"
        elif self._history_days >= FEWEST_WEEKS * 7:
            yield "No single piece of work grows enough to move the end."
        for each in self.drivers:
            times = f"from {words.duration(future.level_of(each.part))} to {words.duration(each.later_sec)}"
            times += ", by a steady percentage" * future.compounds(each.part)
            overtakes = ". Its lane has time to spare now, and will overtake" * _overtakes(each)
            yield f"  {words.duration(each.delay_sec):>10}  {name_of(each.part.run)} grows {times}{overtakes}."
        if (later := future.later_start_daily * words.MONTH_DAYS) >= 60:
            yield f"It also starts {words.duration(later)} later each month."
        if (other := future.other_daily * words.MONTH_DAYS) >= self._least_sec:
            yield f"Added work and longer waits bring {words.duration(other)} a month."
        if (setbacks := future.setbacks).seen:
            monthly = words.duration(setbacks.monthly_sec)
            yield f"Work became slower for good {setbacks.seen} times. More of that is allowed for: {monthly} a month."

    def _basis(self) -> str:
        days, unfinished = self.future.days, self.future.unfinished_share
        text = f"From {words.counted(len(days), 'night')}, {words.on(days[0])} to {words.on(days[-1])}."
        if count := self.future.nights_left_out:
            text += f" The {count:,} before them lacked too much of today's work."
        return text + (
            f" {unfinished:.1%} of nights are taken never to succeed, and count as late."
            if unfinished
            else ""
        )


def _overtakes(driver: Driver) -> bool:
    return driver.share_now < 0.5 <= driver.share_later and driver.share_later - driver.share_now >= 0.25
