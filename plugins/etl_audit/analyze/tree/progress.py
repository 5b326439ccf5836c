"""When a running batch will end: what is left of its usual tree, at the usual pace, from now."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.runs import STOPPED, Level, Run, grouped, read_runs
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.tree.design import Design, read_design
from etl_audit.analyze.tree.members import members
from etl_audit.analyze.tree.nodes import (
    ITERATIONS,
    START,
    Earlier,
    Node,
    read_tree,
    to_moment,
    to_seconds,
    typical,
)
from etl_audit.analyze.tree.order import Order
from etl_audit.analyze.tree.replay import Turn, latest, most_at_once, replay
from etl_audit.analyze.tree.stops import innermost
from etl_audit.sources.registry import source_class
from etl_audit.warehouse.history import source_kinds
from etl_audit.warehouse.session import Session

_CLOCK_SKEW = timedelta(minutes=1)


class Outlook(NamedTuple):
    """``end`` is UTC, and ``work`` what runs now.

    ``adopted`` is what the stored tree still lacks: a step that is logged only at its end, and the runs in it.
    """

    end: datetime | None
    work: Run | None
    adopted: Sequence[Run] = ()


def outlook(session: Session, nights: Nights, batch: Run, as_of: datetime) -> Outlook:
    """A batch that has stopped is taken to be restarted at once. With too little history there is no end."""
    baseline = nights.baseline_sec(batch)
    clean = nights.clean_before(batch.series, nights.day_of(batch)) if baseline is not None else []
    usual = read_tree(session, clean[-1:], lambda *_: {}, Earlier(session, clean), {}) if clean else None
    planned = {node.run.series: node.run.source for node in usual.held()} if usual else {}
    sources = sorted({batch.source, *planned.values()})
    attempts = nights.attempts(batch)
    since = min(attempts[0].first_seen, batch.first_seen) - _CLOCK_SKEW
    runs = [
        run
        for level in (Level.PACKAGE, Level.TASK)
        for run in read_runs(session, level, level.c.Source.in_(sources), level.c.FirstSeenUtc >= since)
        # Until a step has ended, nothing says that the runs which it started are this batch's.
        if batch.key in (run.batch_key, run.top_key) or run.series in planned
    ]
    work = innermost([run for run in runs if run.status == "Running"], "Running")
    if usual is None or baseline is None:
        return Outlook(None, work)
    # The baseline knows of heavy weekdays and month ends.
    pace = baseline / max(usual.usual_span, 1)
    # A log that shows only ends leaves open whether the next step has begun. After a stop, none has.
    kinds = source_kinds(session) if batch.status == "Running" else {}
    silent = {name for name, kind in kinds.items() if not source_class(kind).links.logs_starts}
    replay = _Replay(read_design(session), _that_count(runs, batch), silent, to_seconds(as_of), pace)
    end = to_moment(replay.finish(usual, to_seconds(batch.first_seen)))
    if not (step := next((run for run in replay.unlogged if run.level is Level.PACKAGE), None)):
        return Outlook(end, work or next(iter(replay.unlogged), None))
    own = {attempt.key for attempt in attempts}
    inside = [
        run for run in runs if run.top_key not in own and run.first_seen >= step.first_seen - _CLOCK_SKEW
    ]
    if any(run.series == step.series for run in runs):  # it is being tried again, after a pause
        step = step._replace(first_seen=min((run.first_seen for run in inside), default=as_of))
    adopted = [step, *(run._replace(parent_key=run.parent_key or step.key) for run in inside)]
    return Outlook(end, work or step, [run._replace(top_key=batch.key) for run in adopted])


def _that_count(runs: Sequence[Run], batch: Run) -> list[Run]:
    """This attempt's, and the whole steps of earlier ones, unless it has begun again from the top."""
    since = batch.first_seen - _CLOCK_SKEW if batch.status == "Running" else datetime.max
    own = [run for run in runs if run.first_seen >= since and run.status not in STOPPED]
    before = (run for run in runs if run.first_seen < since)
    done = [run for run in before if run.status == "Succeeded" and not run.parent_key]
    return own if {run.series for run in own} & {run.series for run in done} else [*done, *own]


class _Replay:
    """Walks the tree of a usual night with tonight's runs in hand. Times are seconds since 1970."""

    def __init__(self, design: Design, runs: list[Run], silent: set[str], now: float, pace: float) -> None:
        self._design, self._silent, self._now, self._pace = design, silent, now, pace
        self._tonight = grouped(runs, "series")
        # Work that must be under way although its log shows only ends. Each is made from an earlier night's run.
        self.unlogged: list[Run] = []

    def finish(self, node: Node, ready: float) -> float:
        """When it ends, if it can begin at that time."""
        runs, usual = self._tonight[node.run.series], node.usual_span * self._pace
        if node.body:
            turns = typical(node.body[0].earlier[ITERATIONS], 1)
            done = sum(run.iterations or 1 for run in runs if run.end_utc) / turns
            if runs:
                return self._now + usual * (1 - done) if done < 1 else self._last_sign(node)
        elif runs and runs[-1].end_utc:
            return to_seconds(runs[-1].end_utc)
        is_logged = node.run.level is Level.PACKAGE and node.run.source not in self._silent
        start = to_seconds(runs[-1].first_seen) if runs else max(ready, self._now) if is_logged else ready
        parts = [part for part in members(node, self._design) if self._is_due(part)] if not node.body else []
        end = self._schedule(node, parts, start) if parts else start + usual
        if not runs and start < self._now and node.run.level is not Level.BATCH:
            begun = node.run._replace(status="Running", first_seen=to_moment(start), package_run_key=None)
            self.unlogged.append(begun._replace(end_utc=None, seconds=None))
        return max(end, self._now)

    def _schedule(self, owner: Node, parts: list[Node], start: float) -> float:
        """Each part waits for those that always come before it, and for a free worker."""
        order = Order(owner, parts)
        waits = [order.usual_wait(place) for place in range(1, len(parts) + 1)]
        has_begun = np.array([self._has_begun(part) for part in parts])
        # What always comes before work that has begun is over, or was left out tonight.
        is_over = np.array([before for before, _ in waits])[has_begun].any(axis=0)
        offsets = [typical(part.earlier[START] - owner.earlier[START]) for part in parts]
        turns = [
            Turn(n, np.flatnonzero(before).tolist(), 0.0 if has_begun[n] else idle, not has_begun[n])
            for n, (before, idle) in enumerate(waits)
        ]
        turns.sort(key=lambda turn: (turn.is_queued, offsets[turn.place]))

        def finish(number: int, ready: float) -> float:
            part = parts[number]
            if is_over[number] and not any(run.status == "Running" for run in self._tonight[part.run.series]):
                return max(self._last_sign(part), start)
            return self.finish(part, max(float(ready), start))

        workers = int(most_at_once(*np.array([(part.start, part.end) for part in parts]).T))
        return float(latest(replay(turns, start, finish, workers).values())) + owner.usual_tail(parts)

    def _has_begun(self, node: Node) -> bool:
        return any(self._tonight[each.run.series] for part in node.parts for each in (part, *part.held()))

    def _is_due(self, node: Node) -> bool:
        return bool(np.isnan(node.earlier[START]).mean() <= 0.5) or self._has_begun(node)

    def _last_sign(self, node: Node) -> float:
        runs = (run for part in node.parts for run in self._tonight[part.run.series])
        return max((to_seconds(run.end_utc) if run.end_utc else self._now for run in runs), default=0.0)
