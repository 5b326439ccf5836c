"""What a source hands to the extract stage."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

import pyarrow as pa

# How far a reader has got in its log: anything that JSON can hold, and empty before the first load.
Watermark = dict[str, Any]

# A time outside these is a placeholder, such as 1900-01-01 or 9999-12-31.
EARLIEST, LATEST = datetime(1980, 1, 1), datetime(2100, 1, 1)


@dataclass(frozen=True)
class Feed:
    """The columns of one table that a source reads, and how to tell its new rows from those already held.

    A kind has one feed for each table of its log: Agent has its history and its running jobs. Besides ``columns``, each
    row has a ``row_id`` and a ``row_time``, which is the earliest time that the row can affect, on the clock of the
    source's ``row_zones``. The kind's shape SQL reads the held rows as a view called ``name``.
    """

    name: str
    # The other columns, with their DuckDB types.
    columns: Mapping[str, str]

    # Deduplication. An id alone is not enough, because a reseed or a restore uses it again.
    # SQL expressions that, together with row_id, are a row's unique key.
    identity: tuple[str, ...]
    # Columns that, together with row_time, are its natural key. With them a load knows a row that was copied back
    # under a new id, and notices that an address leads to another log.
    content: tuple[str, ...] = ()
    # The column with its end time. It is compared too, unless the held row has no end yet.
    end: str | None = None

    # A SQL file that computes the columns from the table `fetched`. Without one they are taken by name.
    tidy: str | None = None

    # For logs that UPDATE their rows. The conditions are SQL on the fetched row `new` and the stored row `held`.
    # When `new` replaces a `held` that differs from it. "true" is always, and None never.
    replaces: str | None = None
    # Whether an update can change row_time.
    moves: bool = False
    # When the two are versions of one row at all, for logs in which `identity` cannot settle that.
    same: str = "true"

    # The columns of free text, in which secrets are masked. Each has a SQL condition: when it holds an error or warning.
    messages: Mapping[str, str] = field(default_factory=dict)
    # Whether it has columns that an earlier release did not store. They are NULL in that release's rows.
    has_grown: bool = False

    @property
    def all_columns(self) -> dict[str, str]:
        return {"row_id": "BIGINT", "row_time": "TIMESTAMP", **self.columns}


@dataclass(frozen=True)
class Chunk:
    """Rows that are committed together with the watermark that follows them. Rows already held are dropped."""

    rows: Mapping[str, pa.Table]  # by feed
    watermark: Watermark | None = None  # None leaves it where it is
    done: float = 1.0  # the share of the work, for the progress bar
    lost: str | None = None  # why rows before these can no longer be read
    passed_over: Sequence[str] | None = (
        None  # all that the reader leaves out by now, and why. None: as before
    )
    # It has the first feed's rows of the chunk before, and of the other feeds only further rows.
    continues: bool = False


@dataclass(frozen=True)
class Held:
    """What the warehouse knows of a log before a load."""

    open_id: int | None = None  # the first feed's lowest row_id since the oldest running run began
    newest: datetime | None = None  # the latest time in it, on the wall clock


class Reader(Protocol):
    def new_rows(self, watermark: Watermark, held: Held) -> Iterator[Chunk]:
        """What may be new."""

    def newest_rows(self) -> Iterator[Chunk]:
        """A sample for ``init`` and ``check``: about one chunk's worth from the log's end."""

    def rows_between(self, start: datetime, end: datetime) -> Iterator[Chunk]:
        """The rows from one local time up to, and without, another."""
