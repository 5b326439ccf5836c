"""``compare``: a batch and its work before and after a date."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.planning.difference import WEEK, Difference, difference
from etl_audit.analyze.planning.model import Model
from etl_audit.analyze.planning.names import keys_of, name_of
from etl_audit.analyze.planning.parts import Lanes, Part
from etl_audit.analyze.planning.subject import RECENT_NIGHTS, Subject
from etl_audit.analyze.planning.verdicts import FALSE_ALARMS, LEAST_SHARE, Change, Verdicts, judge, medians
from etl_audit.analyze.planning.versions import Deployment
from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.causes import MATTERS_SEC
from etl_audit.analyze.stats.grid import Floats, median, to_date
from etl_audit.analyze.stats.history import known

_FEWEST_BEFORE, _SHOWN = 5, 15
# Standard errors of a range that holds 19 times in 20.
_RANGE = 2.1
_LISTS = {
    "changes": "What changed by more than noise can explain:",
    "by_rows": "What changed only as far as its rows did:",
    "other_dates": "What changed in these weeks, but gradually or on another date:",
    "unconfirmed": "What looks different, on too few nights to be sure:",
}


class Comparison:
    """``around`` is the first night after the change, or a version. The nights of its successor are left out."""

    def __init__(self, subject: Subject, around: int | Deployment) -> None:
        whole, days = subject.whole, subject.nights.day[subject.whole]
        if isinstance(around, Deployment):
            self._version, self._day = around.version, around.first_day
            whole, days = whole[days <= around.last_day], days[days <= around.last_day]
        else:
            self._version, self._day = "", around
        self._subject = subject
        self._before, self._after = (
            whole[days < self._day][-RECENT_NIGHTS:],
            whole[days >= self._day][:RECENT_NIGHTS],
        )
        self._places = np.append(self._before, self._after)
        self._days, self._seconds = (
            subject.nights.day[self._places],
            subject.nights.seconds[self._places][None],
        )
        self._is_after = self._days >= self._day
        self._can_tell = len(self._before) >= _FEWEST_BEFORE and len(self._after) > 0
        # Failures since the last good night count too, unless the nights compared end earlier.
        is_cut = len(self._after) and self._after[-1] != subject.whole[-1]
        self._troubled = subject.troubled_nights(self._day, int(self._days[-1]) if is_cut else None)

    def as_json(self) -> dict[str, Any]:
        before, after = (known(each[0].round(1)) for each in self._medians)
        low, share, high = _range(self._batch) if self._batch else (None, None, None)
        return self._subject.about | {
            "date": to_date(self._day),
            "version": self._version or None,
            "nights_before": len(self._before),
            "nights_after": len(self._after),
            "failed_nights_after": self._troubled,
            "later_start_sec": self._later_start_sec,
            "before_sec": before,
            "after_sec": after,
            "change_share": share,
            "change_range": self._batch and [low, high],
            "is_sure": self._is_sure,
            **{name: list(map(_as_json, getattr(self._verdicts, name))) for name in _LISTS},
            "summary": self._summary(),
        }

    def as_text(self) -> str:
        lists = (_section(title, getattr(self._verdicts, name)) for name, title in _LISTS.items())
        return "\n\n".join(filter(None, (self._summary(), *lists, " ".join(self._how_sure()))))

    @cached_property
    def _work(self) -> tuple[list[Run], Floats, Floats]:
        """That of either side, by its later name, with its seconds and rows."""
        models = [Model(self._subject, side) for side in (self._before, self._after)]
        plain = {part.run.series for model in models for part in model.work}
        work = list({run.series: run for model in models for run in _units(model.root, plain)}.values())
        return work, *self._subject.amounts(self._places, work)

    @cached_property
    def _verdicts(self) -> Verdicts:
        return judge(self._days, self._is_after, *self._work) if self._can_tell else Verdicts()

    @cached_property
    def _batch(self) -> Difference | None:
        """The rows of the batch are those of its work, each as much as it takes time."""
        if not self._can_tell:
            return None
        _, seconds, rows = self._work
        usual_seconds, usual_rows = (median(each[:, ~self._is_after])[:, None] for each in (seconds, rows))
        ratios = (rows + 1) / (usual_rows + 1)
        weights = np.where(np.isnan(ratios), 0, np.nan_to_num(usual_seconds))
        total = np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
        rows_per_million = np.nansum(ratios * weights, axis=0) / total * 1e6
        return difference(self._days, self._is_after, self._seconds, rows_per_million[None])

    @property
    def _medians(self) -> tuple[Floats, Floats]:
        return medians(self._days, self._is_after, self._seconds)

    @property
    def _later_start_sec(self) -> float | None:
        before, after = medians(self._days, self._is_after, self._subject.start_of_day(self._places))
        return known((after - before).round())

    @property
    def _is_sure(self) -> bool:
        batch = self._batch
        return batch is not None and bool(max(batch.by_noise[0], batch.by_spikes[0]) < FALSE_ALARMS / 2)

    def _summary(self) -> str:
        failed = words.counted(self._troubled, "night")
        left_out = (
            f" That leaves out {failed} with a failure since, {self._troubled_before()}."
            if self._troubled
            else ""
        )
        title = self._subject.latest.title
        when = words.on(self._day) + (f", when version {self._version} first ran" if self._version else "")
        if not len(self._before) or not len(self._after):
            first, last = map(words.on, self._subject.nights.day[self._subject.whole[[0, -1]]])
            side = "before" if len(self._after) else "on or after"
            return (
                f"{title} has no night without a failure {side} {when}, so there is nothing to compare. "
                f"Its good nights run from {first} to {last}.{left_out}"
            )
        before, after = (words.duration(each[0]) for each in self._medians)
        nights = words.counted(len(self._after), "night")
        text = f"{title} usually took {before} before {when}, and {after} on the {nights} from then on."
        text = f"{text}{left_out} {self._verdict()}"
        if abs(later := self._later_start_sec or 0) >= MATTERS_SEC:
            text += f" It also starts {words.duration(abs(later))} {'later' if later > 0 else 'earlier'}."
        return text

    def _troubled_before(self) -> str:
        first_day = int(self._days[0]) if len(self._before) else self._day
        count = self._subject.troubled_nights(first_day, self._day - 1)
        return f"against {count:,} of {words.counted(count + len(self._before), 'night')} before"

    def _verdict(self) -> str:
        if not self._batch:
            few = words.counted(len(self._before), "night")
            return f"With only {few} before, chance cannot be told from change."
        low, share, high = _range(self._batch)
        size = f"{abs(share):.0%} {'longer' if share > 0 else 'shorter'}"
        text = f"Allowing for rows and weekdays, it is {size} (between {low:+.0%} and {high:+.0%})"
        if low < 0 < high:
            text = f"Allowing for rows and weekdays, the change lies between {low:+.0%} and {high:+.0%}"
        if not self._is_sure and len(self._after) < WEEK:
            return f"{text}, but it is too early to be sure."
        if not self._is_sure:
            return f"{text}, which {'can still be' if low * high > 0 else 'is within'} chance."
        elsewhen = "" if self._batch.is_at_date[0] else ", but came gradually or on another date"
        return f"{text}, which is more than chance{elsewhen}."

    def _how_sure(self) -> Iterator[str]:
        if not self._can_tell:
            return
        if not self._verdicts.changes:
            yield "No task changed then by more than noise can explain."
        if self._is_sure and not any(getattr(self._verdicts, name) for name in _LISTS):
            yield "So the difference lies in the order of the work, in waits, or in many small changes."
        if len(self._after) < WEEK:
            yield f"A few odd nights can pass for a change, or hide one. It takes {WEEK} to be sure."
        elif visible := self._verdicts.visible_share:
            yield f"In the longest work, a change of about {visible:.0%} would show."


def _range(batch: Difference) -> tuple[float, float, float]:
    low, share, high = np.expm1(batch.size + batch.error * [-_RANGE, 0, _RANGE]).round(3).tolist()
    return low, share, high


def _units(part: Part, plain: set[int]) -> Iterator[Run]:
    """A package whose tasks are logged on one side only is compared as a whole."""
    if not part.inside or (isinstance(part, Lanes) and part.run.series in plain):
        yield part.run
    else:
        for inner in part.inside:
            yield from _units(inner, plain)


def _as_json(change: Change) -> dict[str, Any]:
    run, before, after, share, rows = change
    return keys_of(run) | {
        "before_sec": round(before, 1),
        "after_sec": round(after, 1),
        "change_share": share and round(share, 3),
        "rows_change_share": rows and round(rows, 3),
    }


def _section(title: str, changes: Sequence[Change]) -> str:
    lines = [title, *map(_line, changes[:_SHOWN])] if changes else []
    if len(changes) > _SHOWN:
        lines.append(f"  and {len(changes) - _SHOWN:,} more, which --json lists.")
    return "\n".join(lines)


def _line(change: Change) -> str:
    run, before, after, share, rows = change
    if share is None:
        what = f"is new, and takes {words.duration(after)}" if after else "no longer runs"
    else:
        what = f"went from {words.duration(before)} to {words.duration(after)}"
        if rows is not None and abs(rows) >= LEAST_SHARE:
            what += f", with {abs(rows):.0%} {'more' if rows > 0 else 'fewer'} rows; allowing for them, {share:+.0%}"
    sign = "+" if after >= before else "-"
    return f"  {sign + words.duration(abs(after - before)):>11}  {name_of(run)} {what}."
