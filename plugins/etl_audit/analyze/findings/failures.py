"""Nights that failed, or succeeded only after something in them had failed. And failures outside any batch."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import Finding, Severity, finding
from etl_audit.analyze.runs import Level, Run, by_key, grouped, read_runs
from etl_audit.analyze.stats.grid import Ints, datekey_of, day_of, streaks
from etl_audit.analyze.stats.patience import left_open
from etl_audit.analyze.stats.turns import Role
from etl_audit.analyze.tree.stops import Stops
from etl_audit.quoting import quoted_error

_ENDINGS = {"Failed": "failed", "Cancelled": "was cancelled", "Abandoned": "stopped without logging an end"}
# Failures that come and go are worth a warning from this many on a date, and this share of its runs.
_MANY, _MANY_SHARE = 5, 0.1
# So many successes part two spells of failures.
_STEADY_RUNS = 3
# A spell can go on across a weekend or holidays with no runs.
_SPELL_GAP_DAYS = 7


class _Attempt(NamedTuple):
    root: Run  # a batch, or a run outside any
    culprit: Run | None  # what stopped it
    stands: bool  # that work did not succeed later on its date
    package: Run | None  # the culprit, or its package

    @property
    def work(self) -> tuple[object, ...]:
        if self.culprit and self.culprit.item:
            return self.culprit.package_key, self.culprit.item.lower()
        return (self.culprit and self.culprit.package_key,)

    @property
    def error(self) -> str:
        return (self.culprit and self.culprit.error) or ""

    @property
    def sort_of_error(self) -> str:
        return words.sort_of_error(self.error)


def failure_findings(evidence: Evidence) -> Iterator[Finding]:
    """Those that are new, or may have gone on or ended. Resolved ones stay as they were stored."""
    recent = datekey_of(evidence.since - _SPELL_GAP_DAYS)
    stored = (each for each in evidence.stored if each.Kind == "failure")
    in_play = [each.Datekey for each in stored if not each.is_resolved or each.LastDatekey >= recent]
    first = min([datekey_of(evidence.since), *in_play])
    by_series = defaultdict(list)
    for attempt in _attempts(evidence, datekey_of(day_of(first) - _SPELL_GAP_DAYS)):
        by_series[attempt.root.series].append(attempt)
    for attempts in by_series.values():
        is_frequent = evidence.routine(attempts[0].root).is_frequent
        for row in _outages(evidence, attempts) if is_frequent else _failed_nights(evidence, attempts):
            # An earlier one may be only the end of its spell.
            if row.Datekey >= first or day_of(row.LastDatekey) >= evidence.since:
                yield row


def _attempts(evidence: Evidence, first_datekey: int) -> Iterator[_Attempt]:
    """One per tree, however many logs have it, in order of time."""
    session = evidence.session
    stopped, failed = (
        {
            run.key: run
            for run in read_runs(session, level, level.has_stopped, level.c.LoadDatekey >= first_datekey)
        }
        for level in (Level.PACKAGE, Level.BATCH)
    )
    for run in left_open(session, evidence.nights, evidence.calendars):
        stopped[run.key] = run._replace(status="Abandoned")
    in_batch = grouped((run for run in stopped.values() if run.top_key), "top_key")
    outside: dict[Run, list[Run]] = defaultdict(list)
    for run in (run for run in stopped.values() if not run.top_key):
        outside[_outermost(run, stopped)].append(run)
    # An inner batch is told by the one around it, unless nothing else shows that it stopped.
    told = {run.batch_key for run in stopped.values()}
    told |= {key for key, batch in failed.items() if batch.top_key != key and batch.top_key in failed}
    batches = {key: batch for key, batch in failed.items() if key not in told}
    batches |= by_key(session, Level.BATCH, in_batch)

    stops = Stops(session, evidence.nights, list(stopped.values()))
    trees = [*((batch, in_batch[batch.key]) for batch in batches.values()), *outside.items()]
    for root, runs in sorted(trees, key=lambda tree: (tree[0].first_seen, tree[0].key)):
        culprit = stops.culprit(runs, root.status)
        package = culprit and stopped.get(culprit.package_run_key or 0)
        yield _Attempt(root, culprit, bool(culprit and stops.stands(culprit)), package)


def _outermost(run: Run, stopped: dict[int, Run]) -> Run:
    for _ in stopped:  # which ends a loop of parents
        if not (outer := stopped.get(run.same_as or 0) or stopped.get(run.parent_key or 0)):
            break
        run = outer
    return run


def _failed_nights(evidence: Evidence, attempts: list[_Attempt]) -> Iterator[Finding]:
    """One per date, package and error."""
    alike: dict[tuple[object, ...], dict[str, list[_Attempt]]] = defaultdict(lambda: defaultdict(list))
    for attempt in attempts:
        alike[attempt.root.day, *attempt.work][attempt.sort_of_error].append(attempt)
    last_days = {attempt.work: attempt.root.day for attempt in attempts}
    for work, by_error in alike.items():
        for number, tries in enumerate(by_error.values()):
            what, severity = _night(evidence, tries)
            severity = "info" if evidence.routine(tries[0].root).is_unwatched else severity
            how_often = f" in {len(tries)} attempts" if len(tries) > 1 else ""
            row = _finding(evidence, tries, severity, what, how_often, (*work, number) if number else work)
            # Where it fails night after night, the latest finding stands for them all.
            is_overtaken = not row.is_resolved and tries[0].root.day < last_days[tries[0].work]
            yield row.ended("lapsed") if is_overtaken else row


def _night(evidence: Evidence, tries: list[_Attempt]) -> tuple[str, Severity]:
    nights, (root, *_), last = evidence.nights, tries[0], tries[-1]
    when = words.at(root.end) if root.end else words.on(root.day)
    if root.level is Level.PACKAGE:
        return f"{_ENDINGS[root.status]} on {when}, outside any batch.", "critical"
    place = nights.place(root)
    if place is not None and nights.role[place] == Role.RERUN:
        is_single_package = nights.outer_series(root.series) is not None
        what = f"had a failure in a rerun, on {when}. The night itself had succeeded."
        return what, "info" if is_single_package else "warning"
    if root.status == "Running":
        what = f"is still running on {words.on(root.day)}, after a failure."
        return what, "warning" if _has_had_no_retry(evidence, last) else "info"
    if root.status == "Succeeded" and last.stands:
        return f"ended as a success on {when}, with a failure that was never made good.", "critical"
    if root.status == "Succeeded":
        is_costly = evidence.routine(root).minds_delay(_extra_sec(evidence, root) or 0)
        return f"succeeded on {when}, after a failure.", "warning" if is_costly else "info"
    what = f"{_ENDINGS.get(root.status, 'had a failure')} on {when}."
    if last.root.status == "Succeeded" or nights.succeeded_after(last.root):
        what += " It succeeded when run again"
        what += ", but that failure was never made good." if last.stands else "."
    return what, "critical"


def _has_had_no_retry(evidence: Evidence, attempt: _Attempt) -> bool:
    package, read = attempt.package, evidence.read(attempt.root.source)
    if not (package and read and attempt.stands) or len(_later(evidence, package)):
        return False
    return (read - (package.end_utc or package.first_seen)).total_seconds() >= evidence.routine(
        attempt.root
    ).notice_sec


def _outages(evidence: Evidence, attempts: list[_Attempt]) -> Iterator[Finding]:
    """Failures close together with one error are an outage. Shorter spells with one error are one finding per date."""
    root = attempts[0].root
    history, routine = evidence.history(root.level), evidence.routine(root)
    own = history.runs_of(root.series)
    tried = own[np.isin(history.key[own], [each.root.key for each in attempts])]
    started = dict(zip(history.key[tried].tolist(), history.started[tried].tolist(), strict=True))
    has_failed = np.isin(history.key[own], [each.root.key for each in attempts if _is_down(each)])
    successes = history.started[own[history.succeeded[own] & ~has_failed]]
    # For each failure, how many successes came before it.
    after = np.searchsorted(successes, [started[each.root.key] for each in attempts])

    blips = defaultdict(list)
    for part in streaks(after, _STEADY_RUNS - 1):
        spell, read = [attempts[number] for number in part], evidence.read(root.source)
        down, since = [each for each in spell if _is_down(each)], len(successes) - after[part[-1]]
        # Where the next run succeeded, a night or a weekend before it was no outage.
        until = read if since == 0 and read else spell[-1].root.first_seen
        in_a_row = np.ptp(after[part]) == 0
        seconds = (until - down[0].root.first_seen).total_seconds() if down and in_a_row else 0
        if not down or not routine.minds_outage(len(down), seconds):
            for attempt in spell:
                blips[attempt.root.day, *attempt.work, attempt.sort_of_error].append(attempt)
            continue
        by_error = defaultdict(list)
        for attempt in down:
            by_error[*attempt.work, attempt.sort_of_error].append(attempt)
        for tries in by_error.values():
            how_often = words.counted(len(tries), "time") + (" in a row" if in_a_row and tries[1:] else "")
            what = f"failed {how_often}{_between(tries)}."
            row = _finding(evidence, tries, "critical", what, "", tries[0].root.key)
            # Once it has relapsed, one success is no recovery.
            yield row if in_a_row or since >= _STEADY_RUNS else row.ended(None)
    for (day, *_), tries in blips.items():
        is_many = len(tries) >= max(_MANY, _MANY_SHARE * np.count_nonzero(history.day[own] == day))
        what = f"had {words.counted(len(tries), 'failure')}{_between(tries)}."
        severity: Severity = "warning" if is_many and not routine.is_unwatched else "info"
        row = _finding(evidence, tries, severity, what, "", tries[0].root.key)
        # While they come and go, one success is no recovery.
        yield row.ended(None) if is_many and history.day[own[-1]] <= day else row


def _is_down(attempt: _Attempt) -> bool:
    """Not where a retry made it good within the run."""
    return attempt.root.status in _ENDINGS or attempt.stands


def _between(tries: list[_Attempt]) -> str:
    first, last = (words.at(each.root.start or each.root.first_seen) for each in (tries[0], tries[-1]))
    return f", from {first} to {last}" if len(tries) > 1 else f", on {first}"


def _finding(
    evidence: Evidence, tries: list[_Attempt], severity: Severity, what: str, how_often: str, identity: object
) -> Finding:
    root, culprit = tries[0].root, tries[0].culprit
    summary = f"{root.title} {what}"
    if culprit:
        error = words.short_error(culprit.error, words.SHORT_ERROR)
        name = culprit.name.removesuffix(f" in {root.phase}")
        name = "It" if name in (root.phase, root.name) else name
        if error or how_often or name != "It":
            summary += f" {name} {_ENDINGS[culprit.status]}{how_often}{quoted_error(error)}"
    usual = evidence.nights.baseline_sec(root) if root.level is Level.BATCH else None
    return finding(
        "failure",
        severity,
        root,
        (root.day, tries[-1].root.day),
        summary,
        is_over=_has_recovered(evidence, tries[-1]),
        identity=identity,
        culprit=culprit,
        seconds=(usual, root.seconds),
        batch_extra_sec=_extra_sec(evidence, root),
    )


def _extra_sec(evidence: Evidence, root: Run) -> float | None:
    usual = evidence.nights.baseline_sec(root) if root.status == "Succeeded" else None
    return None if usual is None or root.seconds is None else max(root.seconds - usual, 0)


def _has_recovered(evidence: Evidence, last: _Attempt) -> bool:
    """The batch has got to its end since, and the work that failed has succeeded, or is no longer in it."""
    history, later = evidence.history(last.root.level), _later(evidence, last.root)
    if history.clean[later[history.day[later] > last.root.day]].any():
        return True
    if not (last.root.status == "Succeeded" or history.succeeded[later].any()):
        return False
    if not (last.stands and last.package):
        return True
    return bool(evidence.history(Level.PACKAGE).succeeded[_later(evidence, last.package)].any())


def _later(evidence: Evidence, run: Run) -> Ints:
    history = evidence.history(run.level)
    own = history.runs_of(run.series)
    return own[np.flatnonzero(history.key[own] == run.key)[0] + 1 :]
