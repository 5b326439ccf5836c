"""``status``: how each source's loads went, and the morning view of each batch."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from etl_audit.analyze.life_cycle.listing import as_data
from etl_audit.analyze.life_cycle.stored import IS_UNRESOLVED, read_findings
from etl_audit.analyze.status.batches import batch_statuses
from etl_audit.analyze.status.night import BatchStatus
from etl_audit.analyze.status.sources import SourceStatus, source_statuses
from etl_audit.clock import utc_now
from etl_audit.config import Config
from etl_audit.warehouse.session import Session

__all__ = ["BatchStatus", "SourceStatus", "Status", "read_status"]


@dataclass(frozen=True)
class Status:
    as_of_utc: datetime
    sources: list[SourceStatus]
    batches: list[BatchStatus]
    findings: list[dict[str, Any]]  # the open ones that need a look, as of the last analysis
    needs_attention: bool


def read_status(config: Config, session: Session, now: datetime | None = None) -> Status:
    """``now`` is UTC, with no offset. A batch is judged as of its source's last successful read."""
    now = now or utc_now()
    sources, batches = source_statuses(config, session, now), batch_statuses(config, session, now)
    stored = read_findings(session, IS_UNRESOLVED)
    findings = [as_data(each) for each in stored if each.needs_attention and not each.is_muted(config.mute)]
    marks = [*(each.needs_attention for each in sources), *(each.needs_attention for each in batches)]
    return Status(now, sources, batches, findings, bool(findings) or any(marks))
