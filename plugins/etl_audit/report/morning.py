"""What ``status`` says, in the form that the page reads."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.analyze.life_cycle.horizon import RETIRED_DAYS
from etl_audit.analyze.runs import Level, Run, by_key, last_reads
from etl_audit.analyze.stats.grid import day_of
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.routine import routine_of
from etl_audit.analyze.stats.trials import trial_series
from etl_audit.analyze.status import BatchStatus, SourceStatus, read_status
from etl_audit.analyze.status.batches import NOT_READ_SINCE
from etl_audit.analyze.tree.progress import outlook
from etl_audit.config import Config
from etl_audit.warehouse.session import Session

_ADOPTED = pa.schema(
    dict.fromkeys(("PhaseBatchKey", "RunKey", "SeriesKey", "ParentSeriesKey"), pa.int64())
    | dict.fromkeys(("Source", "Status"), pa.string())
    | {"FirstSeenUtc": pa.timestamp("us"), "DurationSec": pa.float64()}
)


def page_key(key: int) -> str:
    """JavaScript's numbers hold only 53 bits."""
    return f"{key:x}"


class Morning:
    def __init__(self, config: Config, session: Session, now: datetime) -> None:
        self._config, self._session = config, session
        self._status = read_status(config, session, now)

    def facts(self) -> dict[str, Any]:
        status = self._status
        return {
            "sources": [_source(source, status.batches) for source in status.sources],
            "morning": [_batch(batch) for batch in status.batches],
            "attention": [finding["id"] for finding in status.findings],
        }

    def watched_series(self) -> list[int]:
        """Those with a line in ``status``."""
        lines = {(each.source, each.phase, each.system) for each in self._status.batches}
        return [run.series for run in self._latest if (run.source, run.phase, run.system) in lines]

    def minor_work(self) -> dict[str, str]:
        """The series of batches that matter less than a nightly load, each with the reason."""
        found, trials = {}, trial_series(self._session, self._config)
        for run in self._latest:
            routine = routine_of(self._session, run, self._nights.history, self._config, trials)
            reasons = {
                "Housekeeping": routine.is_housekeeping,
                "Runs all day": routine.is_frequent,
                "No timetable": routine.is_unwatched,
            }
            if any(reasons.values()):
                found[page_key(run.series)] = next(reason for reason, holds in reasons.items() if holds)
        return found

    def adopted_runs(self) -> pa.Table:
        """What runs in a job's step before the step is logged, and so before the stored tree has it."""
        keys = (each.batch_key for each in self._status.batches if each.state == "running")
        running = by_key(self._session, Level.BATCH, keys).values()
        return pa.Table.from_pylist([row for batch in running for row in self._adopted(batch)], _ADOPTED)

    def _adopted(self, batch: Run) -> Iterator[dict[str, Any]]:
        read = last_reads(self._session).get(batch.source, batch.first_seen)
        runs = [run for run in outlook(self._session, self._nights, batch, read).adopted if not run.same_as]
        series = {run.key: run.series for run in runs if not run.is_task}
        for run in runs:
            yield {
                "PhaseBatchKey": batch.key,
                "RunKey": run.key,
                "SeriesKey": run.series,
                "ParentSeriesKey": series.get(run.parent_key or 0),
                "Source": run.source,
                "Status": run.status,
                "FirstSeenUtc": run.first_seen,
                "DurationSec": run.seconds,
            }

    @cached_property
    def _nights(self) -> Nights:
        newest = self._session.value(sa.select(sa.func.max(Level.BATCH.c.LoadDatekey)))
        return Nights(self._session, days=newest and (day_of(newest) - RETIRED_DAYS, day_of(newest)))

    @cached_property
    def _latest(self) -> list[Run]:
        return [latest for latest, _ in self._nights.each_series()]


def _source(source: SourceStatus, batches: list[BatchStatus]) -> dict[str, Any]:
    own = [batch for batch in batches if batch.source == source.source]
    return {
        "name": source.source,
        "isConfigured": source.is_configured,
        "outcome": "Failed" if source.fault else source.outcome,
        "error": source.fault or source.error,
        "isIncomplete": bool(source.passed_over),
        "isStale": source.is_stale,
        "isUnanalyzed": bool(source.unanalyzed_dates),
        "needsAttention": source.needs_attention,
        "lines": source.lines(),
        "lastLoad": _minute(source.last_load_utc),
        "newestRow": _minute(source.newest_row_utc),
        "isSilent": bool(own) and all(each.state == "not started" and each.needs_attention for each in own),
    }


def _batch(batch: BatchStatus) -> dict[str, Any]:
    return {
        "source": batch.source,
        "phase": batch.phase,
        "system": batch.system,
        "state": batch.state,
        "status": batch.status,
        "date": batch.date and batch.date.isoformat(),
        "summary": batch.summary,
        "needsAttention": batch.needs_attention,
        "isUnread": NOT_READ_SINCE in batch.summary,
        "sec": batch.duration_sec,
        "usual": batch.baseline_sec,
        "margin": batch.margin_sec,
        "usualStart": _clock(batch.usual_start),
        "expectedEnd": _clock(batch.expected_end),
        "deadline": _clock(batch.deadline),
    }


def _minute(moment: datetime | None) -> str | None:
    return moment.isoformat(" ", "minutes") if moment else None


def _clock(moment: datetime | None) -> str | None:
    return f"{moment:%H:%M}" if moment else None
