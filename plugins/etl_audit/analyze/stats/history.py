"""Reads the runs of one level as arrays, and gives them their baselines."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from numpy.typing import NDArray

from etl_audit.analyze.runs import STOPPED, Condition, Level, Run
from etl_audit.analyze.stats.baseline import LOOK_BACK_DAYS, baselines
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, datekey_of, days_of, to_date
from etl_audit.analyze.stats.turns import Role, with_turns
from etl_audit.warehouse.session import Session

# An evening far east of Greenwich is two days before its load date in UTC. The rest is for wrong clocks.
_BEFORE_LOAD_DATE_DAYS = 7
_MEASURES = ("seconds", "rows", "rows_read")


class Baseline(NamedTuple):
    """What a run usually takes, writes and reads. Rows are None where they are not logged."""

    seconds: float
    rows: float | None
    rows_read: float | None


# Whether the calendar explains an entry of a history, given its seconds or rows and their baselines.
Expected = Callable[[int, Floats, Floats], bool]
# The baselines of some runs of one level, by key. A run with too little history has none.
Usual = Callable[[Level, Sequence[Run]], Mapping[int, Baseline]]


@dataclass(frozen=True)
class History:
    """An entry per run in each array, and one more for each night's total. NaN is unknown.

    Only clean entries are judged, and only they make baselines.
    """

    key: Ints  # a total has that of its longest run
    series: Ints
    day: Ints
    started: Ints  # seconds since 1970, on the wall clock
    clean: Flags
    succeeded: Flags
    role: NDArray[np.int8]
    seconds: Floats
    rows: Floats
    rows_read: Floats
    baseline_seconds: Floats
    baseline_rows: Floats
    baseline_rows_read: Floats

    @cached_property
    def is_run(self) -> Flags:
        return np.asarray(self.role != Role.TOTAL)

    @cached_property
    def totalled(self) -> set[int]:
        """The series that are judged by their totals, and so have no time of their own for one run."""
        return set(self.series[~self.is_run].tolist())

    @cached_property
    def first_day(self) -> int:
        return int(self.day.min(initial=np.iinfo(np.int32).max))

    def entries_of(self, series: int) -> Ints:
        """In order of time."""
        first, last = (
            np.searchsorted(self.series, series, side, self._by_series) for side in ("left", "right")
        )
        own = self._by_series[first:last]
        return np.asarray(own[np.argsort(self.started[own], kind="stable")])

    def runs_of(self, series: int) -> Ints:
        own = self.entries_of(series)
        return np.asarray(own[self.is_run[own]])

    @cached_property
    def _by_series(self) -> Ints:
        return np.argsort(self.series)

    def baseline(self, run: int | np.intp) -> Baseline | None:
        seconds = known(self.baseline_seconds[run])
        if seconds is None:
            return None
        return Baseline(seconds, known(self.baseline_rows[run]), known(self.baseline_rows_read[run]))

    def baselines_of(self, runs: Sequence[Run]) -> dict[int, Baseline]:
        first, last = _day_range(runs)
        near = np.flatnonzero((self.day >= first) & (self.day <= last))
        near = near[self.is_run[near] & ~np.isnan(self.baseline_seconds[near])]
        measures = (self.baseline_seconds, self.baseline_rows, self.baseline_rows_read)
        columns = (pa.array(measure[near], from_pandas=True).to_pylist() for measure in measures)
        return dict(zip(self.key[near].tolist(), map(Baseline, *columns), strict=True))


def known(value: Any) -> float | None:
    return None if np.isnan(value) else float(value)


def _day_range(runs: Sequence[Run]) -> tuple[int, int]:
    """A run that starts near ``day_starts`` can count for the date beside its own."""
    first, last = days_of([min(run.datekey for run in runs), max(run.datekey for run in runs)]).tolist()
    return first - 1, last + 1


def held_baselines(histories: Mapping[Level, History]) -> Usual:
    return lambda level, runs: histories[level].baselines_of(runs)


def fresh_baselines(session: Session) -> Usual:
    """The same figures, from no more history than they need."""

    def usual(level: Level, runs: Sequence[Run]) -> Mapping[int, Baseline]:
        # There can be thousands of series, so it goes by their few phases.
        names = ("source", "phase", "system")
        alike = (level.fields[name].in_(sorted({getattr(run, name) for run in runs})) for name in names)
        return read_history(session, level, *alike, days=_day_range(runs)).baselines_of(runs)

    return usual


def shared_out(runs: Sequence[Run], totals: Mapping[int, Baseline]) -> dict[int, Baseline]:
    """By run, an even share of what its series usually adds up to in a night."""
    counts = Counter(run.series for run in runs if run.status not in STOPPED)
    return {
        run.key: Baseline(
            usual.seconds / n, usual.rows and usual.rows / n, usual.rows_read and usual.rows_read / n
        )
        for run in runs
        if (usual := totals.get(run.series)) and (n := counts[run.series] or 1)
    }


def read_history(
    session: Session, level: Level, *conditions: Condition, days: tuple[int, int] | None = None
) -> History:
    """All runs, or those of a first to a last day and of the look-back before, whose baselines are void.

    The conditions must keep or drop whole series.
    """
    c = level.c
    outcome = sa.cast(
        sa.case((level.fields["status"] == "Succeeded", 1), (level.has_stopped, -1), else_=0), sa.Integer
    )
    started = sa.func.coalesce(c.StartTime, c.EndTime, c.FirstSeenUtc)
    top = sa.func.coalesce(level.fields["top_key"], level.fields["key"])
    query = level.select("key", "series", "datekey", *_MEASURES, top.label("top"))
    query = query.add_columns(outcome.label("outcome"), started.label("started"))
    read = session.read(query.where(*conditions, *in_reach(level, days)))
    runs = {}
    for name in read.column_names:  # one at a time, so that the two copies are never both whole
        runs[name.removeprefix("run_")] = read[name].to_numpy()
        read = read.drop_columns(name)
    runs["day"] = days_of(runs.pop("datekey"))
    runs["started"] = runs["started"].astype("datetime64[s]").astype(np.int64)
    runs |= {name: runs[name].astype(np.float64, copy=False) for name in _MEASURES}
    runs["clean"] = (runs["outcome"] > 0) & ~np.isnan(runs["seconds"])
    runs["clean"] &= ~np.isin(runs["key"], _with_failure_inside(session, level, days))

    entries, total_of = with_turns(runs, keeps_restarts=level is not Level.BATCH)
    del runs
    key, series, day, start, clean = (entries[name] for name in ("key", "series", "day", "started", "clean"))
    measures, role = [entries[name] for name in _MEASURES], entries["role"]
    succeeded = entries["outcome"] > 0
    del entries
    history = with_baselines(key, series, day, start, clean, measures, days[0] if days else None)
    _share_out(history, total_of)
    return replace(history, role=role, succeeded=succeeded)


def with_baselines(
    key: Ints, series: Ints, day: Ints, started: Ints, clean: Flags, measures: list[Floats], since: int | None
) -> History:
    """The measures are seconds, rows written and rows read."""
    seconds, rows, rows_read = baselines(series, day, started // 3600 % 24, clean, measures, since)
    values = (*measures, seconds, rows.round(), rows_read.round())
    return History(key, series, day, started, clean, clean, np.full(len(key), Role.FIRST, np.int8), *values)


def _share_out(history: History, total_of: Ints) -> None:
    """The runs of a total split its baseline as they split the total, so each is as slow as their night."""
    parts = np.flatnonzero(total_of >= 0)
    totals = total_of[parts]
    for name in _MEASURES:
        values, usual = getattr(history, name), getattr(history, f"baseline_{name}")
        even = 1 / np.bincount(totals)[totals]
        is_known = (values[totals] > 0) & ~np.isnan(values[parts])
        usual[parts] = usual[totals] * np.divide(values[parts], values[totals], out=even, where=is_known)


def in_reach(level: Level, days: tuple[int, int] | None) -> tuple[Condition, ...]:
    """The load dates decide. The time is only there because servers have an index on it."""
    if not days:
        return ()
    first = days[0] - LOOK_BACK_DAYS
    return (
        level.c.LoadDatekey.between(datekey_of(first), datekey_of(days[1])),
        level.c.FirstSeenUtc >= datetime.combine(to_date(first - _BEFORE_LOAD_DATE_DAYS), time()),
    )


def _with_failure_inside(session: Session, level: Level, days: tuple[int, int] | None) -> Ints:
    """The keys of the runs around a failed one, in any log."""
    around = {
        Level.BATCH: ((Level.PACKAGE, "batch_key"), (Level.PACKAGE, "top_key")),
        Level.PACKAGE: ((Level.PACKAGE, "parent_key"), (Level.TASK, "parent_key")),
        Level.TASK: (),
    }[level]
    keys = [np.array([], np.int64)]
    for inner, field in around:
        failed = (inner.has_stopped, inner.fields[field].is_not(None), *in_reach(inner, days))
        keys.append(session.read(inner.select(field).where(*failed)).column(0).to_numpy())
    return np.concatenate(keys)
