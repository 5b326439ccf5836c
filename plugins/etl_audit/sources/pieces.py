"""Reads a range in pieces that fit in memory and in the source's timeout. Either shows only as the rows arrive."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import pyarrow as pa

from etl_audit.db import source_database
from etl_audit.errors import TooLargeError, TooSlowError

log = logging.getLogger(__name__)

Rows = Mapping[str, pa.Table]  # by feed

# Long texts compress badly and are copied several times as they are stored, so their pieces stay well below the limit.
_SHARE_OF_LIMIT = 1 / 6
_SHARE_OF_MAX_ROWS = 3 / 4
_TRIAL_SIZE = 1_000
_SHARE_OF_TIMEOUT = 1 / 2
_FASTEST_GROWTH = 8


class Pace:
    """How much one sort of statement may ask for, as learned from the times of those before."""

    def __init__(
        self,
        db: source_database.SourceDatabase,
        first: float = math.inf,
        most: float = math.inf,
        unit: int = 1,
    ) -> None:
        """``first`` and ``most`` are the initial and the highest limit. Sizes are cut to multiples of ``unit``."""
        self.db, self.unit, self._limit, self._most, self._divisor = db, unit, min(first, most), most, 2

    def allowed(self, wanted: int) -> int:
        return (
            wanted
            if wanted <= self._limit
            else min(wanted, max(int(self._limit) // self.unit, 1) * self.unit)
        )

    @contextmanager
    def timing(self, size: int) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        except TooSlowError:
            # Halved, then quartered, and so on: where asking for less does not help, that soon shows.
            self._limit, self._divisor = max(size // self._divisor, 1), self._divisor * 2
            if size > self.unit:
                log.info("%s was too slow. Asking for less at a time.", self.db.place)
            raise
        # Never less after a success, as a scan takes as long however little is asked for.
        room = self.db.timeout_sec * _SHARE_OF_TIMEOUT / max(time.monotonic() - began, 1e-6)
        self._limit = min(max(self._limit, size * min(room, _FASTEST_GROWTH)), self._most)
        self._divisor = 2


def in_pieces(
    pace: Pace, low: int, high: int, read: Callable[[int, int], Rows]
) -> Iterator[tuple[int, int, Rows]]:
    """Each piece's first and last number, both included, and its rows. Ordinary rows come as one piece."""
    size = high - low + 1
    while low <= high:
        size = pace.allowed(min(size, high - low + 1))
        end = low + size - 1
        try:
            # A single number cannot ask for less.
            with pace.timing(size), pace.db.any_size(size == 1):
                rows = read(low, end)
        except TooLargeError:
            size = min((size - 1) // 8 + 1, _TRIAL_SIZE)
            continue
        except TooSlowError:
            if size <= pace.unit:
                raise
            continue
        yield low, end, rows
        low = end + 1
        size = max(int(size * min(_room(pace.db, rows), 4)), 1)


def _room(db: source_database.SourceDatabase, rows: Rows) -> float:
    """How many times these rows would fit into one piece."""
    byte_total: int = sum(part.nbytes for part in rows.values())
    row_total: int = sum(part.num_rows for part in rows.values())
    return min(
        source_database.MAX_RESULT_BYTES * _SHARE_OF_LIMIT / (byte_total + 1),
        db.max_rows * _SHARE_OF_MAX_ROWS / (row_total + 1),
    )
