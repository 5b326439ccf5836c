"""Keeps ``aud.Delays`` and ``aud.CriticalPath`` up to date, explaining only the nights that have changed."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.findings.finding import SUMMARY_LENGTH, Finding
from etl_audit.analyze.stats.causes import MATTERS_SEC, is_slow
from etl_audit.analyze.stats.grid import Flags, Ints
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.turns import Role
from etl_audit.analyze.tree.delay import NOTABLE_SHARE, rest_summary
from etl_audit.analyze.tree.explain import Explainer, Explanation
from etl_audit.warehouse.session import arrow_schema, in_chunks
from etl_audit.warehouse.tables.delays import critical_path, delays

RECENT_DATES = 7
# Of the recent batches, again of each series' latest, and again of those with a finding.
MOST_BATCHES = 30
# Of the slow nights of any age. Each is explained once.
MOST_SLOW = 100


def store_delays(explainer: Explainer, changed_days: Collection[int], findings: Sequence[Finding]) -> None:
    """What ``why`` says of a bounded set of nights, each under its last attempt. Only changed ones are explained."""
    session, nights = explainer.session, explainer.nights
    wanted = nights.runs(_wanted(nights, findings))
    stored = dict(map(tuple, session.rows(sa.select(*delays.c["PhaseBatchKey", "InputDigest"]))))
    digests, current = {}, set()
    for batch in wanted:
        as_of = explainer.as_of.get(batch.source) if batch.status == "Running" else None
        digests[batch.key] = zlib.crc32(repr((batch.status, batch.title, as_of)).encode())
        # Any run of that night counts, since other work can be the cause.
        if stored.get(batch.key) == digests[batch.key] and nights.day_of(batch) not in changed_days:
            current.add(batch.key)
    for keys in in_chunks(stored.keys() - current):
        for table in (delays, critical_path):
            session.delete(table, table.c.PhaseBatchKey.in_(keys))
    rows: dict[sa.Table, list[dict[str, Any]]] = {delays: [], critical_path: []}
    for batch in (batch for batch in wanted if batch.key not in current):
        found = explainer.explain(batch)
        shared = {"PhaseBatchKey": batch.key, "Source": batch.source, "LoadDatekey": batch.datekey}
        shared |= {"ETLPhase": batch.phase, "SourceSystem": batch.system, "InputDigest": digests[batch.key]}
        rows[delays] += (shared | row for row in _causes(found))
        rows[critical_path] += (shared | row for row in _steps(found))
    for table, new in rows.items():
        session.write(table, pa.Table.from_pylist(new, arrow_schema(table.c)))


def _wanted(nights: Nights, findings: Sequence[Finding]) -> Ints:
    """Succeeded or not, they have a baseline. Where the recent ones are too many, the most delayed."""
    known = ~np.isnan(nights.baseline) & nights.ends_its_night
    known &= nights.is_top | ~np.isnat(nights.deadline)
    recent = np.flatnonzero(known & (nights.day > nights.day.max(initial=0) - RECENT_DATES))
    extra = np.nan_to_num(nights.seconds - nights.baseline, nan=np.inf)
    recent = recent[np.lexsort((nights.key[recent], -extra[recent]))]
    in_time = np.sort(recent)
    latest = recent[np.isin(recent, in_time[np.diff(nights.series[in_time], append=-1) != 0])]
    slow = [each.PhaseBatchKey for each in findings if each.PhaseBatchKey and each.Kind != "failure"]
    found = np.flatnonzero(known & np.isin(nights.key, [*slow, *nights.top[np.isin(nights.key, slow)]]))
    found = found[np.lexsort((nights.key[found], nights.start[found]))][::-1]
    few = [each[:MOST_BATCHES] for each in (recent, latest, found)]
    return np.unique(np.concatenate([*few, _slow_nights(nights, known)[:MOST_SLOW]]))


def _slow_nights(nights: Nights, known: Flags) -> Ints:
    """The most delayed first. A restart is as long as its night. Ten minutes count for a long night or a frequent job."""
    seconds = (nights.end - nights.start[nights.began]) / np.timedelta64(1, "s")
    extra = seconds - nights.baseline
    is_delayed = (extra >= MATTERS_SEC) & (extra >= nights.baseline * NOTABLE_SHARE)
    is_delayed |= is_slow(seconds, nights.baseline) & (nights.role != Role.ONE_OF_MANY)
    slow = np.flatnonzero(known & is_delayed)
    return np.asarray(slow[np.lexsort((nights.key[slow], -extra[slow]))])


def _causes(found: Explanation) -> Iterator[dict[str, Any]]:
    for number, cause in enumerate(found.causes, start=1):
        yield {
            "CauseNumber": number,
            "Cause": cause.cause,
            "PackageName": cause.package,
            "Item": cause.item,
            "TaskName": cause.task,
            "ComponentName": cause.component,
            "PackageRunKey": cause.run and cause.run.package_run_key,
            "TaskRunKey": cause.run.key if cause.run and cause.task else None,
            "ExtraSec": cause.extra_sec,
            "LateStartSec": 0,
            "ObservedRows": cause.rows,
            "BaselineRows": cause.baseline_rows,
            "Summary": f"{cause.summary}."[:SUMMARY_LENGTH],
        }
    yield {
        "CauseNumber": len(found.causes) + 1,
        "Cause": "rest",
        "ExtraSec": found.rest_sec or 0,
        "LateStartSec": found.late_start_sec,
        "Summary": f"The rest: {rest_summary(found.rest_sec or 0, found.batch.status)}.",
    }


def _steps(found: Explanation) -> Iterator[dict[str, Any]]:
    on_path = [(run, node) for node in found.path for run in node.runs if run.package_run_key]
    on_path.sort(key=lambda pair: (pair[0].first_seen, -pair[1].end))
    for number, (run, node) in enumerate(on_path, start=1):
        yield {
            "StepNumber": number,
            "RunLevel": run.level.value,
            "RunKey": run.key,
            "IsLeaf": found.path[node],
        }
