"""Other work that overlapped a slow stretch, and does not on normal nights."""

from functools import cache, cached_property

import numpy as np

from etl_audit.analyze.runs import Level, Run, by_key, last_reads
from etl_audit.analyze.stats.causes import Neighbour, is_slow
from etl_audit.analyze.stats.grid import DAY_SEC, Floats, Ints, datekey_of, median
from etl_audit.analyze.tree.nodes import to_seconds
from etl_audit.warehouse.session import Session

# Normal nights are the last week's, and the same weekday's before, for the sake of weekly jobs.
_DAYS_BEFORE = np.array([1, 2, 3, 4, 5, 6, 7, 14, 21])
_WEEKLY = _DAYS_BEFORE % 7 == 0
# The unusual overlap must be this share of the time that was lost, and a minute.
_SHARE, _LEAST_SEC = 0.5, 60
# A run that started this far from its time on another night is compared with its time on that night.
_MOVED_SEC = 30 * 60
_PERIOD_DAYS = 28


class Neighbours:
    """Reads only the periods that it is asked about."""

    def __init__(self, session: Session) -> None:
        self._period = cache(lambda number: _Period(session, number * _PERIOD_DAYS))

    def beside(self, run: Run, start: float, end: float, lost_sec: float) -> Neighbour | None:
        """For a stretch of a run, in seconds since 1970. Work in the same tree, or the same job, is no neighbour."""
        return self._period(run.day // _PERIOD_DAYS).beside(run, start, end, lost_sec)


class _Period:
    """Holds the package runs of some weeks, and of the normal nights before, as arrays in order of their starts."""

    def __init__(self, session: Session, first_day: int) -> None:
        self._session, self._first_day = session, first_day

    def beside(self, run: Run, start: float, end: float, lost_sec: float) -> Neighbour | None:
        runs, tonight = self._runs, self._during(start, end)
        own = tonight[runs["key"][tonight] == run.package_run_key]
        own = own if len(own) else tonight[runs["top"][tonight] == run.top_key]
        others = tonight[runs["is_leaf"][tonight] & ~np.isin(runs["job"][tonight], runs["job"][own])]
        if not len(own) or not len(others):
            return None
        enough = max(lost_sec * _SHARE, _LEAST_SEC)
        jobs, job_of = np.unique(runs["job"][others], return_inverse=True)
        overlap = np.minimum(runs["end"][others], end) - np.maximum(runs["start"][others], start)

        # A job can overlap for longer than usual by being slow itself, or by running at another time.
        is_long = overlap > enough / 10  # which spares most runs the look at their past
        slowed = np.zeros(len(others))
        slowed[is_long] = np.minimum(overlap[is_long], [self._lost(place) for place in others[is_long]])
        shifts = [self._shift(own[0], days) for days in _DAYS_BEFORE]
        usual = np.array([self._overlaps(jobs, start + shift, end + shift) for shift in shifts]).T
        unusual = np.bincount(job_of, overlap) - np.maximum(median(usual), median(usual[:, _WEEKLY]))
        for extra, part, was_slow in ((np.bincount(job_of, slowed), slowed, True), (unusual, overlap, False)):
            if extra.max() >= max(enough, unusual.max() / 2):
                return self._named(others[np.argmax(part * (job_of == extra.argmax()))], was_slow, run.phase)
        return None

    def _during(self, start: float, end: float) -> Ints:
        runs = self._runs
        near = np.arange(*np.searchsorted(runs["start"], [start - DAY_SEC, end]))
        return np.asarray(near[runs["end"][near] > start])

    def _overlaps(self, jobs: Ints, start: float, end: float) -> Floats:
        """For each of the sorted jobs, how long its packages worked between two times."""
        runs, found = self._runs, self._during(start, end)
        found = found[runs["is_leaf"][found] & np.isin(runs["job"][found], jobs)]
        seconds = np.minimum(runs["end"][found], end) - np.maximum(runs["start"][found], start)
        return np.bincount(np.searchsorted(jobs, runs["job"][found]), seconds, len(jobs)).astype(float)

    def _same_series(self, place: int, start: float, end: float) -> Ints:
        near = np.arange(*np.searchsorted(self._runs["start"], [start, end]))
        return np.asarray(near[self._runs["series"][near] == self._runs["series"][place]])

    def _shift(self, place: int, days: int) -> float:
        """From tonight to the same point of an earlier night."""
        then = self._runs["start"][place] - days * DAY_SEC
        starts = self._runs["start"][self._same_series(place, then - DAY_SEC / 2, then + DAY_SEC / 2)]
        moved = float(min(starts - then, key=abs, default=0))
        return (moved if abs(moved) > _MOVED_SEC else 0) - days * DAY_SEC

    def _lost(self, place: int) -> float:
        """By how much it was slow, if it was."""
        starts, ends = self._runs["start"], self._runs["end"]
        before = self._same_series(place, starts[place] - _DAYS_BEFORE[-1] * DAY_SEC, starts[place])
        seconds, usual = ends[place] - starts[place], median(ends[before] - starts[before])
        return float(seconds - usual) if is_slow(seconds, usual) else 0.0

    def _named(self, place: int, was_slow: bool, own_phase: str) -> Neighbour:
        (package,) = by_key(self._session, Level.PACKAGE, [self._runs["key"][place]]).values()
        job = next(iter(by_key(self._session, Level.BATCH, [package.top_key]).values()), None)
        name = package.name
        if job:
            name = job.phase if job.system == job.source and job.phase != own_phase else job.title
        if not was_slow:
            return Neighbour(name, f"{name} ran at the same time, which it does not on normal nights")
        called = name if package.name == name else f"{package.name} in {name}"
        return Neighbour(name, f"{called} was slow at the same time")

    @cached_property
    def _runs(self) -> dict[str, np.ndarray]:
        level, tops = Level.PACKAGE, Level.BATCH.table.alias("tops")
        fields = ("key", "series", "parent_key", "same_as", "top_key", "first_seen", "end_utc", "status")
        query = level.select(*fields, tops.c.SeriesKey.label("job"))
        query = query.outerjoin(tops, tops.c.PhaseBatchKey == level.fields["top_key"])
        first, last = self._first_day - int(_DAYS_BEFORE[-1]) - 2, self._first_day + _PERIOD_DAYS + 1
        query = query.where(level.c.LoadDatekey.between(datekey_of(first), datekey_of(last)))
        rows = self._session.read(query).sort_by("run_first_seen")
        key, series, parent, same_as, top = (column.fill_null(0).to_numpy() for column in rows.columns[:5])
        start, end = (column.cast("int64").to_numpy() / 1e6 for column in rows.columns[5:7])
        job, is_running = rows["job"].fill_null(0).to_numpy(), rows["run_status"].to_numpy() == "Running"
        now = max(map(to_seconds, last_reads(self._session).values()), default=0)
        return {
            "key": key,
            "series": series,
            "top": top,
            "job": np.where(job == 0, series, job),
            "start": start,
            "end": np.where(np.isnan(end), start + is_running * (now - start).clip(0, DAY_SEC), end),
            "is_leaf": (same_as == 0) & ~np.isin(key, parent),
        }
