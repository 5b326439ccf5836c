"""Keeps the list of what a source's loads leave out, for the load itself, ``check`` and ``status``."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from etl_audit.clock import utc_now
from etl_audit.redact import redact
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import passed_over

Origin = Literal["log", "rows", "package files", "clock"]

_SHOWN = 10
_REASON_LENGTH = 2000


def set_passed_over(session: Session, source: str, origin: Origin, reasons: Iterable[str]) -> None:
    """Replace the source's list for one origin. Each reason names the thing, the cause and the remedy."""
    ours = (passed_over.c.Source == source, passed_over.c.Origin == origin)
    new = {redact(reason)[:_REASON_LENGTH] for reason in reasons}
    old = {reason for (reason,) in session.rows(sa.select(passed_over.c.Reason).where(*ours))}
    for reason in old - new:
        session.delete(passed_over, *ours, passed_over.c.Reason == reason)
    for reason in new - old:
        session.insert(passed_over, Source=source, Origin=origin, Reason=reason, FoundUtc=utc_now())


def last_passed_over(session: Session, source: str) -> datetime | None:
    """When the newest of them was found, in UTC."""
    found: datetime | None = session.value(
        sa.select(sa.func.max(passed_over.c.FoundUtc)).where(passed_over.c.Source == source)
    )
    return found


def read_passed_over(session: Session, source: str) -> list[str]:
    query = sa.select(passed_over.c.Reason).where(passed_over.c.Source == source)
    return sorted(reason for (reason,) in session.rows(query))


def in_short(reasons: list[str]) -> list[str]:
    """The lines to show a user."""
    lines = [f"Passed over: {reason}" for reason in reasons[:_SHOWN]]
    if len(reasons) > _SHOWN:
        lines.append(f"aud.PassedOver has {len(reasons) - _SHOWN:,} more.")
    return lines
