"""Keeps ``aud.Delays`` and ``aud.CriticalPath`` equal to what ``why`` says, for a bounded set of batches."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.finding import SUMMARY_LENGTH, Finding
from etl_audit.analyze.grid import days_of
from etl_audit.analyze.history import History, in_chunks, rows_with
from etl_audit.analyze.stored import derive_digests
from etl_audit.analyze.why.answer import rest_summary
from etl_audit.analyze.why.explain import Explainer, Explanation
from etl_audit.analyze.why.night import held_baselines
from etl_audit.warehouse.session import Session, arrow_schema
from etl_audit.warehouse.tables import star
from etl_audit.warehouse.tables.delays import critical_path, delays

RECENT_DATES = 7
# Of the recent batches, again of each series' latest, and again of those with a finding.
MOST_BATCHES = 30


def store_delays(session: Session, histories: dict[sa.Table, History], findings: Sequence[Finding]) -> None:
    """Explain again only the batches whose input has changed. After a nightly load, those of that night."""
    wanted = rows_with(session, star.batches.c.PhaseBatchKey, _wanted(histories[star.batches], findings))
    nights = {datekey: _digest(histories, datekey) for datekey in {batch.LoadDatekey for batch in wanted}}
    explainer = Explainer(session, held_baselines(histories))
    settings = derive_digests(session)
    digests = {}
    for batch in wanted:
        as_of = explainer.as_of.get(batch.Source) if batch.Status == "Running" else None
        parts = (batch.Status, batch.ETLPhase, batch.SourceSystem, as_of, settings, nights[batch.LoadDatekey])
        digests[batch.PhaseBatchKey] = zlib.crc32(repr(parts).encode())
    marks = session.rows(sa.select(*delays.c["PhaseBatchKey", "InputDigest"]))
    stored = {row.PhaseBatchKey: row.InputDigest for row in marks}
    for keys in in_chunks(key for key in stored if stored[key] != digests.get(key)):
        for table in (delays, critical_path):
            session.delete(table, table.c.PhaseBatchKey.in_(keys))
    changed = [batch for batch in wanted if stored.get(batch.PhaseBatchKey) != digests[batch.PhaseBatchKey]]
    rows: dict[sa.Table, list[dict[str, Any]]] = {delays: [], critical_path: []}
    for batch in changed:
        found = explainer.explain(batch)
        shared = {
            name: getattr(batch, name)
            for name in ("PhaseBatchKey", "Source", "ETLPhase", "SourceSystem", "LoadDatekey")
        }
        rows[delays] += (
            shared | row | {"InputDigest": digests[batch.PhaseBatchKey]} for row in _causes(found)
        )
        rows[critical_path] += (shared | row for row in _steps(found))
    for table, new in rows.items():
        session.write(table, pa.Table.from_pylist(new, arrow_schema(table.c)))


def _wanted(batches: History, findings: Sequence[Finding]) -> set[int]:
    """Succeeded or not, they have a baseline. Where the recent ones are too many, the most delayed."""
    known = ~np.isnan(batches.baseline_seconds)
    recent = np.flatnonzero(known & (batches.day > batches.day.max(initial=0) - RECENT_DATES))
    extra = np.nan_to_num(batches.seconds - batches.baseline_seconds, nan=np.inf)
    recent = recent[np.lexsort((batches.key[recent], -extra[recent]))]
    newest_first = recent[np.argsort(-batches.started[recent], kind="stable")]
    latest = recent[
        np.isin(recent, newest_first[np.unique(batches.series[newest_first], return_index=True)[1]])
    ]
    slow = [each.PhaseBatchKey for each in findings if each.PhaseBatchKey and each.Kind != "failure"]
    found = np.flatnonzero(known & np.isin(batches.key, slow))
    found = found[np.lexsort((batches.key[found], -batches.started[found]))]
    return set(batches.key[[*recent[:MOST_BATCHES], *latest[:MOST_BATCHES], *found[:MOST_BATCHES]]].tolist())


def _digest(histories: dict[sa.Table, History], datekey: int) -> list[int]:
    """Of all runs that night, since other work can be the cause. Baselines stand for the history."""
    return [
        int(np.nan_to_num(values[runs] * 1000, nan=-1).astype(np.int64).sum())
        for history in histories.values()
        for runs in [np.flatnonzero(history.day == days_of(datekey))]
        for values in (history.started, history.seconds, history.rows, history.baseline_seconds)
    ]


def _causes(found: Explanation) -> Iterator[dict[str, Any]]:
    for number, cause in enumerate(found.causes, start=1):
        yield {
            "CauseNumber": number,
            "Cause": cause.cause,
            "PackageName": cause.package,
            "TaskName": cause.task,
            "ComponentName": cause.component,
            "PackageRunKey": cause.package_run_key,
            "TaskRunKey": cause.task_run_key,
            "ExtraSec": cause.extra_sec,
            "LateStartSec": 0,
            "ObservedRows": cause.rows,
            "BaselineRows": cause.baseline_rows,
            "Summary": f"{cause.summary}."[:SUMMARY_LENGTH],
        }
    yield {
        "CauseNumber": len(found.causes) + 1,
        "Cause": "rest",
        "ExtraSec": found.rest_sec,
        "LateStartSec": found.late_start_sec,
        "Summary": f"The rest: {rest_summary(found.rest_sec or 0, found.batch.Status)}.",
    }


def _steps(found: Explanation) -> Iterator[dict[str, Any]]:
    for number, run in enumerate(sorted(found.path, key=lambda run: (run.start, -run.end)), start=1):
        level = "Task" if run.is_task else "Package"
        yield {"StepNumber": number, "RunLevel": level, "RunKey": run.key, "IsLeaf": found.path[run]}
