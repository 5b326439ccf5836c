"""Reads a table whose rows get rising numbers, in short statements, and notices when the numbers lie."""

import math
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any

from etl_audit.clock import FURTHEST_AHEAD, utc_now
from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.errors import AuditError, TransientError
from etl_audit.sources.pieces import Pace, Rows, in_pieces
from etl_audit.sources.reading import Chunk, Held, Watermark

IDS_PER_CHUNK = 250_000
# Rows with no end are read again by id at every load, up to this many of the newest.
MAX_OPEN_IDS = 5_000
_IDS_PER_STATEMENT = 1_000  # Oracle's limit for a list
# A search for rows below the watermark scans the table, so a long one gets it only this often.
_SEARCH_EVERY = timedelta(hours=6)
# A row can be written this long after its time, as when it is dated by the start of a long run.
_WRITTEN_LATE = timedelta(days=2)


@dataclass(frozen=True)
class NumberedReader:
    db: SourceDatabase
    log: Table
    id: str  # the quoted column
    time: str  # SQL for a row's local time
    # Fetches the feeds' rows for the ids in a condition such as "BETWEEN 1 AND 9" or "IN (3, 5)".
    read: Callable[[str], Rows]
    since: datetime | None = None
    ids_per_chunk: int = field(default_factory=lambda: IDS_PER_CHUNK)
    # A row can commit after one with a higher id, so each load reads this many ids again.
    overlap: int = 5_000
    # The ids, among fetched rows, of those that will still change in place.
    open_ids: Callable[[Rows], Iterable[int]] = lambda rows: ()
    # SQL for a value that never changes and that a row with the same id would not share. Default: the time.
    stamp: str | None = None
    # Spells a local time to compare with `time`. Default: a timestamp literal.
    time_literal: Callable[[datetime], str] | None = None
    # Whether an open row can start again under its id, so that a new stamp there shows no loss.
    restarts: bool = False
    # Whether the id is a column of the user's choice, which can be NULL.
    may_lack_ids: bool = False
    # For a small table whose ids leap: chunks and the overlap then count the ids that it has.
    is_sparse: bool = False
    most_ids_per_statement: float = math.inf

    def new_rows(self, watermark: Watermark, held: Held) -> Iterator[Chunk]:
        first, last = self._bounds()
        passed_over = self._without_ids() if self.may_lack_ids else None
        if first is None or last is None:
            yield from [Chunk({}, passed_over=passed_over)] if passed_over else []
            return
        start, mark, lost = self._resume(watermark, held.open_id, first, last)
        still_open = set(watermark.get("open", ()) if mark else ())
        below, search = self._below(watermark, held, first, start, last) if mark else ((), {})

        def chunk(rows: Rows, numbers: Container[int], done: float) -> Chunk:
            still_open.difference_update([number for number in still_open if number in numbers])
            still_open.update(map(int, self.open_ids(rows)))
            reached = {**mark, **search, "first": first, "open": sorted(still_open)[-MAX_OPEN_IDS:]}
            return Chunk(rows, reached, done, lost, passed_over)

        for low, high in below:
            for piece_low, piece_high, rows in self._pieces(low, high):
                yield chunk(rows, range(piece_low, piece_high + 1), 0)

        earlier = sorted(number for number in still_open if number < start)
        for numbers, rows in self._listed(earlier):
            yield chunk(rows, numbers, 0)

        next_mark = mark

        def read(low: int, high: int, range_end: int) -> Rows:
            """Each piece has a watermark, taken before its rows, so that a load which dies keeps what it has read."""
            nonlocal next_mark
            top = high if high == range_end else self._bounds(f"{self.id} BETWEEN {low} AND {high}")[1]
            next_mark = (
                self.mark_at(top, mark) if top is not None and top > mark.get("id", -math.inf) else mark
            )
            return self._read_range(low, high)

        for low, high in self._ranges(start, last, self._during(self.since, None)):
            for piece_low, piece_high, rows in in_pieces(
                self._pace, low, high, partial(read, range_end=high)
            ):
                mark = next_mark
                yield chunk(
                    rows, range(piece_low, piece_high + 1), (piece_high - start + 1) / (last - start + 1)
                )
                lost = None

    def mark_at(self, number: int, mark: Watermark) -> Watermark:
        """A watermark at this id. The known one is tested after it is taken, so that a truncation in between shows."""
        stamp = self._stamp(number)
        if mark and self._stamp(mark["id"]) not in (mark["stamp"], None):
            raise TransientError(f"{self.log.label} was replaced while it was being read. Load again.")
        return {"id": number, "stamp": stamp}

    def newest_rows(self) -> Iterator[Chunk]:
        if (last := self._bounds()[1]) is not None:
            for *_, rows in self._pieces(self._id_at_offset(last, 1 - self.ids_per_chunk), last):
                yield Chunk(rows)

    def rows_between(self, start: datetime, end: datetime) -> Iterator[Chunk]:
        first, last = self._bounds()
        if first is None or last is None:
            return
        for low, high in self._ranges(first, last, self._during(start, end)):
            for _, reached, rows in self._pieces(low, high):
                yield Chunk(rows, done=(reached - first + 1) / (last - first + 1))

    def _without_ids(self) -> list[str]:
        total = int(self.db.query("sources/without_id", log=self.log, id=self.id).to_pylist()[0]["row_total"])
        remedy = "Give them one, or take id out of columns."
        return [f"Rows of {self.log.label} with no {self.id}: {total:,}. {remedy}"] if total else []

    @cached_property
    def _pace(self) -> Pace:
        return Pace(self.db, most=self.most_ids_per_statement)

    @cached_property
    def _search_pace(self) -> Pace:
        return Pace(self.db)

    @cached_property
    def _ids(self) -> list[int]:
        found = self.db.query("sources/ids", log=self.log, id=self.id)["row_id"].to_pylist()
        return sorted(self._whole_number(number) or 0 for number in found)

    def _id_at_offset(self, number: int, count: int) -> int:
        """The id that lies so many further on, or back. Past the table's ends, each number counts."""
        if not (self.is_sparse and self._ids):
            return number + count
        place = bisect_left(self._ids, number) + count
        inside = min(max(place, 0), len(self._ids) - 1)
        found = self._ids[inside] + place - inside
        return max(found, number) if count >= 0 else min(found, number)

    def _read_range(self, low: int, high: int) -> Rows:
        return self.read(f"BETWEEN {low} AND {high}")

    def _pieces(self, low: int, high: int) -> Iterator[tuple[int, int, Rows]]:
        return in_pieces(self._pace, low, high, self._read_range)

    def _listed(self, numbers: list[int]) -> Iterator[tuple[set[int], Rows]]:
        def read(first: int, last: int) -> Rows:
            return self.read(f"IN ({', '.join(map(str, numbers[first : last + 1]))})")

        for at in range(0, len(numbers), _IDS_PER_STATEMENT):
            for first, last, rows in in_pieces(
                self._pace, at, min(at + _IDS_PER_STATEMENT, len(numbers)) - 1, read
            ):
                yield set(numbers[first : last + 1]), rows

    def _below(
        self, watermark: Watermark, held: Held, first: int, start: int, last: int
    ) -> tuple[Iterable[tuple[int, int]], Watermark]:
        """After a reseed that kept the old rows, new ones come below the watermark, and only their times show them.

        Returns the ranges to read there, and what the watermark keeps of the search.
        """
        now, has_risen = utc_now(), last > watermark["id"]
        is_reseeded, searched = (
            watermark.get("reseeded", False) and not has_risen,
            watermark.get("searched", ""),
        )
        if held.newest is None:
            return (), {}
        if last <= self._id_at_offset(first, self.ids_per_chunk - 1) or first < watermark.get(
            "first", first + 1
        ):
            is_due = True
        else:
            is_due = not has_risen and searched < str(now - _SEARCH_EVERY)
        if is_due and not is_reseeded:
            later = self._during(held.newest, now + 2 * FURTHEST_AHEAD)
            is_reseeded, searched = any(self._ranges(first, start - 1, later)), str(now)
        recent = self._during(held.newest - _WRITTEN_LATE, None)
        ranges = self._ranges(first, start - 1, recent) if is_reseeded else ()
        return ranges, {"reseeded": is_reseeded, "searched": searched}

    def _resume(
        self, watermark: Watermark, open_id: int | None, first: int, last: int
    ) -> tuple[int, Watermark, str | None]:
        """The id to start from, the watermark if the table still has its row, and why rows may be lost."""
        if "id" not in watermark:
            return first, {}, None
        mark, stamp = watermark["id"], self._stamp(watermark["id"])
        if stamp == watermark["stamp"]:
            start = min(self._id_at_offset(mark, -self.overlap), mark if open_id is None else open_id)
            return max(first, start), {"id": mark, "stamp": stamp}, None
        lost = None
        if first > mark + 1:
            lost = f"Ids {mark + 1} to {first - 1} of {self.log.label} were purged before a load could read them."
        elif last < mark or (stamp is not None and not (self.restarts and mark in watermark.get("open", ()))):
            lost = (
                f"{self.log.label} was truncated or restored. "
                "Any rows written between the load before and that moment are lost."
            )
        # Reading everything again is always right, because rows already held are dropped.
        return first, {}, lost

    def _ranges(self, low: int | None, last: int, during: str) -> Iterator[tuple[int, int]]:
        def search(first: int, final: int) -> Rows:
            return self._select_bounds(f"{self.id} BETWEEN {first} AND {final}{during}")

        while low is not None and low <= last:
            high = min(self._id_at_offset(low, self.ids_per_chunk - 1), last)
            _, high, rows = next(in_pieces(self._search_pace, low, high, search))
            found = self._as_bounds(rows)
            if found[0] is not None and found[1] is not None:
                yield found[0], found[1]
            # Ids can jump by billions, so an empty stretch is leapt over.
            low = high + 1 if found[0] is not None else self._bounds(f"{self.id} > {high}")[0]

    def _during(self, start: datetime | None, end: datetime | None) -> str:
        literal = self.time_literal or self.db.time_literal
        limits = ((">=", start), ("<", end))
        return "".join(f" AND {self.time} {sign} {literal(moment)}" for sign, moment in limits if moment)

    def _bounds(self, where: str = "1 = 1") -> tuple[int | None, int | None]:
        return self._as_bounds(self._select_bounds(where))

    def _select_bounds(self, where: str) -> Rows:
        return {"bounds": self.db.query("sources/id_bounds", log=self.log, id=self.id, where=where)}

    def _as_bounds(self, rows: Rows) -> tuple[int | None, int | None]:
        row = rows["bounds"].to_pylist()[0]
        return self._whole_number(row["first_id"]), self._whole_number(row["last_id"])

    def _whole_number(self, value: Any) -> int | None:
        try:
            return None if value is None else int(value)
        except (TypeError, ValueError):
            raise AuditError(
                f"Column {self.id} of {self.log.label} must hold rising whole numbers."
            ) from None

    def _stamp(self, number: int) -> str | None:
        rows = self.db.query(
            "sources/stamp", log=self.log, id=self.id, stamp=self.stamp or self.time, number=number
        )
        row = rows.to_pylist()[0]
        return str(row["stamp"]) if int(row["row_total"]) else None
