"""Reads the runs of one level as arrays, and gives them their baselines."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime, time
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from numpy.typing import NDArray

from etl_audit.analyze.runs import STOPPED, Condition, Level, Run
from etl_audit.analyze.stats.baseline import LOOK_BACK_DAYS, baselines
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, datekey_of, days_of, to_date
from etl_audit.analyze.stats.groups import SeriesGroup, series_groups
from etl_audit.analyze.stats.turns import Role, with_turns
from etl_audit.warehouse.session import Session, in_chunks
from etl_audit.warehouse.tables import answers

# An evening far east of Greenwich is two days before its load date in UTC. The rest is for wrong clocks.
_BEFORE_LOAD_DATE_DAYS = 7
_MEASURES = ("seconds", "rows", "rows_read")

_stored = answers.baselines.c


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
    rows_failed: NDArray[np.float32]  # NaN for a total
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

    def entries_of(self, series: int) -> Ints:
        """In order of time."""
        first, last = (
            np.searchsorted(self.series, series, side, self._in_order) for side in ("left", "right")
        )
        return self._in_order[first:last]

    def runs_of(self, series: int) -> Ints:
        own = self.entries_of(series)
        return np.asarray(own[self.is_run[own]]) if series in self.totalled else own

    @cached_property
    def _in_order(self) -> Ints:
        return np.lexsort((self.started, self.series))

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


def stored_baselines(session: Session, batches: History) -> Usual:
    """Those in ``aud.Baselines``. It has none for a restarted batch, so batches' come from their history."""

    def usual(level: Level, runs: Sequence[Run]) -> Mapping[int, Baseline]:
        if level is Level.BATCH:
            return batches.baselines_of(runs)
        first, last = _day_range(runs)
        rows = _read_stored(session, level, _stored.LoadDatekey.between(datekey_of(first), datekey_of(last)))
        rows = rows.filter(pc.is_in(rows["RunKey"], pa.array([run.key for run in runs])))
        keys, *figures = (column.to_pylist() for column in rows.columns)
        return dict(zip(keys, map(Baseline, *figures), strict=True))

    return usual


def _read_stored(session: Session, level: Level, *conditions: Condition) -> pa.Table:
    query = sa.select(*_stored["RunKey", "BaselineSec", "BaselineRows", "BaselineRowsRead"])
    return session.read(query.where(_stored.RunLevel == level.value, *conditions))


def fresh_baselines(session: Session) -> Usual:
    """The same figures, from no more history than they need."""

    def usual(level: Level, runs: Sequence[Run]) -> Mapping[int, Baseline]:
        # There can be thousands of series, so it goes by their few phases.
        names = ("source", "phase", "system")
        alike = [level.fields[name].in_(sorted({getattr(run, name) for run in runs})) for name in names]
        days, found = _day_range(runs), dict[int, Baseline]()
        for group in series_groups(session, level, *alike, *in_reach(level, days)):
            own = group.conditions(level.c.SeriesKey)
            found |= read_history(session, level, *alike, *own, days=days).baselines_of(runs)
        return found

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
    history, total_of = _read_entries(session, level, conditions, days)
    history = with_baselines(history, days[0] if days else None)
    for name in _MEASURES:
        parts, totals, shares = _shares(getattr(history, name), total_of)
        usual = getattr(history, f"baseline_{name}")
        usual[parts] = usual[totals] * shares
    return history


def stored_history(session: Session, level: Level, series: Collection[int] | None = None) -> History:
    """All package or task runs, or those of some series, with the baselines that ``analyze`` has stored."""
    chosen: Sequence[list[int] | None] = [None] if series is None else in_chunks(series) or [[]]
    groups = [group for keys in chosen for group in series_groups(session, level, keys=keys)]
    parts = [vars(_stored_part(session, level, group)) for group in groups]
    # A field at a time, so that the parts and the whole are never both complete.
    names = [field.name for field in fields(History)]
    return History(*(np.concatenate([part.pop(name) for part in parts]) for name in names))


def _stored_part(session: Session, level: Level, group: SeriesGroup) -> History:
    history, total_of = _read_entries(session, level, group.conditions(level.c.SeriesKey), None)
    stored = _read_stored(session, level, *group.conditions(_stored.SeriesKey))
    stored = stored.take(pc.index_in(history.key, stored["RunKey"]))
    for name, column in zip(_MEASURES, stored.columns[1:], strict=True):
        usual = getattr(history, f"baseline_{name}")
        usual[history.is_run] = column.to_numpy()[history.is_run]
        # A total's own is not stored, but any of its runs has a known share of it.
        parts, totals, shares = _shares(getattr(history, name), total_of)
        usual[totals[shares > 0]] = (usual[parts[shares > 0]] / shares[shares > 0]).round(3)
    return history


def _read_entries(
    session: Session, level: Level, conditions: Sequence[Condition], days: tuple[int, int] | None
) -> tuple[History, Ints]:
    """A history with no baselines yet. And for each entry the place of its total, or -1."""
    c = level.c
    outcome = sa.cast(
        sa.case((level.fields["status"] == "Succeeded", 1), (level.has_stopped, -1), else_=0), sa.Integer
    )
    started = sa.func.coalesce(c.StartTime, c.EndTime, c.FirstSeenUtc)
    top = sa.func.coalesce(level.fields["top_key"], level.fields["key"])
    query = level.select("key", "series", "datekey", *_MEASURES, top.label("top"), c.RowsFailed)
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
    rows_failed = runs.pop("RowsFailed").astype(np.float32)

    entries, total_of = with_turns(runs, keeps_restarts=level is not Level.BATCH)
    count = len(total_of)
    history = History(
        **{name: entries[name] for name in ("key", "series", "day", "started", "clean", "role", *_MEASURES)},
        **{f"baseline_{name}": np.full(count, np.nan) for name in _MEASURES},
        succeeded=entries["outcome"] > 0,
        rows_failed=np.pad(rows_failed, (0, count - len(rows_failed)), constant_values=np.nan),
    )
    return history, total_of


def with_baselines(history: History, since: int | None) -> History:
    """Those before the day ``since`` are void."""
    measures, hour = [getattr(history, name) for name in _MEASURES], history.started // 3600 % 24
    seconds, rows, rows_read = baselines(history.series, history.day, hour, history.clean, measures, since)
    return replace(
        history, baseline_seconds=seconds, baseline_rows=rows.round(), baseline_rows_read=rows_read.round()
    )


def _shares(values: Floats, total_of: Ints) -> tuple[Ints, Ints, Floats]:
    """The runs that are part of a total, their totals, and their shares of those.

    They split its baseline likewise, so each is as slow as their night.
    """
    parts = np.flatnonzero(total_of >= 0)
    totals = total_of[parts]
    even = 1 / np.bincount(totals)[totals]
    is_known = (values[totals] > 0) & ~np.isnan(values[parts])
    return parts, totals, np.divide(values[parts], values[totals], out=even, where=is_known)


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
