"""Loads that succeeded with the wrong number of rows."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.findings.evidence import Evidence
from etl_audit.analyze.findings.finding import USUAL_AFTER_DAYS, Finding, Severity, finding
from etl_audit.analyze.findings.incidents import CROWD
from etl_audit.analyze.runs import Level, Run, by_key
from etl_audit.analyze.stats.baseline import MIN_DAYS
from etl_audit.analyze.stats.grid import DAY_SEC
from etl_audit.analyze.stats.volume import OddVolume, brief_runs, odd_volumes

_AS_A_CROWD = {
    "empty": "no rows",
    "fewer": "far fewer rows than usual",
    "more": "far more rows than usual",
    "brief": "almost no time taken",
    "rejected": "an unusual share of their rows rejected",
}


class _Load(NamedTuple):
    odd: OddVolume
    run: Run  # the first
    days: tuple[int, int]
    seconds: int  # from the first start to the last


def volume_findings(evidence: Evidence) -> list[Finding]:
    """One per table that began to go wrong, or one for a batch in which many did."""
    together = defaultdict(list)
    for load in _deepest([*_loads(evidence, Level.TASK), *_loads(evidence, Level.PACKAGE)]):
        top = evidence.nights.top_series(load.run) or load.run.series
        together[top, load.days[0], load.odd.way].append(load)
    found: list[Finding] = []
    for loads in together.values():
        found += (
            [_as_one(evidence, loads)] if len(loads) > CROWD else (_alone(evidence, each) for each in loads)
        )
    return found


def _loads(evidence: Evidence, level: Level) -> list[_Load]:
    session, history = evidence.session, evidence.history(level)
    is_expected = partial(evidence.is_expected, level)
    found = odd_volumes(history, is_expected, evidence.since)
    brief = brief_runs(history, is_expected, evidence.since) if level is Level.PACKAGE else ()
    odds = [odd for odd in (*found, *brief) if history.day[odd.runs[-1]] >= evidence.since]
    runs, loads = by_key(session, level, (history.key[odd.runs[0]] for odd in odds)), []
    for odd in odds:
        first, last = odd.runs[[0, -1]]
        days, seconds = history.day[[first, last]].tolist(), history.started[last] - history.started[first]
        loads.append(_Load(odd, runs[history.key[first]], tuple(days), seconds))
    return [load for load in loads if not load.run.has_borrowed_rows]


def _deepest(loads: list[_Load]) -> list[_Load]:
    """A package has the rows of its tasks, and a second log has them again."""
    kept: list[_Load] = []
    parents = {load.run.parent_key for load in loads if not load.run.is_task}
    tellers: dict[tuple[int | None, str], Run] = {}
    for load in sorted(loads, key=lambda load: (load.run.same_as is not None, not load.run.is_task)):
        run = load.run
        teller = tellers.setdefault((run.same_as or run.package_run_key, load.odd.way), run)
        if (teller.level, teller.source) == (run.level, run.source) and run.key not in parents:
            kept.append(load)
    return kept


def _alone(evidence: Evidence, load: _Load) -> Finding:
    odd, (first, last) = load.odd, map(words.on, load.days)
    usual = {
        "rejected": f"It usually loses {odd.usual:.0%}. They were rejected, or read and not written.",
        "brief": f"It usually takes {words.duration(odd.usual)}, so it may have done nothing.",
    }.get(odd.way, f"The usual is {odd.usual:,.0f}.")
    summary = f"{load.run.title} {_what(odd, odd.rows[0])} on {first}, and succeeded. {usual}"
    if len(odd.runs) > 1 and odd.way == "empty":
        summary += f" That went on for {len(odd.runs):,} runs{f', up to {last}' if last != first else ''}."
    elif len(odd.runs) > 1:
        summary += f" That went on for {len(odd.runs):,} runs. On {last} it {_what(odd, odd.rows[-1])}."
    return _finding(evidence, [load], load.run, summary)


def _what(odd: OddVolume, rows: float) -> str:
    if odd.way == "rejected":
        return f"lost {rows:.0%} of its rows"
    if odd.way == "brief":
        return f"took only {words.duration(rows)}"
    return (
        f"{'wrote' if odd.is_written else 'read'} {words.counted(round(rows), 'row') if rows else 'no rows'}"
    )


def _as_one(evidence: Evidence, loads: list[_Load]) -> Finding:
    loads = sorted(loads, key=lambda load: -abs(load.odd.usual - load.odd.rows[0]))
    first, last = loads[0], max(load.days[1] for load in loads)
    batch = by_key(evidence.session, Level.BATCH, [first.run.top_key]).get(first.run.top_key or 0, first.run)
    what = f"had {len(loads):,} loads with {_AS_A_CROWD[first.odd.way]} on {words.on(first.days[0])}"
    summary = f"{batch.title} {what}: {words.listed([load.run.name for load in loads])}."
    if last > first.days[0]:
        still = [load.run.name for load in loads if load.days[1] == last]
        summary += f" On {words.on(last)} that still held for {words.listed(still)}."
    return _finding(evidence, loads, batch, summary)


def _finding(evidence: Evidence, loads: list[_Load], run: Run, summary: str) -> Finding:
    longest = max(loads, key=lambda load: len(load.odd.runs))
    odd, (first, last) = longest.odd, longest.days
    routine, is_over = evidence.routine(run), all(load.odd.is_over for load in loads)
    severity: Severity = "critical" if odd.way == "empty" else "warning"
    matters = routine.minds_outage(len(odd.runs), longest.seconds) and not routine.is_housekeeping
    row = finding(
        "volume",
        severity if matters else "info",
        run,
        (first, last),
        summary,
        is_over=is_over,
        identity=(odd.way, longest.run.key if routine.is_frequent else first),
        cause=odd.way,
        stage=_stage(odd, longest.seconds // DAY_SEC if routine.is_frequent else last - first),
    )
    # More or fewer rows end as soon as the baseline has caught up with them.
    has_become_usual = is_over and odd.way in ("fewer", "more") and MIN_DAYS <= len(odd.runs) <= MIN_DAYS + 1
    return (
        row.ended("lapsed") if has_become_usual or (not is_over and last - first >= USUAL_AFTER_DAYS) else row
    )


def _stage(odd: OddVolume, days: int) -> int:
    """Each further empty night is data that is missing, for as long as that is news. The others go by their size."""
    if odd.way == "empty":
        return min(days, MIN_DAYS)
    if odd.way == "rejected":
        return int(odd.rows.max() * 2.5)
    return 0 if odd.way == "brief" else int(np.abs(np.log10((odd.rows + 1) / (odd.usual + 1))).max())
