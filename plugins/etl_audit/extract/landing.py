"""Stores the rows of a chunk that the warehouse does not hold yet."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.explain import explained
from etl_audit.db.workspace import Workspace
from etl_audit.errors import ConfigError
from etl_audit.sources.base import Source
from etl_audit.sources.feed_rows import show_fetched, show_held, stored_columns
from etl_audit.sources.reading import EARLIEST, LATEST, Chunk, Feed
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.raw import fetch_chunks, overlaps, write_parquet
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import chunks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extent:
    """A file of rows, described by the columns of the chunks table."""

    RowTotal: int
    FirstId: int
    LastId: int
    FirstTime: datetime
    LastTime: datetime


@dataclass
class Landing:
    session: Session
    workspace: Workspace
    source: Source
    since: datetime | None  # on the clock of row_time
    # Compare with held rows of any time, because changed settings may have moved them.
    thorough: bool

    def receive(self, chunk: Chunk) -> Iterator[tuple[Feed, Extent]]:
        """Write each feed's rows in turn, in their stored form, to the incoming file."""
        for feed in self.source.feeds:
            if (rows := chunk.rows.get(feed.name)) is not None and rows.num_rows:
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
        self.workspace.set(earliest=self.since or EARLIEST, latest=LATEST)
        removed = ", false AS removed" if feed.replaces else ""
        placed = (
            "row_id IS NOT NULL AND row_time >= getvariable('earliest') AND row_time < getvariable('latest')"
        )
        extent = self._write(f"SELECT *{removed} FROM incoming WHERE {placed}", self._incoming)
        if not self.since and not feed.tidy and extent.RowTotal < rows.num_rows:
            left_out = rows.num_rows - extent.RowTotal
            log.warning("Source %s: left out %d rows with no id or no real time.", self.source.name, left_out)
        return extent

    def store(self, feed: Feed, extent: Extent, number: int) -> Extent:
        """Add what is new in the incoming file as a chunk."""
        path = self._incoming
        if self._show_held(self.source.name, feed, extent):
            path = self.workspace.folder / "new.parquet"
            extent = self._write(
                self._comparison("changed_rows" if feed.replaces else "new_rows", feed), path
            )
        if extent.RowTotal:
            values = {"Source": self.source.name, "ChunkNumber": number, "Feed": feed.name, **vars(extent)}
            self.session.insert(chunks, **values, Content=path.read_bytes())
        return extent

    def is_held_by(self, other_source: str, feed: Feed, extent: Extent) -> bool:
        """Whether another source holds any of the incoming rows."""
        if not self._show_held(other_source, feed, extent):
            return False
        unheld = self.workspace.value(f"SELECT count(*) FROM ({self._comparison('new_rows', feed)})")
        return bool(unheld < extent.RowTotal)

    def erase_error_text(self) -> None:
        """Rewrite the chunks held without their error and warning text."""
        self.session.allow_merging()
        for feed in self.source.feeds:
            ours = (chunks.c.Source == self.source.name, chunks.c.Feed == feed.name)
            versions = ", removed" if feed.replaces else ""
            for (number,) in self.session.rows(sa.select(chunks.c.ChunkNumber).where(*ours)):
                this = chunks.c.ChunkNumber == number
                (path,) = fetch_chunks(self.session, self.workspace, self.source.name, feed.name, this)
                self.workspace.set(held_file=path)
                columns = stored_columns(feed, error_text=False) + versions
                self._write(f"SELECT {columns} FROM read_parquet(getvariable('held_file'))", self._incoming)
                self.session.execute(
                    chunks.update().where(*ours, this).values(Content=self._incoming.read_bytes())
                )
                self.session.commit()
                Path(path).unlink()

    @property
    def _incoming(self) -> Path:
        return self.workspace.folder / "incoming.parquet"

    def _write(self, query: str, path: Path) -> Extent:
        write_parquet(self.workspace, query, path)
        return Extent(*self.workspace.run("extract/extent", file=str(path)).fetchall()[0])

    def _show_held(self, source: str, feed: Feed, extent: Extent) -> bool:
        """Show the held rows that could be among the incoming ones, and say whether there are any."""
        near: list[Any] = [overlaps(chunks.c.FirstId, chunks.c.LastId, extent.FirstId, extent.LastId)]
        if not (feed.moves or (self.thorough and feed.replaces)):
            near.append(overlaps(chunks.c.FirstTime, chunks.c.LastTime, extent.FirstTime, extent.LastTime))
        files = fetch_chunks(self.session, self.workspace, source, feed.name, *near)
        self.workspace.set(incoming_file=str(self._incoming))
        # Open rows that are read again can lie years apart, so the range alone would take all history.
        same_id = "row_id IN (SELECT row_id FROM read_parquet(getvariable('incoming_file')))"
        show_held(
            self.workspace,
            "held",
            feed,
            files,
            f"row_id BETWEEN {extent.FirstId} AND {extent.LastId} AND {same_id}",
        )
        return bool(files)

    def _comparison(self, sql_file: str, feed: Feed) -> str:
        names = [f'"{name}"' for name in feed.all_columns]
        return read_sql(f"extract/{sql_file}").format(
            identity=", ".join(feed.identity),
            differs=" OR ".join(f"new.{name} IS DISTINCT FROM held.{name}" for name in names),
            replaces=feed.replaces,
            same=feed.same,
        )
