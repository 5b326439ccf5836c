"""Judges a step_log's runs, which log no outcome, by the step at which they end."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

RUNS_COMPARED = 10
# A step that this many of them reached is part of the job. A weekly extra step of a nightly job is not.
_OFTEN = 3


class SteppedRun(NamedTuple):
    job_name: str
    batch_id: int
    last_step: int
    stated_step: str | None  # what the setting last_step says for its job and date
    next_step: int | None  # at which the job's next run ended
    is_judged: bool  # a stored success
    step_names: list[str] | None  # in order, where its steps have names
    next_names: list[str] | None


def short_runs(in_order: Iterable[SteppedRun]) -> Iterator[int]:
    """The batch_id of each run that stops before the step at which its job's latest successes mostly ended.

    Only successes are compared, so a job does not become one by stopping short again and again. With none to
    compare, a run is short if the next goes further.
    """
    successes: dict[tuple[str, bool], deque[Any]] = {}
    for run in in_order:
        names = run.step_names
        endings = successes.setdefault((run.job_name, bool(names)), deque(maxlen=RUNS_COMPARED))
        if run.is_judged or (
            _has_last_name(run, names, endings) if names else _goes_far_enough(run, endings)
        ):
            endings.append(names[-1] if names else run.last_step)
        else:
            yield run.batch_id


def _has_last_name(run: SteppedRun, names: list[str], endings: deque[str]) -> bool:
    """Named steps can come and go, so their count says nothing."""
    if run.stated_step and not run.stated_step.isdecimal():
        return run.stated_step in names
    if not endings:
        following = run.next_names or names
        return following[-1] in names or names[-1] not in following
    (usual, _), *others = Counter(reversed(endings)).most_common()
    return usual in names and all(name in names for name, count in others if count >= _OFTEN)


def _goes_far_enough(run: SteppedRun, endings: deque[int]) -> bool:
    stated = int(run.stated_step) if (run.stated_step or "").isdecimal() and run.stated_step else 0
    if run.last_step <= stated:
        return run.last_step == stated
    if not endings:
        return run.last_step >= (run.next_step or 0)
    if run.last_step >= max(endings):
        return True
    counts = Counter(endings)
    usual = max(counts, key=lambda step: (counts[step], step))
    often_reached = sorted(endings)[-_OFTEN] if len(endings) >= _OFTEN else 0
    return run.last_step >= max(usual, often_reached)
