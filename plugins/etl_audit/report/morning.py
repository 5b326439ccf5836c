"""What ``status`` says, in the form that the page reads."""

from datetime import datetime
from typing import Any

from etl_audit.analyze.status import BatchStatus, SourceStatus, read_status
from etl_audit.config import Config
from etl_audit.warehouse.session import Session


def read_morning(config: Config, session: Session, now: datetime) -> dict[str, Any]:
    status = read_status(config, session, now)
    return {
        "sources": [_source(source, status.batches) for source in status.sources],
        "morning": [_batch(batch) for batch in status.batches],
        "attention": [finding["id"] for finding in status.findings],
    }


def _source(source: SourceStatus, batches: list[BatchStatus]) -> dict[str, Any]:
    own = [batch for batch in batches if batch.source == source.source]
    return {
        "name": source.source,
        "isConfigured": source.is_configured,
        "outcome": "Failed" if source.fault else source.outcome,
        "error": source.fault or source.error,
        "isIncomplete": bool(source.passed_over),
        "isStale": source.is_stale,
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
        "margin": batch.margin_sec,
    }


def _minute(moment: datetime | None) -> str | None:
    return moment.isoformat(" ", "minutes") if moment else None
