"""Stores the rows of a chunk that the warehouse does not hold yet."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from etl_audit.db.explain import explained
from etl_audit.db.workspace import Workspace
from etl_audit.errors import ConfigError
from etl_audit.extract.copies import find_copies, with_held_ids
from etl_audit.sources.base import Source
from etl_audit.sources.feed_rows import show_fetched, show_held, show_held_during
from etl_audit.sources.reading import EARLIEST, LATEST, Chunk, Feed
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.raw import Extent, fetch_chunks, overlaps, write_rows
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks

_INCOMING = "read_parquet(getvariable('incoming_file'))"


@dataclass
class Landing:
    session: Session
    workspace: Workspace
    source: Source
    since: datetime | None  # on the clock of row_time
    # Compare with held rows of any time, because changed settings may have moved them.
    thorough: bool
    # The last chunk of earlier loads. What this load has stored is in the source now, and so has no copy there.
    earlier_chunks: int = 0

    left_out: list[str] = field(default_factory=list)

    # Of the rows at hand.
    _bytes_per_row: float = 0
    has_copies: bool = False
    _continues: bool = False
    _first_piece: int = 0  # the number of the last chunk that continued no other

    def receive(self, chunk: Chunk) -> Iterator[tuple[Feed, Extent]]:
        """Write each feed's rows in turn, in their stored form, to the file in the variable ``incoming_file``."""
        self.has_copies, self._continues = False, chunk.continues
        for feed in self.source.feeds:
            if (rows := chunk.rows.get(feed.name)) is not None and rows.num_rows:
                self._bytes_per_row = rows.nbytes / rows.num_rows
                with explained("Reading the log"):
                    extent = self._receive(feed, rows)
                if extent.RowTotal:
                    yield feed, extent

    def _receive(self, feed: Feed, rows: pa.Table) -> Extent:
        if any(getattr(kind, "tz", None) for kind in rows.schema.types):
            if set(self.source.row_zones.values()) != {"UTC"}:
                raise ConfigError(
                    "The log's times carry an offset, so they are read as UTC. Set timezone: UTC. If they are local "
                    "times that a copy has marked as UTC, read them through a view that drops the offset."
                )
            self.workspace.db.execute("SET TimeZone = 'UTC'")
        show_fetched(self.workspace, "incoming", feed, rows, self.source.error_text)
        self.workspace.set(since=self.since or EARLIEST)
        removed = ", false AS removed" if feed.replaces else ""
        is_real = f"row_id IS NOT NULL AND row_time >= '{EARLIEST}' AND row_time < '{LATEST}'"
        extent = self._take(
            f"SELECT *{removed} FROM incoming WHERE {is_real} AND row_time >= getvariable('since')",
            "incoming",
        )
        if extent.RowTotal < rows.num_rows:
            unreal = f"SELECT count(*), min(row_id) FROM incoming WHERE ({is_real}) IS NOT TRUE"
            total, first_id = self.workspace.db.execute(unreal).fetchall()[0]
            if total:
                example = "" if first_id is None else f", such as id {first_id}"
                self.left_out.append(
                    f"Rows with no id or no real time: {total:,}{example}. Correct them in the log."
                )
        return extent

    def _take(self, query: str, name: str) -> Extent:
        """Make the query's rows the incoming ones."""
        self._incoming = self.workspace.folder / f"{name}.parquet"
        extent = write_rows(self.workspace, query, self._incoming)
        self.workspace.set(incoming_file=str(self._incoming))
        return extent

    def store(self, feed: Feed, extent: Extent, number: int) -> Extent:
        """Add what is new among the incoming rows as a chunk."""
        if not self._continues:
            self._first_piece = number
        if feed is self.source.feeds[0]:
            path, new = self._unheld(feed, extent)
            self.has_copies = bool(new.RowTotal) and self._find_copies(feed, new)
        # The other feeds' rows belong to those of the first, by id.
        if self.has_copies:
            extent = self._take(with_held_ids(_INCOMING), "renumbered")
        if self.has_copies or feed is not self.source.feeds[0]:
            path, new = self._unheld(feed, extent)
        if new.RowTotal:
            values = {"Source": self.source.name, "ChunkNumber": number, "Feed": feed.name, **vars(new)}
            size = round(new.RowTotal * self._bytes_per_row)
            self.session.insert(chunks, **values, Content=path.read_bytes(), ByteTotal=size)
        return new

    def _find_copies(self, feed: Feed, new: Extent) -> bool:
        earlier = chunks.c.ChunkNumber <= self.earlier_chunks
        return (
            bool(self.earlier_chunks)
            and show_held_during(
                self.session, self.workspace, self.source.name, feed, new.FirstTime, new.LastTime, earlier
            )
            and find_copies(self.workspace, self.source, _INCOMING, is_all_there_is=True)
        )

    def _unheld(self, feed: Feed, extent: Extent) -> tuple[Path, Extent]:
        """A file of the incoming rows that are new, or have changed."""
        if not self._show_held(feed, extent):
            return self._incoming, extent
        names = [f'"{name}"' for name in feed.all_columns]
        comparison = read_sql("extract/changed_rows" if feed.replaces else "extract/new_rows").format(
            identity=", ".join(feed.identity),
            differs=" OR ".join(f"new.{name} IS DISTINCT FROM held.{name}" for name in names),
            replaces=feed.replaces,
            same=feed.same,
        )
        path = self.workspace.folder / "new.parquet"
        return path, write_rows(self.workspace, comparison, path)

    def _show_held(self, feed: Feed, extent: Extent) -> bool:
        """Show the held rows that could be among the incoming ones, and say whether there are any."""
        near: list[Any] = [overlaps(chunks.c.FirstId, chunks.c.LastId, extent.FirstId, extent.LastId)]
        if not (feed.moves or (self.thorough and feed.replaces)):
            near.append(overlaps(chunks.c.FirstTime, chunks.c.LastTime, extent.FirstTime, extent.LastTime))
        is_piece = self._continues and feed is not self.source.feeds[0]
        if is_piece:
            near.append(chunks.c.ChunkNumber < self._first_piece)
        files = fetch_chunks(self.session, self.workspace, self.source.name, feed.name, *near)
        # Open rows that are read again can lie years apart, so the range alone would take all history.
        same_id = f"row_id BETWEEN {extent.FirstId} AND {extent.LastId} AND row_id IN (SELECT row_id FROM {_INCOMING})"
        same_times = self._same_times(feed) if is_piece and files else []
        show_held(self.workspace, "held", feed, files, " AND ".join([same_id, *same_times]))
        return bool(files)

    def _same_times(self, feed: Feed) -> list[str]:
        """Conditions on the other time columns, to narrow the scan where many chunks share a row_id and row_time."""
        conditions = []
        for name in feed.identity:
            if feed.columns.get(name) == "TIMESTAMP":
                span = f"SELECT min({name}), max({name}) FROM {_INCOMING} HAVING count({name}) = count(*)"
                for first, last in self.workspace.db.execute(span).fetchall():
                    conditions.append(f"{name} BETWEEN '{first}' AND '{last}'")
        return conditions
