"""Explains one night against its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from etl_audit.analyze.runs import Run, last_reads
from etl_audit.analyze.stats.grid import to_date
from etl_audit.analyze.stats.history import Usual
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.tree.delay import Cause, find_causes, is_notable
from etl_audit.analyze.tree.design import read_design
from etl_audit.analyze.tree.neighbours import Neighbours
from etl_audit.analyze.tree.nodes import Earlier, Node, read_tree
from etl_audit.analyze.tree.path import Walk
from etl_audit.analyze.tree.progress import outlook
from etl_audit.warehouse.session import Session


class Explanation(NamedTuple):
    """The causes' ``extra_sec`` and ``rest_sec`` add up to ``duration_sec - baseline_sec``.

    A night with no end has the duration that its log shows so far. With too little history there is no
    baseline, no rest and no cause. ``path`` has each node on the critical path, and whether it is a leaf.
    """

    attempts: Sequence[Run]
    date: date
    duration_sec: float
    baseline_sec: float | None
    rest_sec: float | None
    late_start_sec: float
    causes: list[Cause]
    path: dict[Node, bool]

    @property
    def batch(self) -> Run:
        return self.attempts[-1]


@dataclass
class Explainer:
    """Explains any number of the batches in ``nights``."""

    session: Session
    nights: Nights
    usual: Usual
    neighbours: Neighbours

    @cached_property
    def as_of(self) -> dict[str, datetime]:
        return last_reads(self.session)

    def explain(self, batch: Run) -> Explanation:
        """The night that the batch belongs to."""
        attempts, day = self.nights.attempts(batch), self.nights.day_of(batch)
        earlier = Earlier(self.session, self.nights.clean_before(batch.series, day))
        walk = self.walk(attempts, earlier, self.usual)
        duration, baseline, rest, causes = round(walk.root.seconds, 3), None, None, []
        if walk.root.baseline:
            baseline, so_far = walk.root.baseline.seconds, sum(piece.extra for piece in walk.pieces)
            # A night that has not got to its end is as late as the work that it has done.
            delay = duration - baseline if attempts[-1].status == "Succeeded" else so_far
            causes = find_causes(earlier, walk.pieces, delay, is_notable(delay, baseline), self.neighbours)
            rest = round(duration - baseline - sum(cause.extra_sec for cause in causes), 3)
        start = attempts[0].start
        late = start and self.nights.timetable(batch.series, day).late_start_sec(day, start)
        late_sec = float(round(max(late or 0, 0)))
        return Explanation(attempts, to_date(day), duration, baseline, rest, late_sec, causes, walk.visited)

    def walk(self, attempts: Sequence[Run], earlier: Earlier, usual: Usual) -> Walk:
        batch = attempts[-1]
        now = self.as_of.get(batch.source) if batch.status == "Running" else None
        adopted = outlook(self.session, self.nights, batch, now).adopted if now else ()
        root = read_tree(self.session, attempts, usual, earlier, self.as_of, adopted)
        return Walk(root, read_design(self.session))
