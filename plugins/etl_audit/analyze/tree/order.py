"""What each run waited for: by precedence constraints where they are known, else by timing."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.runs import STOPPED
from etl_audit.analyze.stats.grid import Flags, Floats, median
from etl_audit.analyze.tree.design import Design, chain_from
from etl_audit.analyze.tree.members import task_of
from etl_audit.analyze.tree.nodes import END, MOMENT_SEC, START, VALIDATION, Node, typical

# Two clocks, or a log that rounds, can put an end this far after the start that followed it.
OVERLAP_SEC = 1.0


class Link(NamedTuple):
    """Places count from 1; place 0 is the start of the enclosing run. Gaps leave validation out."""

    after: int  # what it waited for this time
    waits_for: list[int]
    gap: float
    usual_gap: float


class Order:
    def __init__(self, owner: Node, nodes: list[Node]) -> None:
        self._nodes = dict(enumerate(nodes, start=1))
        tonight = [
            (owner.start, owner.start, 0),
            *((node.start, node.end, node.validation) for node in nodes),
        ]
        self._start, self._end, self._validation = np.array(tonight).T
        self._earlier = np.array([owner.earlier, *(node.earlier for node in nodes)])
        self._earlier[0, END] = self._earlier[0, START]
        self._ran = ~np.isnan(self._earlier[:, START])

    def links(self, design: Design) -> dict[int, Link]:
        """By the place of each run."""
        if chain := self._as_a_chain():
            return dict(enumerate(chain, start=1))
        declared = self.declared(design) if design.follows else {}
        known = (place for place in self._nodes if self._ran[place].any() or declared.get(place))
        habits = {place: self._by_habit(place, declared.get(place)) for place in known}
        taken = {link.after for link in habits.values() if link.gap <= link.usual_gap + MOMENT_SEC}
        return {
            place: self._checked(place, habits[place], taken)
            if place in habits
            else self._first_time(place, taken)
            for place in self._nodes
        }

    def usual_wait(self, place: int) -> tuple[Flags, float]:
        """Which of the runs always ended before this one, and for how long nothing had ended when it started."""
        earlier = self._earlier_gaps(place, slice(None))
        earlier[place] = np.nan
        before = ~(earlier < 0).any(axis=1) & (earlier >= 0).any(axis=1) & (self._start <= self._start[place])
        return before[1:], typical(np.fmin.reduce(np.where(earlier < 0, np.nan, earlier)))

    def _as_a_chain(self) -> list[Link]:
        """Most packages run one thing after another, in the same order each night."""
        gaps = self._start[1:] - self._end[:-1]
        earlier = self._earlier[1:, START] - self._earlier[:-1, END]
        if (gaps < 0).any() or (earlier < 0).any() or (self._ran != self._ran[0]).any():
            return []
        usual = np.nan_to_num(median((earlier - self._earlier[1:, VALIDATION]).clip(0))).tolist()
        gaps = (gaps - self._validation[1:]).clip(0).tolist()
        return [Link(place, [place], *pair) for place, pair in enumerate(zip(gaps, usual, strict=True))]

    def declared(self, design: Design) -> dict[int, list[int]]:
        """By place, the places that constraints put before it or before a container around it."""
        places: dict[int | None, list[int]] = defaultdict(list)
        declared = {}
        for place, node in self._nodes.items():
            tasks = [task.run.task_key for task in map(task_of, node.parts) if task]
            keys = {key for task in tasks for key in (task, *chain_from(task, design.parents))}
            before = [
                other for key in keys for first in design.follows.get(key, ()) for other in places[first]
            ]
            # The files are today's: a constraint that this night did not keep says nothing about it.
            declared[place] = [other for other in before if self._done(place)[other]]
            for key in keys:
                places[key].append(place)
        return declared

    def _done(self, place: int) -> Flags:
        done: Flags = self._end[:place] <= self._start[place] + OVERLAP_SEC
        done[0] = True
        return done

    def _gaps(self, place: int) -> Floats:
        gaps: Floats = self._start[place] - self._validation[place] - self._end[:place]
        return gaps.clip(0)

    def _earlier_gaps(self, place: int, others: slice) -> Floats:
        """From each other run's end to this one's start, on each night; negative where they overlapped."""
        own = self._earlier[place]
        gaps = own[START] - self._earlier[others, END]
        return np.where(gaps < -OVERLAP_SEC, -np.inf, np.maximum(gaps - own[VALIDATION], 0))

    def _by_habit(self, place: int, declared: list[int] | None) -> Link:
        """Of the runs that always end before this one starts, those that it follows directly."""
        earlier = self._earlier_gaps(place, slice(place))
        before = np.flatnonzero(self._done(place) & ~(earlier < 0).any(axis=1))
        before = np.unique(declared or [0, *before])
        earlier = earlier[before].clip(0)
        shortest = np.fmin.reduce(earlier)
        votes = (earlier <= shortest + MOMENT_SEC).sum(axis=1)
        if not declared and votes.any():
            before, votes = before[votes > 0], votes[votes > 0]
        gaps = self._gaps(place)[before]
        near = np.flatnonzero(gaps <= gaps.min() + MOMENT_SEC)
        best = max(near, key=lambda each: (votes[each], self._end[before[each]], each))
        return Link(int(before[best]), before.tolist(), float(gaps[best]), typical(shortest))

    def _checked(self, place: int, habit: Link, taken: set[int]) -> Link:
        """A gap may be none: the run waited for a lane that is usually early, a free slot, or new work."""
        if habit.gap <= MOMENT_SEC and habit.usual_gap <= MOMENT_SEC:
            return habit
        _, usual_idle = self.usual_wait(place)
        if habit.gap <= MOMENT_SEC:
            return habit._replace(usual_gap=usual_idle)
        gaps = self._gaps(place)
        closer = np.flatnonzero(self._done(place) & (gaps < habit.gap)).tolist()
        for other in sorted(set(closer) - taken - {0}, key=lambda other: (gaps[other], -other)):
            is_unusual = self._nodes[other].run.status in STOPPED or not self._ran[other].any()
            if is_unusual or gaps[other] <= usual_idle + MOMENT_SEC:
                return Link(other, [*habit.waits_for, other], float(gaps[other]), usual_idle)
        return habit

    def _first_time(self, place: int, taken: set[int]) -> Link:
        gaps = np.where(self._done(place), self._gaps(place), np.inf)
        near = np.flatnonzero(gaps <= gaps.min() + MOMENT_SEC).tolist()
        after = max(near, key=lambda other: (other not in taken, self._end[other], other))
        return Link(after, [after], float(gaps[after]), 0.0)
