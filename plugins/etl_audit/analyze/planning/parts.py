"""A batch as parts that can be played again, on many nights and in many cases at once.

Each array of a part has a value per night. Played as it was, a part takes the time that it really took.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, median
from etl_audit.analyze.tree.replay import Time, Turn, latest, replay

_NO_WAIT_SEC = 30


@dataclass(frozen=True)
class Case:
    """What differs from the real nights. ``seconds`` may have a leading axis of cases; ``nights`` picks the columns."""

    seconds: Mapping["Part", Floats] = field(default_factory=dict)
    nights: Ints | slice = field(default_factory=lambda: slice(None))
    longest_first: "Part | None" = None
    one_more_worker: "Part | None" = None
    without_wait: "Part | None" = None

    @cached_property
    def touched(self) -> set["Part"]:
        found: set[Part] = set()
        for part in (*self.seconds, self.longest_first, self.one_more_worker, self.without_wait):
            while part and part not in found:
                found.add(part)
                part = part.owner
        return found


@dataclass(eq=False)
class Part:
    """With nothing inside, it is a piece of work. Times count from the batch's start, and are NaN if it did not run."""

    run: Run
    start: Floats
    end: Floats
    inside: Sequence["Part"] = ()
    # The containers and calling tasks in which it ran.
    around: Sequence[Run] = ()
    owner: "Part | None" = field(default=None, init=False)

    def __post_init__(self) -> None:
        for part in self.inside:
            part.owner = self

    @cached_property
    def real(self) -> Floats:
        return np.asarray(np.nan_to_num(self.end - self.start))

    @cached_property
    def usual(self) -> float:
        """On the nights when it ran."""
        return float(median(self.real[self.ran])) if self.ran.any() else 0.0

    @property
    def ran(self) -> Flags:
        return ~np.isnan(self.start)

    def seconds(self, case: Case, start: Time | None = None) -> Time:
        """``start`` matters to a part that minds the clock. By default it is the real one."""
        if self in case.seconds:
            return case.seconds[self]
        if start is not None and self.minds_clock:
            return self._play(case, start)
        return (
            self._play(case, self._began[case.nights])
            if self in case.touched
            else self.as_it_was[case.nights]
        )

    @cached_property
    def minds_clock(self) -> bool:
        """Whether something in it ends no sooner for an earlier start."""
        return False

    @cached_property
    def as_it_was(self) -> Floats:
        return np.asarray(self._play(Case(), self._began))

    def walk(self) -> Iterator["Part"]:
        yield self
        for part in self.inside:
            yield from part.walk()

    def outwards(self) -> Iterator["Part"]:
        yield self
        yield from self.owner.outwards() if self.owner else ()

    @cached_property
    def _began(self) -> Floats:
        return np.asarray(np.nan_to_num(self.start))

    def _play(self, case: Case, start: Time) -> Time:
        return self.real[case.nights]


@dataclass(eq=False)
class Wait(Part):
    """It ends when a file or the like has come. Fewer seconds in a case mean that this comes so much sooner."""

    @cached_property
    def minds_clock(self) -> bool:
        return True

    def seconds(self, case: Case, start: Time | None = None) -> Time:
        return self._play(case, self._began[case.nights] if start is None else start)

    def _play(self, case: Case, start: Time) -> Time:
        real = self.real[case.nights]
        sooner = real - case.seconds.get(self, real)
        least = np.where(real > _NO_WAIT_SEC, 0, real)
        return np.fmax(self._arrival[case.nights] - sooner - start, least)

    @cached_property
    def _arrival(self) -> Floats:
        """Where it was there already, it is taken to have come when it usually does."""
        has_waited = self.real > _NO_WAIT_SEC
        usual = np.where(has_waited, np.inf, median(self.end[has_waited]))
        return np.asarray(np.minimum(self.end, usual))


@dataclass(eq=False, kw_only=True)
class Lanes(Part):
    """Each part starts ``gaps`` after those that it waits for, and not before its time in ``clock``."""

    waits: Sequence[Sequence[int]]
    gaps: Floats
    clock: Mapping[int, Floats]
    tail: Floats
    is_declared: bool

    @cached_property
    def is_chain(self) -> bool:
        """Whether each part waits for the one before it."""
        return all(place - 1 in waits for place, waits in enumerate(self.waits) if place)

    @cached_property
    def minds_clock(self) -> bool:
        return bool(self.clock) or any(part.minds_clock for part in self.inside)

    def _play(self, case: Case, start: Time) -> Time:
        # Most packages are plain chains, and a sum is several times faster than their replay.
        if self.is_chain and not self.minds_clock and case.without_wait is None:
            return sum((part.seconds(case) for part in self.inside), self._idle[case.nights])

        def finish(place: int, ready: Time) -> Time:
            part = self.inside[place]
            if part is case.without_wait:
                ready = ready - gaps[place]
            elif place in self.clock:
                ready = np.fmax(ready, self.clock[place][case.nights])
            return ready + part.seconds(case, ready)

        gaps = self.gaps[:, case.nights]
        ends = replay(map(Turn, range(len(gaps)), self.waits, gaps), start, finish)
        return latest(ends[place] for place in self._last) - start + self.tail[case.nights]

    @cached_property
    def _idle(self) -> Floats:
        return np.asarray(self.gaps.sum(axis=0) + self.tail)

    @cached_property
    def _last(self) -> set[int]:
        return set(range(len(self.waits))).difference(*self.waits)


@dataclass(eq=False, kw_only=True)
class Queue(Part):
    """A free worker takes the next part, in the order of that night."""

    gaps: Floats
    workers: int

    def _play(self, case: Case, start: Time) -> Time:
        taken = [
            part.seconds(case) + gap for part, gap in zip(self.inside, self.gaps[:, case.nights], strict=True)
        ]
        seconds = np.stack(np.broadcast_arrays(*taken), axis=-2)
        order: Any = np.argsort([part.start for part in self.inside], axis=0)[:, case.nights]
        if self is case.longest_first:
            order = np.argsort([[-part.usual] for part in self.inside], axis=0)
        seconds = seconds[..., order, np.arange(seconds.shape[-1])]
        turns = (Turn(turn, is_queued=True) for turn in range(len(self.inside)))
        workers = self.workers + (self is case.one_more_worker)
        return latest(replay(turns, 0.0, lambda turn, ready: ready + seconds[..., turn, :], workers).values())


@dataclass(eq=False)
class Blend(Part):
    """A loop, or many runs that have no item. Only the totals of its parts are known, and it grows with them."""

    def _play(self, case: Case, start: Time) -> Time:
        span, total = self.real[case.nights], self._total[case.nights]
        more = sum(part.seconds(case) for part in self.inside) - total
        return span + more * (span / total.clip(1)).clip(max=1)

    @cached_property
    def _total(self) -> Floats:
        return np.asarray(sum(part.real for part in self.inside))
