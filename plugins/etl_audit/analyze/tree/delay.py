"""Turns the pieces of a critical path into a few causes, largest first."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.health.coincidences import OPEN_CAUSES, Coincidences
from etl_audit.analyze.runs import STOPPED, Level, Run, in_trees
from etl_audit.analyze.stats.causes import MATTERS_SEC, MIN_EXTRA_SEC, Neighbour, Verdict, classify, is_slow
from etl_audit.analyze.tree.neighbours import Neighbours
from etl_audit.analyze.tree.nodes import ITERATIONS, Earlier, added, typical
from etl_audit.analyze.tree.path import Piece
from etl_audit.analyze.tree.stops import innermost
from etl_audit.warehouse.tables import star

MOST_NAMED = 8
_LEAST_SEC = 5.0
# Shares of the delay: below the first nothing is named; from the second on, anything is.
_SMALL_SHARE, _LARGE_SHARE = 0.02, 0.2
# A rest above this share of the delay is split by cause.
_REST_SHARE = 0.1
_BEYOND_NOISE = 1.25
# A batch that is over its baseline by less than this share had a normal night.
NOTABLE_SHARE = 0.1
_MANY = {
    "rows": "more rows",
    "throughput": "the usual rows, slower",
    "contention": "other work at the same time",
    "validation": "slower validation",
    "waiting": "longer gaps",
    "retry": "failed attempts",
    "new": "new work",
    "unknown": "no row counts are logged",
}


class Cause(NamedTuple):
    """``extra_sec`` is what it added to the batch. Many small runs together have no run, item or task."""

    package: str | None
    item: str | None
    task: str | None
    extra_sec: float
    cause: str
    neighbour: str | None
    summary: str
    rows: int | None = None
    baseline_rows: int | None = None
    component: str | None = None
    run: Run | None = None


def find_causes(
    earlier: Earlier, pieces: list[Piece], delay: float, notable: bool, others: Neighbours | None = None
) -> list[Cause]:
    """Where the whole ``delay`` is not notable, only what is slow by itself is named."""
    ranked = sorted(pieces, key=lambda piece: -piece.extra)
    named = [piece for piece in ranked if _stands_out(piece, delay, notable)][:MOST_NAMED]
    tables = Coincidences(earlier.session)
    found = [_cause(piece, others, _grown_component(earlier, piece), tables) for piece in named]
    rest = [piece for piece in ranked if piece not in named]
    spread = min(sum(piece.extra for piece in rest), delay - sum(piece.extra for piece in named))
    if notable and spread > max(delay * _REST_SHARE, _LEAST_SEC):
        groups = _grouped([piece for piece in rest if piece.extra > 0], spread, others)
        found += [group for group in groups if group.extra_sec >= delay * _SMALL_SHARE]
    return sorted(found, key=lambda cause: -cause.extra_sec)


def _grouped(pieces: list[Piece], total: float, others: Neighbours | None) -> Iterator[Cause]:
    """One for each kind of cause, scaled to add up to the total."""
    by_cause, scale = defaultdict(list), total / sum(piece.extra for piece in pieces)
    for piece in pieces:
        cause = _cause(piece, others)
        by_cause[cause.cause].append((cause, piece.extra * scale))
    for name, parts in by_cause.items():
        largest, extra = parts[0][0], round(sum(extra for _, extra in parts), 1)
        assert largest.run
        package = largest.package if all(part.package == largest.package for part, _ in parts) else None
        summary = f"{len(parts):,} smaller delays, the largest in {largest.run.name}: {_MANY[name]}"
        summary += f", {largest.neighbour}" if largest.neighbour else ""
        group = Cause(package, None, None, extra, name, largest.neighbour, summary)
        yield group if len(parts) > 1 else largest._replace(extra_sec=extra)


def _cause(
    piece: Piece, others: Neighbours | None, component: str | None = None, tables: Coincidences | None = None
) -> Cause:
    node, run, lost = piece.node, piece.node.run, piece.seconds - piece.usual
    if piece.kind == "retry":
        stopped = [each for inner in node.held() for each in inner.runs if each.status in STOPPED]
        run = innermost([run, *stopped], run.status) or run
    name: str = "waiting" if piece.kind.startswith("wait") else piece.kind
    text, rows, usual_rows, neighbour = _what_happened(piece, run.name), None, None, None
    if piece.kind == "work":
        neighbour = others.beside(node.runs[0], node.start, node.end, lost) if others else None
        name, why, *counts = _verdict(piece, neighbour)
        rows, usual_rows = (None if count is None else round(count) for count in counts)
        text += f"; {why}"
    if piece.share < 1 - _REST_SHARE and not piece.average:
        text += f"; {words.duration(lost - piece.extra)} of that was time to spare"
    if component:
        text += f"; the component that grew most is {component}"
    if tables and name in OPEN_CAUSES and (coincidence := tables.sentence(run, piece.usual)):
        text += f". {coincidence}"
    other, extra = neighbour.name if neighbour and name == "contention" else None, round(piece.extra, 1)
    return Cause(run.package, run.item, run.task, extra, name, other, text, rows, usual_rows, component, run)


def _verdict(piece: Piece, neighbour: Neighbour | None) -> Verdict:
    node, run = piece.node, piece.node.run
    assert node.baseline
    usual = node.baseline._replace(seconds=piece.usual)
    if run.status != "Succeeded":  # its rows so far cannot be held against those of a whole run
        verdict = classify(piece.seconds, None, None, usual, neighbour)
        state = "it is still running" if run.status == "Running" else f"it ended as {run.status.lower()}"
        return verdict._replace(text=f"{state}, and {verdict.text}" if neighbour else state)
    written, read = added(each.rows for each in node.runs), added(each.rows_read for each in node.runs)
    if piece.average:
        _, written, read = piece.average
    verdict = classify(piece.seconds, written, read, usual, neighbour, run.has_borrowed_rows)
    text = verdict.text
    if verdict.cause == "unknown" and run.is_task:
        text += " (only a data flow logs them, with the event OnInformation)"
    if node.hides_tasks:
        text += "; set package_files to tell its tasks from those that ran beside it"
    turns = round(typical(node.earlier[ITERATIONS], node.iterations)) if node.iterations > 1 else 1
    if node.iterations >= turns * _BEYOND_NOISE:
        text = f"it ran {node.iterations:,} times against the usual {turns:,}, and {text}"
    return verdict._replace(text=text)


def is_notable(delay: float, baseline_sec: float) -> bool:
    return delay >= max(2 * _LEAST_SEC, baseline_sec * NOTABLE_SHARE)


def rest_summary(rest_sec: float, status: str) -> str:
    if status != "Succeeded" and rest_sec < 0:
        return "work that has not run, and small differences"
    return "small differences" if rest_sec > -MIN_EXTRA_SEC else "work that was faster or did not run"


def _stands_out(piece: Piece, delay: float, notable: bool) -> bool:
    is_slow_itself = is_slow(piece.seconds, piece.usual)
    if is_slow_itself and piece.extra >= MATTERS_SEC:  # even if other work made up for it
        return True
    if min(piece.extra, delay) < max(_LEAST_SEC, delay * _SMALL_SHARE):
        return False
    is_large = piece.seconds >= piece.usual * _BEYOND_NOISE or piece.extra >= delay * _LARGE_SHARE
    return (notable and is_large) or is_slow_itself


def _what_happened(piece: Piece, name: str) -> str:
    took, status = words.duration(piece.seconds), piece.node.run.status
    against = f"{took} against the usual {words.duration(max(piece.usual, 0))}"
    match piece.kind:
        case "work" if len(piece.node.runs) > 1:
            return f"{name} took, in {len(piece.node.runs):,} runs, {against}"
        case "work":
            return f"{name} took {against}"
        case "new" if piece.node.is_repeat:
            return f"{name} ran once more than it usually does, which took {took}"
        case "new":
            return f"{name} took {took}, and is new: it seldom or never ran before"
        case "retry" if status in STOPPED:
            outcome = "failed" if status == "Failed" else f"was {status.lower()}"
            return f"{name} {outcome}; that attempt and the pause after it took {took}"
        case "retry":
            return f"{name} ran again after a failure, which took {took}"
        case "validation":
            return f"{name} validated for {against}"
        case "wait_before":
            return f"{name} waited to start for {against}, with nothing logged on its path"
        case "wait_inside":
            return f"nothing was logged inside {name} for {against}"


def _grown_component(earlier: Earlier, piece: Piece) -> str | None:
    """The component of a data flow whose time grew the most since earlier nights, where the log has such times."""
    session, times, tasks, task = earlier.session, star.component_times.c, Level.TASK, piece.node.run
    query = sa.select(*times["TaskRunKey", "ComponentName", "Phase", "Milliseconds"])
    now = (
        session.rows(query.where(times.TaskRunKey == task.key))
        if task.is_task and piece.kind == "work"
        else []
    )
    if not now:
        return None
    same = tasks.select("key").where(tasks.c.SeriesKey == task.series, in_trees(tasks, earlier.batches))
    before: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row in session.rows(query.where(times.TaskRunKey.in_(same))):
        before[row.ComponentName, row.Phase].append(row.Milliseconds)
    if not before:
        return None
    growth = {row: row.Milliseconds - median(before[row.ComponentName, row.Phase] or [0]) for row in now}
    most = max(growth.values())
    # A source's PrimeOutput also grows while it waits for a slow component further down.
    suspects = [row for row in now if row.Phase != "PrimeOutput" and growth[row] >= most / 2] or now
    return str(max(suspects, key=growth.__getitem__).ComponentName) if most > 0 else None
