"""Finds executions' rows in execution_data_statistics, whose only index is its own rising id.

A search by execution scans the whole table. So the ids are surveyed once in each reading, from the newest back to
when the oldest execution wanted began, and each statement then seeks a range of them.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.sources.pieces import Pace, Rows, in_pieces

IDS_PER_BLOCK = 50_000
# Covers any offset from UTC, and a worker's wrong clock.
_MARGIN = timedelta(days=1)


@dataclass(frozen=True)
class _Block:
    first_id: int
    last_id: int
    first_execution: int
    last_execution: int
    latest: str  # the time of its newest row, as logged


class BufferIndex:
    def __init__(self, db: SourceDatabase, view: Table) -> None:
        self._db, self._view, self._pace = db, view, Pace(db)
        self._blocks: list[_Block] = []
        # Ids above the top were written later. The survey goes on from the next, until that is None.
        self._top = self._next = self._last_id("1 = 1")

    def condition(self, first_execution: int, last_execution: int, earliest: datetime) -> str:
        """For the rows of executions between two ids, of which none was created before that time."""
        if self._top is None:
            return "1 = 1"
        horizon = f"{max(earliest, datetime.min + _MARGIN) - _MARGIN:%Y-%m-%d}"
        while self._next is not None and not any("" < block.latest < horizon for block in self._blocks[-1:]):
            self._survey(self._next - IDS_PER_BLOCK + 1, self._next)
        key = self._view.data_stats_id
        shared = [
            block
            for block in self._blocks
            if block.first_execution <= last_execution and first_execution <= block.last_execution
        ]
        if not shared:
            return f"{key} > {self._top}"
        return f"({key} BETWEEN {shared[-1].first_id} AND {shared[0].last_id} OR {key} > {self._top})"

    def _survey(self, low: int, high: int) -> None:
        def read(first: int, last: int) -> Rows:
            ids = f"BETWEEN {first} AND {last}"
            return {"block": self._db.query("sources/ssisdb/select_buffer_block", log=self._view, ids=ids)}

        for first, last, rows in reversed(list(in_pieces(self._pace, low, high, read))):
            lowest, highest, latest = rows["block"].to_pylist()[0].values()
            if lowest is not None:
                self._blocks.append(_Block(first, last, int(lowest), int(highest), latest or ""))
        self._next = self._last_id(f"{self._view.data_stats_id} < {low}")

    def _last_id(self, where: str) -> int | None:
        found = self._db.query("sources/last_id", log=self._view, id=self._view.data_stats_id, where=where)
        return None if (number := found["last_id"][0].as_py()) is None else int(number)
