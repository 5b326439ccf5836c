"""Keeps the tables of ``analyze`` equal to what was computed, writing only the nights that differ."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.findings.finding import SUMMARY_LENGTH, Finding
from etl_audit.analyze.runs import Level
from etl_audit.analyze.stats.grid import Floats, Ints, datekey_of
from etl_audit.analyze.stats.history import History
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.turns import Role
from etl_audit.analyze.tree.delay import rest_summary
from etl_audit.analyze.tree.explain import Explainer, Explanation
from etl_audit.warehouse.session import Session, arrow_schema, in_chunks
from etl_audit.warehouse.tables import answers
from etl_audit.warehouse.tables.delays import critical_path, delays
from etl_audit.warehouse.tables.loading import derivations

RECENT_DATES = 7
# Of the recent batches, again of each series' latest, and again of those with a finding.
MOST_BATCHES = 30
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_DATES_AT_ONCE = 50

# By level and load date, a figure that changes with any run, baseline or setting.
Digests = dict[tuple[str, int], int]


def store_baselines(session: Session, histories: Mapping[Level, History]) -> tuple[Digests, set[int]]:
    """Returns the digests, and the load dates that were written again. After a nightly load, that is one."""
    table = answers.baselines
    settings = sorted(map(tuple, session.rows(sa.select(*derivations.c["Source", "Digest"]))))
    digest = sa.cast(sa.func.sum(table.c.RowDigest), sa.BigInteger).label("digest")
    dated = table.c["RunLevel", "LoadDatekey"]
    old = {
        (level, date): total
        for level, date, total in session.rows(sa.select(*dated, digest).group_by(*dated))
    }
    new: Digests = {}
    all_changed: set[int] = set()
    for level, history in histories.items():
        first = history.day.min(initial=np.iinfo(np.int32).max)
        offset = history.day - first
        is_stored = history.is_run & ~np.isnan(history.baseline_seconds)
        if level is Level.BATCH:  # a restart does only the rest of the work
            is_stored &= history.role != Role.RESTART
        digests = np.where(is_stored, _digests(history, offset, zlib.crc32(repr(settings).encode())), 0)
        sums = np.bincount(offset, digests).astype(np.int64).tolist()
        datekeys = np.array([datekey_of(first + day) for day in range(len(sums))], dtype=np.int64)
        new |= {(level.value, date): total for date, total in zip(datekeys.tolist(), sums, strict=True)}
        own = (key for key in old.keys() | new.keys() if key[0] == level.value)
        changed = sorted(key[1] for key in own if old.get(key, 0) != new.get(key, 0))
        all_changed.update(changed)
        for start in range(0, len(changed), _DATES_AT_ONCE):
            dates = changed[start : start + _DATES_AT_ONCE]
            if any((level.value, date) in old for date in dates):
                session.delete(table, table.c.RunLevel == level.value, table.c.LoadDatekey.in_(dates))
            runs = np.flatnonzero(np.isin(datekeys, dates)[offset] & is_stored)
            if session.connection.dialect.name == "postgresql":  # its index on RunKey fills faster in order
                runs = runs[np.argsort(history.key[runs])]
            columns = {
                "RunLevel": pa.repeat(level.value, len(runs)),
                "RunKey": history.key[runs],
                "SeriesKey": history.series[runs],
                "LoadDatekey": datekeys[offset[runs]],
                "BaselineSec": history.baseline_seconds[runs],
                "BaselineRows": pa.array(history.baseline_rows[runs], from_pandas=True),
                "BaselineRowsRead": pa.array(history.baseline_rows_read[runs], from_pandas=True),
                "RowDigest": digests[runs],
            }
            session.write(table, pa.table(columns))
    return new, all_changed


def _digests(history: History, day: Ints, settings: int) -> Ints:
    """Of each run's row, and of all runs that day, with or without a baseline."""
    runs = _hashes(
        history.key, history.started, history.seconds, history.rows, history.clean.astype(np.int64)
    )
    night = np.bincount(day, runs).astype(np.int64) + settings
    baselines = (history.baseline_seconds, history.baseline_rows, history.baseline_rows_read)
    return _hashes(history.key, history.series, night[day], *baselines)


def _hashes(key: Ints, *parts: Ints | Floats) -> Ints:
    """Positive, and small enough for a day's sum to be exact."""
    mixed = key.astype(np.uint64)
    for part in parts:
        mixed = (mixed ^ (mixed >> np.uint64(32)) ^ np.nan_to_num(part, nan=-1).view(np.uint64)) * _MIXER
    return (((mixed ^ (mixed >> np.uint64(32))) * _MIXER) >> np.uint64(33)).astype(np.int64) + 1


def store_delays(explainer: Explainer, nights_digests: Digests, findings: Sequence[Finding]) -> None:
    """What ``why`` says of a bounded set of nights, each under its last attempt. Only changed ones are explained."""
    session, nights = explainer.session, explainer.nights
    wanted = nights.runs(_wanted(nights, findings))
    digests = {}
    for batch in wanted:
        as_of = explainer.as_of.get(batch.source) if batch.status == "Running" else None
        # Of all runs that night, since other work can be the cause.
        night = [nights_digests.get((level.value, datekey_of(nights.day_of(batch)))) for level in Level]
        digests[batch.key] = zlib.crc32(repr((batch.status, batch.title, as_of, night)).encode())
    stored = dict(map(tuple, session.rows(sa.select(*delays.c["PhaseBatchKey", "InputDigest"]))))
    for keys in in_chunks(key for key in stored if stored[key] != digests.get(key)):
        for table in (delays, critical_path):
            session.delete(table, table.c.PhaseBatchKey.in_(keys))
    rows: dict[sa.Table, list[dict[str, Any]]] = {delays: [], critical_path: []}
    for batch in (batch for batch in wanted if stored.get(batch.key) != digests[batch.key]):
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
    return np.unique(np.concatenate([each[:MOST_BATCHES] for each in (recent, latest, found)]))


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
    on_path = ((run, node) for node in found.path for run in node.runs if run.package_run_key)
    for number, (run, node) in enumerate(
        sorted(on_path, key=lambda pair: (pair[0].first_seen, -pair[1].end)), start=1
    ):
        yield {
            "StepNumber": number,
            "RunLevel": run.level.value,
            "RunKey": run.key,
            "IsLeaf": found.path[node],
        }
