"""``compare``: a batch and its work before and after a date."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.planning.difference import Difference, difference
from etl_audit.analyze.planning.model import Model
from etl_audit.analyze.planning.names import keys_of, name_of
from etl_audit.analyze.planning.parts import Lanes, Part
from etl_audit.analyze.planning.subject import RECENT_NIGHTS, Subject
from etl_audit.analyze.runs import Level, Run
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, day_of, median, to_date
from etl_audit.analyze.stats.history import known
from etl_audit.errors import ConfigError

# The chance of listing anything where nothing changed.
_FALSE_ALARMS = 0.02
# Less than this is within what tables grow in the weeks compared, or too little to matter.
_LEAST_SHARE, _LEAST_SEC = 0.08, 5
_FEWEST_BEFORE, _WEEK, _SHOWN = 5, 7, 15
# Standard errors: of a range that holds 19 times in 20, and of a change that would probably be listed.
_RANGE, _VISIBLE = 2.1, 5.0


class Change(NamedTuple):
    """The seconds are medians, and 0 where it did not run. ``share`` is the change, allowing for rows and weekdays."""

    run: Run
    before_sec: float
    after_sec: float
    share: float | None
    rows_share: float | None


class Verdicts(NamedTuple):
    """``by_rows`` changed only with their rows. ``unconfirmed`` differ on too few nights to rule out chance."""

    changes: list[Change]
    by_rows: list[Change]
    unconfirmed: list[Change]
    visible_share: float | None = None


def first_day_of(subject: Subject, version: str) -> int:
    """The first load date on which the batch ran a package of that version."""
    level = Level.PACKAGE
    query = level.select("version", sa.func.min(level.c.LoadDatekey)).group_by(level.c.Version)
    query = query.where(level.c.Version.is_not(None), subject.inside(level, subject.whole))
    firsts = {str(name): day_of(datekey) for name, datekey in subject.session.rows(query)}
    if version not in firsts:
        newest = sorted(firsts, key=lambda name: (-firsts[name], name))
        logged = words.listed([f"{name} from {words.on(firsts[name])}" for name in newest], 5)
        raise ConfigError(
            f"{version} is neither a date like 2026-10-16 nor a version that {subject.latest.title} has run. "
            + (f"Its versions are {logged}." if firsts else "Its log has no versions.")
        )
    return firsts[version]


@dataclass
class Comparison:
    """``day`` is the first night after the change."""

    subject: Subject
    day: int
    version: str | None = None

    def __post_init__(self) -> None:
        whole = self.subject.whole
        is_after = self.subject.nights.day[whole] >= self.day
        self._before, self._after = whole[~is_after][-RECENT_NIGHTS:], whole[is_after][:RECENT_NIGHTS]
        self._places = np.append(self._before, self._after)
        self._days: Ints = self.subject.nights.day[self._places]
        self._is_after: Flags = self._days >= self.day
        self._seconds = self.subject.nights.seconds[self._places][None]
        self._can_tell = len(self._before) >= _FEWEST_BEFORE and len(self._after) > 0

    @cached_property
    def verdicts(self) -> Verdicts:
        if not self._can_tell:
            return Verdicts([], [], [])
        work, seconds, rows = self._work
        before, after = map(np.nan_to_num, self._medians(seconds))
        longer = np.maximum(before, after)
        ran_before, ran_after = (~np.isnan(seconds[:, side]) for side in (~self._is_after, self._is_after))
        is_both = ran_before.any(axis=1) & ran_after.any(axis=1) & (longer >= _LEAST_SEC)
        rows_before, rows_after = self._medians(rows)
        more_rows, shares = (rows_after + 1) / (rows_before + 1) - 1, np.full(len(work), np.nan)
        is_sure, is_by_rows, is_unsure = np.zeros((3, len(work)), bool)
        visible = None
        if is_both.any():
            # Half of the chance of a false alarm is shared out evenly, and half by length.
            allowed = _FALSE_ALARMS * (1 / is_both.sum() + longer[is_both] / longer[is_both].sum()) / 2
            net, gross = (
                difference(self._days, self._is_after, seconds[is_both], each)
                for each in (rows[is_both], None)
            )
            shares[is_both] = np.expm1(net.size)
            is_unsure[is_both] = _stands_out(net, longer[is_both], allowed)
            is_sure[is_both] = is_unsure[is_both] & (net.by_spikes <= allowed)
            is_by_rows[is_both] = _stands_out(gross, longer[is_both], allowed) & (gross.by_spikes <= allowed)
            is_by_rows &= ~is_unsure & (np.abs(more_rows) >= _LEAST_SHARE)
            visible = max(
                float(median(net.error[np.argsort(-longer[is_both])[:_SHOWN]])) * _VISIBLE, _LEAST_SHARE
            )
        # Work that came or went ran on nearly all nights of one side, and on none of the other.
        regular = np.maximum(ran_before.mean(axis=1), ran_after.mean(axis=1)) >= 0.9
        came_or_went = regular & (ran_before.any(axis=1) != ran_after.any(axis=1)) & (longer >= _LEAST_SEC)
        is_sure |= came_or_went & (len(self._after) >= 3)
        is_unsure = (is_unsure | came_or_went) & ~is_sure

        def changes(chosen: Flags) -> list[Change]:
            places = sorted(np.flatnonzero(chosen), key=lambda n: -abs(after[n] - before[n]))
            return [
                Change(work[n], *map(float, (before[n], after[n])), *map(known, (shares[n], more_rows[n])))
                for n in places
            ]

        return Verdicts(changes(is_sure), changes(is_by_rows), changes(is_unsure), visible)

    @cached_property
    def batch(self) -> Difference | None:
        """The rows of the batch are those of its work, each as much as it takes time."""
        if not self._can_tell:
            return None
        _, seconds, rows = self._work
        usual, volume = (median(each[:, ~self._is_after])[:, None] for each in (seconds, rows))
        ratios = (rows + 1) / (volume + 1)
        weights = np.where(np.isnan(ratios), 0, np.nan_to_num(usual))
        total = np.nansum(ratios * weights, axis=0) / np.where(
            weights.any(axis=0), weights.sum(axis=0), np.nan
        )
        return difference(self._days, self._is_after, self._seconds, total[None] * 1e6)

    def as_json(self) -> dict[str, Any]:
        before, after = (known(each[0].round(1)) for each in self._medians(self._seconds))
        lists = {name: list(map(_as_json, getattr(self.verdicts, name))) for name in Verdicts._fields[:3]}
        low, share, high = self._range() if self.batch else [None] * 3
        return self.subject.about | {
            "date": to_date(self.day),
            "version": self.version,
            "nights_before": len(self._before),
            "nights_after": len(self._after),
            "before_sec": before,
            "after_sec": after,
            "change_share": share,
            "change_range": self.batch and [low, high],
            "is_sure": self._is_sure,
            **lists,
            "summary": self._summary(),
        }

    def as_text(self) -> str:
        changes, by_rows, unconfirmed, visible = self.verdicts
        sections = [
            [self._summary()],
            _section("What changed by more than noise can explain:", changes),
            _section("What changed only as far as its rows did:", by_rows),
            _section("What looks different, on too few nights to be sure:", unconfirmed),
        ]
        if self._can_tell:
            nothing = "" if changes else "No task changed by more than noise can explain. "
            if len(self._after) < _WEEK:
                sections.append(
                    [
                        f"{nothing}A few odd nights can pass for a change, or hide one. Ask again after {_WEEK}."
                    ]
                )
            else:
                sections.append(
                    [
                        nothing
                        + (
                            f"In the longest work, a change of about {visible:.0%} would show."
                            if visible
                            else ""
                        )
                    ]
                )
        return "\n\n".join("\n".join(lines).strip() for lines in sections if lines)

    @cached_property
    def _work(self) -> tuple[list[Run], Floats, Floats]:
        """That of either side, by its later name."""
        models = [Model(self.subject, side) for side in (self._before, self._after)]
        plain = {part.run.series for model in models for part in model.work}
        work = list({run.series: run for model in models for run in _units(model.root, plain)}.values())
        return work, *self.subject.amounts(self._places, work)

    @property
    def _is_sure(self) -> bool:
        return self.batch is not None and bool(
            max(self.batch.by_noise[0], self.batch.by_spikes[0]) < _FALSE_ALARMS / 2
        )

    def _range(self) -> list[float]:
        assert self.batch
        return list(np.expm1(self.batch.size + self.batch.error * [-_RANGE, 0, _RANGE]).round(3).tolist())

    def _medians(self, values: Floats) -> tuple[Floats, Floats]:
        """Less than a week is held against the same weekdays."""
        is_alike = ~self._is_after & np.isin(self._days % 7, self._days[self._is_after] % 7)
        before = is_alike if len(self._after) < _WEEK and is_alike.sum() >= 2 else ~self._is_after
        return median(np.where(before, values, np.nan)), median(np.where(self._is_after, values, np.nan))

    def _summary(self) -> str:
        title, nights = self.subject.latest.title, words.counted(len(self._after), "night")
        when = words.on(self.day) + (f", when version {self.version} first ran" if self.version else "")
        if not len(self._before) or not len(self._after):
            first, last = map(words.on, self.subject.nights.day[self.subject.whole[[0, -1]]])
            side = "before" if len(self._after) else "on or after"
            return (
                f"{title} has no night without a failure {side} {when}, so there is nothing to compare. "
                f"Its good nights run from {first} to {last}."
            )
        before, after = (words.duration(each[0]) for each in self._medians(self._seconds))
        text = f"{title} usually took {before} before {when}, and {after} on the {nights} from then on."
        if not self.batch:
            few = words.counted(len(self._before), "night")
            return f"{text} With only {few} before, chance cannot be told from change."
        low, share, high = self._range()
        size = f"{abs(share):.0%} {'longer' if share > 0 else 'shorter'} (between {low:+.0%} and {high:+.0%})"
        if self._is_sure:
            return f"{text} Allowing for rows and weekdays, it is {size}, which is more than chance."
        doubt = "too early to be sure of" if len(self._after) < _WEEK else "within what chance can do"
        return f"{text} Allowing for rows and weekdays, it is {size}, which is {doubt}."


def _units(part: Part, plain: set[int]) -> Iterator[Run]:
    """A package whose tasks are logged on one side only is compared as a whole."""
    if not part.inside or (isinstance(part, Lanes) and part.run.series in plain):
        yield part.run
    else:
        for inner in part.inside:
            yield from _units(inner, plain)


def _stands_out(found: Difference, seconds: Floats, allowed: Floats) -> Flags:
    share = -np.expm1(-np.abs(found.size))
    return np.asarray((found.by_noise <= allowed) & (share >= _LEAST_SHARE) & (share * seconds >= _LEAST_SEC))


def _as_json(change: Change) -> dict[str, Any]:
    run, before, after, *shares = change
    share, rows = (None if each is None else round(each, 3) for each in shares)
    times = {"before_sec": round(before, 1), "after_sec": round(after, 1)}
    return keys_of(run) | times | {"change_share": share, "rows_change_share": rows}


def _section(title: str, changes: list[Change]) -> list[str]:
    more = [f"  and {len(changes) - _SHOWN:,} more, which --json lists."] * (len(changes) > _SHOWN)
    return [title, *_lines(changes[:_SHOWN]), *more] if changes else []


def _lines(changes: list[Change]) -> Iterator[str]:
    for run, before, after, share, rows in changes:
        if share is None:
            what = f"is new, and takes {words.duration(after)}" if after else "no longer runs"
        else:
            what = f"went from {words.duration(before)} to {words.duration(after)}"
            if rows is not None and abs(rows) >= _LEAST_SHARE:
                what += f", with {abs(rows):.0%} {'more' if rows > 0 else 'fewer'} rows; allowing for them, {share:+.0%}"
        sign = "+" if after >= before else "-"
        yield f"  {sign + words.duration(abs(after - before)):>11}  {name_of(run)} {what}."
