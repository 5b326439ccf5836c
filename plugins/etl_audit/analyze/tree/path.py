"""Walks the critical path, and says how much later each part of it made the end.

The runs of a package are replayed in the same order at their usual durations. Where the path joins work
that usually ends later, the difference was slack, and comes off what the path had lost since they parted.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from etl_audit.analyze.runs import STOPPED, Level
from etl_audit.analyze.stats.history import Baseline
from etl_audit.analyze.tree.design import Design
from etl_audit.analyze.tree.members import members
from etl_audit.analyze.tree.nodes import BUSY, END, MOMENT_SEC, START, TOTAL, VALIDATION, Node, typical
from etl_audit.analyze.tree.order import Order
from etl_audit.analyze.tree.replay import Turn, replay

# A wait lies before its run, or inside it: after its last task, or between the turns of a loop.
Kind = Literal["work", "new", "retry", "validation", "wait_before", "wait_inside"]


@dataclass(eq=False)
class Piece:
    """A stretch of the path. ``share`` is how much of its excess delayed the end."""

    kind: Kind
    node: Node
    seconds: float
    usual: float
    share: float = 1.0
    # Where it stands for a month of runs: what they took, wrote and read on average.
    average: Baseline | None = None

    @property
    def extra(self) -> float:
        return (self.seconds - self.usual) * self.share


class Walk:
    def __init__(self, root: Node, design: Design) -> None:
        self.root, self._design = root, design
        # Every run on the path, and whether nothing lies inside it.
        self.visited: dict[Node, bool] = {}
        # By series, the pieces that lie in its runs.
        self._inside: dict[int, list[Piece]] = defaultdict(list)
        self.pieces = self._through(root)

    def _through(self, node: Node) -> list[Piece]:
        """The pieces of one run, from its start to its end."""
        self.visited |= dict.fromkeys(node.around, False)
        if node.body:
            pieces = [piece for part in node.body for piece in self._through(part)]
            idle = node.seconds - sum(part.busy for part in node.body)
            return [*pieces, Piece("wait_inside", node.body[0], idle, _usual_idle(node))]
        self.visited[node] = not node.inside
        pieces = self._pieces(node)
        for each in (node, *node.around):
            self._inside[each.run.series] += pieces
        return pieces

    def share_of(self, series: int) -> float:
        """How much of the time that a series lost delayed the end; 0 off the path."""
        pieces = self._inside[series]
        slower = [piece for piece in pieces if piece.seconds > piece.usual]
        if not slower:  # a container lost it between its tasks
            return max((piece.share for piece in pieces), default=0.0)
        return sum(piece.extra for piece in slower) / sum(piece.seconds - piece.usual for piece in slower)

    def _pieces(self, node: Node) -> list[Piece]:
        # New work is too young for a baseline, or has run more often than on any earlier night.
        whole = Piece(
            "work" if node.baseline and not node.is_repeat else "new", node, node.busy, _usual_busy(node)
        )
        if len(node.runs) > 1 and whole.kind == "work":
            return self._through_many(whole)
        inside = members(node, self._design) if node.inside else []
        pieces = self._along(node, inside) if inside else []
        # Where its tasks were not logged before, they are no new work.
        is_known = any(part.baseline for member in inside for part in member.parts)
        return pieces if is_known and whole.kind == "work" else [whole]

    def _through_many(self, whole: Piece) -> list[Piece]:
        """Many runs of one series are judged by their totals. Side by side, only part of what they lost is delay."""
        pieces = list(self._totals(whole.node))
        lost = sum(piece.extra for piece in pieces)
        if lost <= 0 or whole.extra <= 0:
            return [whole]
        for piece in pieces:
            piece.share = min(whole.extra / lost, 1)
            self.visited[piece.node] = True
            for each in (piece.node, *piece.node.around) if piece.node is not whole.node else ():
                self._inside[each.run.series].append(piece)
        return pieces

    def _totals(self, node: Node) -> Iterator[Piece]:
        usual = node.baseline.seconds if node.baseline else 0
        own = Piece("work" if node.baseline else "new", node, node.total, usual)
        parts = (part for member in members(node, self._design) for part in member.parts)
        inner = [piece for part in parts for piece in self._totals(part)]
        is_known = any(piece.kind == "work" for piece in inner)
        yield from inner if is_known and sum(piece.extra for piece in inner) >= own.extra / 2 else [own]

    def _along(self, owner: Node, inside: list[Node]) -> list[Piece]:
        links, wasted = Order(owner, inside).links(self._design), _wasted(owner, inside)
        nodes, ends = [owner, *inside], [owner.start, *(node.end for node in inside)]
        validations = {place: _validation(nodes[place], ends[link.after]) for place, link in links.items()}
        # When each run would have ended, from its owner's start, had all taken their usual time.
        turns = (
            Turn(at, link.waits_for, link.usual_gap + validations[at].usual) for at, link in links.items()
        )
        played = replay(
            turns, 0.0, lambda at, start: start + (0 if at in wasted else _usual_seconds(nodes[at]))
        )
        usual_end = [0.0, *map(float, played.values())]
        usually_after = [0] + [
            max(link.waits_for, key=lambda other: (usual_end[other], other == link.after))
            for link in links.values()
        ]
        # The path ends with the run that ended last. Of those still running, the one that is furthest behind.
        sign = -1 if owner.run.status == "Running" else 1
        path = [last := max(links, key=lambda place: (ends[place], sign * usual_end[place], place))]
        while after := links[path[-1]].after:
            path.append(after)
        pieces: list[Piece] = []
        reached = {0: 0}  # by place on the path, how many pieces lie up to its end

        def give_back(slack: float, later_lane: int) -> None:
            while later_lane not in reached:
                later_lane = usually_after[later_lane]
            _absorb(pieces[reached[later_lane] :], slack)

        for place in reversed(path):
            node, link, rival = nodes[place], links[place], usually_after[place]
            give_back(usual_end[rival] - usual_end[link.after], rival)
            if link.after in wasted:
                pieces[-1].seconds += link.gap
            elif link.gap < link.usual_gap - MOMENT_SEC:  # it starts by the clock, or work has gone
                _absorb(pieces, link.usual_gap - link.gap)
            elif link.gap != link.usual_gap:
                pieces.append(Piece("wait_before", node, link.gap, link.usual_gap))
            if node.validation:
                pieces.append(validations[place])
            own = self._through(node)
            if place in wasted:
                own = [Piece("retry", node, node.seconds, 0.0)]
            elif link.after in wasted and node.run.end_utc and node.inside:
                # If it went on from where the attempt stopped, that much of the attempt was not lost.
                _absorb([p for p in pieces if p.kind == "retry"], _usual_busy(node) - node.seconds)
            pieces += own
            reached[place] = len(pieces)

        # Two logs have clocks of their own, so what ran in a step can seem to outlast it.
        tail = max(owner.end - ends[last], 0)
        if owner.run.status == "Succeeded":
            usual_tail, rival = owner.usual_tail(inside), int(np.argmax(usual_end))
            # Workers that share a queue deal it out differently each night, so the baseline limits the replay.
            longest = owner.baseline.seconds - usual_tail if owner.baseline else np.inf
            give_back(min(usual_end[rival], longest) - usual_end[last], rival)
            if tail < usual_tail - MOMENT_SEC:
                _absorb(pieces, usual_tail - tail)
            elif tail > usual_tail:
                pieces.append(Piece("wait_inside", owner, tail, usual_tail))
        elif owner.run.status == "Running" and tail:
            pieces.append(Piece("wait_inside", owner, tail, 0.0))
        return pieces


def _validation(node: Node, ready: float) -> Piece:
    """As far as it lay on the path: a batch's first package validates before the batch begins."""
    room = max(node.start - ready, 0)
    usual = typical(node.earlier[VALIDATION]) if node.validation else 0.0
    if node.validation > room:
        return Piece("validation", node, room, min(usual, room))
    return Piece("validation", node, node.validation, usual)


def _wasted(owner: Node, nodes: list[Node]) -> set[int]:
    """The places of attempts that were made again, and of work that was repeated after one."""
    last_place = {node.run.series: place for place, node in enumerate(nodes, start=1)}
    wasted: set[int] = set()
    for place, node in enumerate(nodes, start=1):
        is_before_restart = owner.run.level is Level.BATCH and node.run.first_seen < owner.run.first_seen
        is_made_again = is_before_restart or place < last_place[node.run.series]
        if (is_made_again and node.run.status in STOPPED) or (wasted and node.is_repeat):
            wasted.add(place)
    return wasted


def _absorb(pieces: list[Piece], slack: float) -> None:
    lost = sum(piece.extra for piece in pieces) if slack > 0 else 0
    if lost > 0:
        for piece in pieces:
            piece.share *= max(1 - slack / lost, 0)


def _usual_busy(node: Node) -> float:
    if node.baseline is None or node.is_repeat:
        return 0.0
    if node.iterations == 1:
        return node.baseline.seconds
    totals = node.earlier[TOTAL]
    return node.baseline.seconds * typical(node.earlier[BUSY] / np.where(totals > 0, totals, np.nan), 1.0)


def _usual_idle(loop: Node) -> float:
    return typical(loop.earlier[END] - loop.earlier[START] - loop.earlier[BUSY])


def _usual_seconds(node: Node) -> float:
    return sum(map(_usual_busy, node.body)) + _usual_idle(node) if node.body else _usual_busy(node)
