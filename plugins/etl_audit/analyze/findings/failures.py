"""Nights that failed, or succeeded only after something in them had failed. And failures outside any batch."""

from collections import defaultdict

from etl_audit.analyze import words
from etl_audit.analyze.findings.finding import Finding, finding
from etl_audit.analyze.runs import Level, Run, by_key, read_runs
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.tree.stops import Stops
from etl_audit.warehouse.session import Session

_ENDINGS = {"Failed": "failed", "Cancelled": "was cancelled", "Abandoned": "stopped without logging an end"}

Attempt = tuple[Run, Run | None]  # a batch or a run outside any, and what stopped it


def failure_findings(session: Session, nights: Nights) -> list[Finding]:
    """One per tree, date and package in which it went wrong, however many attempts and logs there were."""
    stopped = {run.key: run for run in read_runs(session, Level.PACKAGE, Level.PACKAGE.has_stopped)}
    in_batch: dict[int, list[Run]] = defaultdict(list)
    outside: dict[Run, list[Run]] = defaultdict(list)
    for run in stopped.values():
        (in_batch[run.top_key] if run.top_key else outside[_outermost(run, stopped)]).append(run)
    failed = {batch.key: batch for batch in read_runs(session, Level.BATCH, Level.BATCH.has_stopped)}
    # An inner batch is told by the one around it, unless nothing else shows that it stopped.
    told = {run.batch_key for run in stopped.values()}
    told |= {key for key, batch in failed.items() if batch.top_key != key and batch.top_key in failed}
    batches = {key: batch for key, batch in failed.items() if key not in told}
    batches |= by_key(session, Level.BATCH, in_batch)

    stops, attempts = Stops(session, list(stopped.values())), defaultdict(list)
    trees = [*((batch, in_batch[batch.key]) for batch in batches.values()), *outside.items()]
    for root, runs in sorted(trees, key=lambda tree: (tree[0].first_seen, tree[0].key)):
        culprit = stops.culprit(runs, root.status)
        attempts[root.series, root.day, *_identity(culprit)].append((root, culprit))
    return [_described(tries, nights, stops) for tries in attempts.values()]


def _outermost(run: Run, stopped: dict[int, Run]) -> Run:
    for _ in stopped:  # which ends a loop of parents
        if not (outer := stopped.get(run.same_as or 0) or stopped.get(run.parent_key or 0)):
            break
        run = outer
    return run


def _identity(culprit: Run | None) -> tuple[object, ...]:
    if culprit and culprit.item:
        return culprit.package_key, culprit.item.lower()
    return (culprit and culprit.package_key,)


def _described(tries: list[Attempt], nights: Nights, stops: Stops) -> Finding:
    (root, culprit), (last, last_culprit) = tries[0], tries[-1]
    what = f"it {_ENDINGS.get(root.status, 'had a failed run')}"
    if culprit:
        what = f"{culprit.name} {_ENDINGS[culprit.status]}"
    is_made_up = last.status == "Succeeded" or nights.succeeded_after(last)
    if len(tries) > 1:
        what += f" in {len(tries)} attempts"
    if root.level is Level.PACKAGE:
        outcome = "failed outside any batch"
    elif is_made_up and last_culprit and stops.stands(last_culprit):
        outcome = "ended as a success, with a failure that was never made good,"
    elif last.status == "Succeeded":
        outcome = "succeeded after a failure"
    elif is_made_up:
        outcome = "failed, and then succeeded when run again,"
    else:
        outcome = "is still running after a failure" if last.status == "Running" else "failed"
    error = words.short_error(culprit.error if culprit else None, words.SHORT_ERROR)
    usual = nights.baseline_sec(root) if root.level is Level.BATCH else None
    took = root.seconds if root.status == "Succeeded" else None
    title = root.title if root.level is Level.BATCH else f"{root.name} ({root.source})"
    return finding(
        "failure",
        root,
        (root.day, root.day),
        f"{title} {outcome} on {words.on(root.day)}: {what}" + (f' with "{error}".' if error else "."),
        identity=(root.day, *_identity(culprit)),
        culprit=culprit,
        seconds=(usual, root.seconds),
        batch_extra_sec=max(took - usual, 0) if took is not None and usual is not None else None,
    )
