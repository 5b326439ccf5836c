"""What would end a batch earlier with no tuning: a better queue, no idle wait, or a neighbour moved away."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.planning import lanes
from etl_audit.analyze.planning.model import Model, on_most_nights, queue_of
from etl_audit.analyze.planning.names import name_of
from etl_audit.analyze.planning.parts import Blend, Case, Lanes, Part, Queue, Wait
from etl_audit.analyze.runs import Level, Run, grouped, read_runs
from etl_audit.analyze.stats.grid import Flags, datekey_of, median, spread
from etl_audit.analyze.tree.nodes import to_seconds

_WORTH_SEC = 60
_MOST_WAITS = 5
# A neighbour lasts this long, and leaves so many nights free to compare with.
_NEIGHBOUR_SEC, _FREE_NIGHTS = 300, 5
# Work that has so many times its usual rows is slow for that reason.
_MORE_ROWS = 1.25


class Remedy(NamedTuple):
    """``run`` is what to change. A neighbour's saving is that of the nights on which it runs."""

    kind: Literal["longest_first", "one_more_worker", "idle_wait", "move_neighbour"]
    run: Run
    saving_sec: float
    summary: str


def remedies(model: Model) -> list[Remedy]:
    found = (*_for_queues(model), *_for_gaps(model), *_for_waits(model), *_for_neighbours(model))
    return sorted(
        (each for each in found if each.saving_sec >= _WORTH_SEC), key=lambda each: -each.saving_sec
    )


def _saving(model: Model, case: Case) -> float:
    return round(float(on_most_nights(model.saved(case))), 1)


def _for_queues(model: Model) -> Iterator[Remedy]:
    for part in model.root.walk():
        if not (queue := part if isinstance(part, Queue) else _queue_in(model, part)):
            continue
        name, workers = name_of(queue.run), words.counted(queue.workers, "worker")
        longest = sorted(queue.inside, key=lambda each: -each.usual)[:3]
        first = f", beginning with {', '.join(each.run.item or each.run.name for each in longest)}" * (
            queue is part
        )
        sooner, wider = (
            _saving(model, Case({part: part.as_it_was + queue.seconds(case) - queue.as_it_was}))
            for case in (Case(longest_first=queue), Case(one_more_worker=queue))
        )
        # Different packages can share workers and still wait for each other.
        is_mixed = len({each.run.package for each in queue.inside}) > 1 or queue.inside[0].run.is_task
        proviso = " That holds only if they do not depend on each other, which timing cannot tell." * is_mixed
        text = f"Start the longest of the {len(queue.inside):,} runs in the queue of {name} first{first}.{proviso}"
        yield Remedy("longest_first", queue.run, sooner, text)
        text = (
            f"Give the queue of {name} one more than its {workers}, if the server has room for that.{proviso}"
        )
        yield Remedy("one_more_worker", queue.run, wider, text)


def _queue_in(model: Model, part: Part) -> Queue | None:
    """Runs that have no item cannot be told apart, so each night's longest counts as one, and so on."""
    if not isinstance(part, Blend) or part.run.is_task or part.usual < _WORTH_SEC:
        return None
    level, subject = Level.PACKAGE, model.subject
    runs = read_runs(
        subject.session, level, subject.inside(level, model.places), level.c.SeriesKey == part.run.series
    )
    ended = sorted((run for run in runs if run.status == "Succeeded"), key=lambda run: -(run.seconds or 0))
    times = np.array([(to_seconds(run.first_seen), run.seconds or 0) for run in ended]).reshape(-1, 2)
    nights = (np.searchsorted(model.zero, times[:, 0] + 60) - 1).clip(0)
    starts, seconds = np.full((2, np.bincount(nights).max(initial=0), len(model.zero)), np.nan)
    for night in np.unique(nights):
        own = times[nights == night]
        starts[: len(own), night], seconds[: len(own), night] = own[:, 0] - model.zero[night], own[:, 1]
    if not lanes.is_queue(starts, starts + seconds, are_items=False):
        return None
    return queue_of([Part(part.run, *pair) for pair in zip(starts, starts + seconds, strict=True)], part.run)


def _for_waits(model: Model) -> Iterator[Remedy]:
    for part in model.root.walk():
        if isinstance(part, Wait):
            until = words.time_of_day(float(median(part.end + model.subject.start_of_day(model.places))))
            text = f"Get what {part.run.name} waits for sooner. It waits until about {until}"
            text += (
                ", so shortening the work before it gains nothing."
                if median(part.start) > _WORTH_SEC
                else "."
            )
            yield Remedy("idle_wait", part.run, _saving(model, Case({part: part.real * 0})), text)


def _for_gaps(model: Model) -> Iterator[Remedy]:
    waiting = [
        (place in owner.clock, float(median(owner.gaps[place])), part)
        for owner in model.root.walk()
        if isinstance(owner, Lanes)
        for place, part in enumerate(owner.inside)
        if place in owner.clock or owner.gaps[place].mean() >= _WORTH_SEC
    ]
    for by_clock, gap, part in sorted(waiting, key=lambda each: (not each[0], -each[1]))[:_MOST_WAITS]:
        if by_clock:
            text = (
                f"Start {part.run.name} as soon as the work before it has ended. It now starts by the clock."
            )
        else:
            text = f"Remove the wait of {words.duration(gap)} before {part.run.name}, in which nothing is logged."
        if by_clock or gap >= _WORTH_SEC:
            yield Remedy("idle_wait", part.run, _saving(model, Case(without_wait=part)), text)


def _for_neighbours(model: Model) -> Iterator[Remedy]:
    """Other batches that overlap it on some nights. The work beside them is replayed at its pace of the other nights."""
    subject, level = model.subject, Level.BATCH
    days, own = subject.nights.day[model.places], {part.run.phase for part in model.root.walk()}
    others = read_runs(
        subject.session,
        level,
        level.c.LoadDatekey.between(datekey_of(days[0] - 1), datekey_of(days[-1] + 1)),
        level.fields["seconds"] >= _NEIGHBOUR_SEC,
        level.fields["top_key"] == level.c.PhaseBatchKey,
        level.c.ETLPhase.not_in(sorted(own)) | (level.c.SourceSystem != subject.latest.system),
    )
    starts = np.array([part.start for part in model.work]) + model.zero
    # Only as far as the work usually lasts: what is slow for another reason runs into more.
    ends = starts + [np.minimum(part.real, part.usual) for part in model.work]
    others = [run for run in others if run.key not in subject.nights.top[model.places]]
    rows = None
    for runs in grouped(others, "series").values():
        is_beside = np.zeros(starts.shape, bool)
        for run in runs:
            begin = to_seconds(run.first_seen)
            end = begin + (run.seconds or 0)
            met = (model.zero < end) & (model.zero + model.root.real > begin)
            is_beside[:, met] |= (starts[:, met] < end) & (ends[:, met] > begin)
        shared = np.asarray(is_beside.any(axis=0))
        if shared.sum() < 2 or (~shared).sum() < _FREE_NIGHTS:
            continue
        rows = subject.amounts(model.places, [part.run for part in model.work])[1] if rows is None else rows
        is_beside &= ~(rows > median(rows[:, ~shared])[:, None] * _MORE_ROWS)
        if saved := _without_neighbour(model, is_beside, shared):
            text = (
                f"Move {runs[-1].title} out of the window. That is the gain on the nights when both run "
                f"({shared.sum()} of the last {len(shared)}), if it is why the work beside it is slower then."
            )
            yield Remedy("move_neighbour", runs[-1], saved, text)


def _without_neighbour(model: Model, is_beside: Flags, shared: Flags) -> float:
    """0 unless most of the shared nights gain far more than the same work varies on the others."""
    real = np.array([part.real for part in model.work])
    alone = median(real[:, ~shared])[:, None]
    is_changed = np.where(shared, is_beside, is_beside.any(axis=1, keepdims=True)) & (real > 0)
    saved = model.saved(Case(dict(zip(model.work, np.where(is_changed, alone, real), strict=True))))
    usual = median(saved[~shared])
    gains = saved[shared] - usual
    is_habit = (gains > 3 * spread(saved[~shared] - usual)).mean() > 0.6
    return round(float(median(gains)), 1) if is_habit else 0.0
