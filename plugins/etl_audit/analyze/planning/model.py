"""Makes the parts of a batch from its run tree, with their times on some nights."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from etl_audit.analyze.planning import lanes
from etl_audit.analyze.planning.parts import Blend, Case, Lanes, Part, Queue, Wait
from etl_audit.analyze.planning.subject import Subject
from etl_audit.analyze.planning.waits import is_wait
from etl_audit.analyze.runs import Level, Run
from etl_audit.analyze.stats.grid import Floats, Ints
from etl_audit.analyze.tree.design import read_design
from etl_audit.analyze.tree.members import members
from etl_audit.analyze.tree.nodes import BUSY, END, START, TOTAL, Earlier, Node, read_tree, typical
from etl_audit.analyze.tree.order import OVERLAP_SEC, Order
from etl_audit.analyze.tree.replay import Turn, latest, replay

_WEEK = 7
_NUDGE_SEC = 0.1
# A package whose runs fill less than this share of the time that they span is a helper, called here and there.
_HELPER_SHARE = 0.1


class Model:
    """The tree is that of the fullest of the last week's nights. What ran only on others lies in the gaps."""

    def __init__(self, subject: Subject, places: Ints) -> None:
        session, batches = subject.session, subject.nights.runs(places)
        self.subject, self.places, self._design = subject, places, read_design(session)
        earlier, self._nights = Earlier(session, batches), slice(len(batches))
        size = sum(~np.isnan(times[START, self._nights]) for times in earlier.times.values()) + np.zeros(
            len(batches)
        )
        fullest = max(range(len(batches))[-_WEEK:], key=lambda night: (size[night], night))
        tree = read_tree(session, [batches[fullest]], lambda *_: {}, earlier, {})
        self.zero = subject.nights.start[places].astype("datetime64[us]").astype(np.int64) / 1e6
        _prune(tree, Counter(node.run.series for node in tree.held() if _counts(node)))
        self._clock_at_zero, self.shown_day = subject.start_of_day(places), batches[fullest].day
        self.root = self._part(tree)
        if all(isinstance(part, Wait) for part in self.root.walk() if not part.inside):
            self.root = Part(tree.run, *self._times(tree))
        self.work = [part for part in self.root.walk() if not part.inside and not isinstance(part, Wait)]

    @property
    def usual_sec(self) -> float:
        return typical(self.subject.nights.seconds[self.places])

    def saved(self, case: Case) -> Floats:
        """How much sooner each night ends."""
        return np.asarray(self.root.as_it_was - self.root.seconds(case))

    def one_by_one(
        self, changed: Mapping[Part, Floats], others: Mapping[Part, Floats] | None = None
    ) -> Floats:
        """How long each night takes, with a row for each changed part: only that one has its new seconds."""
        seconds = dict(others or {})
        for row, (part, new) in enumerate(changed.items()):
            seconds[part] = np.tile(seconds.get(part, part.real), (len(changed), 1))
            seconds[part][row] = new
        return np.broadcast_to(self.root.seconds(Case(seconds)), (len(changed), len(self.places)))

    def critical_shares(self, work: Sequence[Part], others: Mapping[Part, Floats] | None = None) -> Floats:
        """The share of nights on which a moment more would have delayed the end."""
        others = others or {}
        nudged = {part: others.get(part, part.real) + _NUDGE_SEC * part.ran for part in work}
        delay = self.one_by_one(nudged, others) - self.root.seconds(Case(others))
        return np.asarray((delay > _NUDGE_SEC / 100).mean(axis=1))

    @cached_property
    def is_one_lane(self) -> bool:
        """Whether nothing ran side by side."""
        return not any(map(has_lanes, self.root.walk()))

    def _times(self, node: Node) -> tuple[Floats, Floats]:
        return node.earlier[START, self._nights] - self.zero, node.earlier[END, self._nights] - self.zero

    def _part(self, node: Node) -> Part:
        start, end = self._times(node)
        around = [each.run for each in node.around]
        is_blend = bool(node.body) or len(node.runs) > 1
        inside = [] if is_blend else self._members(node)
        if not inside and self._is_wait(node, start, end):
            return Wait(node.run, start, end, around=around)
        if is_blend:
            totals = [total for part in node.parts for total in self._totals(part)]
            return Blend(node.run, start, end, totals, around)
        if not inside:
            return Part(node.run, start, end, around=around)
        return self._lanes(Part(node.run, start, end, around=around), node, inside)

    def _is_wait(self, node: Node, start: Floats, end: Floats) -> bool:
        if node.run.level is Level.BATCH or any(each.run.own_rows for each in node.parts):
            return False
        runs = [each.run for each in (*node.parts, *node.around)]
        names = filter(None, (name for run in runs for name in (run.task, run.package)))
        return is_wait(names, start + self._clock_at_zero, end + self._clock_at_zero)

    def _members(self, node: Node) -> list[Node]:
        """None where its only tasks that are logged leave most of its time unexplained."""
        inside = members(node, self._design) if node.inside else []
        is_thin = (
            all(each.run.is_task for each in inside) and sum(each.total for each in inside) < node.total / 2
        )
        return [] if is_thin else inside

    def _totals(self, node: Node, outer: Sequence[Run] = ()) -> Iterator[Part]:
        inside = [part for member in self._members(node) for part in member.parts]
        around = [*(each.run for each in node.around), *outer]
        for part in inside:
            yield from self._totals(part, [node.run, *around])
        if not inside:
            start, _ = self._times(node)
            total = node.earlier[TOTAL if len(node.runs) > 1 else BUSY, self._nights]
            total = np.where(np.isnan(total), node.earlier[TOTAL, self._nights], total)
            yield Part(node.run, start, start + total, around=around)

    def _lanes(self, owner: Part, node: Node, nodes: list[Node]) -> Lanes:
        parts = [self._part(each) for each in nodes]
        starts, ends = _spans(parts)
        is_chain = not (ends[:-1] > starts[1:] + OVERLAP_SEC).any() and not np.isnan(starts).any()
        declared = Order(node, nodes).declared(self._design) if self._design.follows else {}
        joined = _with_queues(owner, parts, is_chain)
        is_declared = any(declared.values()) and len(joined) == len(parts)
        starts, ends = (times - owner.start for times in _spans(joined))
        if is_declared:
            waits = [sorted({other - 1 for other in earlier}) for earlier in declared.values()]
        elif is_chain:
            waits = [[place - 1] if place else [] for place in range(len(joined))]
        else:
            held = Counter(run.series for part in joined for run in part.around)
            around = [{run.series for run in part.around if held[run.series] > 1} for part in joined]
            waits = lanes.forerunners(starts, ends, around, [part.run.is_task for part in joined])

        gaps = np.zeros(starts.shape)

        def as_logged(place: int, ready: Floats) -> Floats:
            gaps[place] = starts[place] - ready
            return np.where(np.isnan(ends[place]), ready, ends[place])

        last = latest(replay(map(Turn, range(len(waits)), waits), 0.0, as_logged).values())
        long_waits = np.flatnonzero((gaps > lanes.LONG_WAIT_SEC).any(axis=1)).tolist()
        clock = {
            place: joined[place].start
            for place in long_waits
            if lanes.starts_by_clock(joined[place].start + self._clock_at_zero, gaps[place])
        }
        gaps[list(clock)] = 0
        return Lanes(
            *(owner.run, owner.start, owner.end, joined, owner.around),
            waits=waits,
            gaps=np.nan_to_num(gaps),
            clock=clock,
            tail=owner.real - last,
            is_declared=is_declared,
        )


def has_lanes(part: Part) -> bool:
    if isinstance(part, Queue):
        return part.workers > 1
    if isinstance(part, Lanes):
        return not part.is_chain
    return sum(each.usual for each in part.inside) > part.usual * 1.5


def _counts(node: Node) -> bool:
    return node.run.status == "Succeeded" and not node.is_repeat


def _prune(owner: Node, places: Counter[int]) -> None:
    """Leaves out what has no one place in the night. Its time then belongs to the task that called it, or to a gap."""
    owner.inside = [
        node
        for node in owner.inside
        if _counts(node)
        and places[node.run.series] == 1
        and not np.isnan(node.earlier[START]).all()
        and (node.run.is_task or node.total >= node.seconds * _HELPER_SHARE)
    ]
    for node in owner.inside:
        _prune(node, places)


def _spans(parts: Sequence[Part]) -> tuple[Floats, Floats]:
    return np.array([part.start for part in parts]), np.array([part.end for part in parts])


def _with_queues(owner: Part, parts: list[Part], is_chain: bool) -> list[Part]:
    """Each queue as one part. It is the items of a package, or else all of a stage."""
    items = defaultdict(list)
    for part in parts:
        if part.run.item and not part.run.is_task:
            items[part.run.package].append(part)
    for group in items.values():
        if lanes.is_queue(*_spans(group), are_items=True):
            parts = _joined(parts, group, group[0].run._replace(item=None))
    stages = [] if is_chain else lanes.stages(lanes.always_before(*_spans(parts)))
    for group in [parts[stage.start : stage.stop] for stage in stages]:
        if lanes.is_queue(*_spans(group), are_items=False) and not lanes.is_constrained(*_spans(group)):
            parts = _joined(parts, group, owner.run)
    return parts


def _joined(parts: list[Part], group: list[Part], run: Run) -> list[Part]:
    queue = queue_of(group, run)
    return [queue if part is group[0] else part for part in parts if part is group[0] or part not in group]


def queue_of(group: list[Part], run: Run) -> Queue:
    """It has as many workers as on its last nights."""
    starts, ends = _spans(group)
    gaps, workers = lanes.queue_gaps(starts, ends)
    around = [outer for outer in group[0].around if all(outer in part.around for part in group)]
    span = np.fmin.reduce(starts), np.fmax.reduce(ends)
    return Queue(run, *span, group, around, gaps=gaps, workers=int(workers[-3:].max()))


def on_most_nights(values: Floats) -> Floats:
    """The mean along the last axis without the highest and lowest tenth, so that one odd night decides nothing."""
    cut = values.shape[-1] // 10
    return np.asarray(np.sort(values)[..., cut : values.shape[-1] - cut].mean(axis=-1))
