"""The stretches of a source's wall clock that no load has read. What ran in them is unknown, not absent."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import sqlalchemy as sa

from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import watermarks

# Before and after every row.
BEGINNING, END = datetime(1900, 1, 1), datetime(9000, 1, 1)

# From one time up to, and without, another.
Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Unread:
    spans: tuple[Span, ...] = ((BEGINNING, END),)  # in order, and apart

    @classmethod
    def from_text(cls, text: str | None) -> Self:
        """With no text, nothing is known to be unread."""
        times = json.loads(text or "[]")
        return cls(
            tuple((datetime.fromisoformat(start), datetime.fromisoformat(end)) for start, end in times)
        )

    def as_text(self) -> str:
        return json.dumps(self.spans, default=datetime.isoformat)

    def without(self, start: datetime, end: datetime) -> Self:
        if start >= end:
            return self
        parts = (
            part for low, high in self.spans for part in ((low, min(high, start)), (max(low, end), high))
        )
        return type(self)(tuple((low, high) for low, high in parts if low < high))

    def including(self, start: datetime, end: datetime) -> Self:
        if start >= end:
            return self
        touching = [(start, end), *((low, high) for low, high in self.spans if low <= end and high >= start)]
        joined = (min(low for low, _ in touching), max(high for _, high in touching))
        return type(self)(tuple(sorted([*self.without(*joined).spans, joined])))

    def holds(self, moment: datetime) -> bool:
        return any(low <= moment < high for low, high in self.spans)

    def first_difference(self, other: Self) -> datetime:
        """The first time that is unread in only one of the two."""
        edges = sorted(edge for span in (*self.spans, *other.spans) for edge in span)
        return next((edge for edge in edges if self.holds(edge) != other.holds(edge)), END)

    @property
    def holes(self) -> list[Span]:
        """Those with something read on both sides."""
        return [(low, high) for low, high in self.spans if low > BEGINNING and high < END]


def unread_of(session: Session, source: str) -> Unread:
    return Unread.from_text(
        session.value(sa.select(watermarks.c.UnreadTimes).where(watermarks.c.Source == source))
    )
