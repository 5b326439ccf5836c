"""What is remembered of the reading of each source: its row in aud_raw.Cursors."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

import sqlalchemy as sa

from etl_audit.sources.reading import Watermark
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import watermarks
from etl_audit.warehouse.unread import Unread


@dataclass
class ReadState:
    source: str
    kind: str
    # Those with which the held rows were read, and: the source's `address`, the version of the `masking`,
    # what holds the `items`, and whether the next load is to `read_again` all that the log has.
    settings: dict[str, Any]
    watermark: Watermark = field(default_factory=dict)
    unread: Unread = field(default_factory=Unread)
    # Its rows were stored under schema 0001, and extract/upgrade.py has yet to see them.
    is_outdated: bool = False

    @classmethod
    def of_all(cls, session: Session) -> dict[str, Self]:
        return {
            row.Source: cls(
                row.Source,
                row.Kind,
                json.loads(row.ReadSettings),
                json.loads(row.Place),
                Unread.from_text(row.UnreadTimes),
                is_outdated=row.UnreadTimes is None,
            )
            for row in session.rows(sa.select(watermarks))
        }

    def save(self, session: Session) -> None:
        session.replace(
            watermarks,
            self.source,
            Kind=self.kind,
            Place=json.dumps(self.watermark),
            ReadSettings=json.dumps(self.settings),
            UnreadTimes=None if self.is_outdated else self.unread.as_text(),
        )
