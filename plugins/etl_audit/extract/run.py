"""Reads one source under its own lock, and commits each chunk with its watermark."""

import logging
import threading
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.clock import GREATEST_OFFSET, to_local, utc_now
from etl_audit.db.explain import explained
from etl_audit.db.workspace import Workspace
from etl_audit.errors import ConfigError, TransientError
from etl_audit.extract import right_log
from etl_audit.extract.attempts import Attempt
from etl_audit.extract.erase import MASKING_VERSION
from etl_audit.extract.landing import Landing
from etl_audit.extract.state import ReadState
from etl_audit.extract.upgrade import upgraded
from etl_audit.sources.base import Source
from etl_audit.sources.feed_rows import show_held_during
from etl_audit.sources.reading import EARLIEST, LATEST, Chunk, Held, Reader
from etl_audit.warehouse.history import newest_utc
from etl_audit.warehouse.passed_over import set_passed_over
from etl_audit.warehouse.raw import Extent, last_chunk
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import Warehouse, source_lock
from etl_audit.warehouse.tables.loading import gaps
from etl_audit.warehouse.tables.star import package_runs
from etl_audit.warehouse.unread import BEGINNING, END

log = logging.getLogger(__name__)

# A backfill reads on this far, for the ends of the runs that began on its load dates.
_LONGEST_RUN = timedelta(days=7)

# The first and the last load date.
Period = tuple[date, date]


def extract(
    warehouse: Warehouse,
    source: Source,
    period: Period | None,
    attempt: Attempt,
    configured: Mapping[str, Source],
    stop: threading.Event,
) -> None:
    """Take what is new or, given a period, read its load dates again without moving the watermark."""
    locks = source_lock(source.name), *right_log.first_load_locks(warehouse, source, configured)
    with warehouse.session(*locks) as session, Workspace(threads=1) as workspace:
        attempt.begin(session)
        if (
            (state := ReadState.of_all(session).get(source.name))
            and state.is_outdated
            and state.kind == source.kind
        ):
            upgraded(session, workspace, source, state)
        reading = partial(_one_ahead, source, partial(warehouse.wait_for, session=session), stop)
        extraction = _Extraction(session, workspace, source, period)
        extraction.check_address(configured, reading)
        extraction.warn_of_changed_settings()
        with reading(partial(extraction.chunks, extraction.held())) as coming:
            for chunk in coming:
                # Of two new sources on one log, each must see what the other has stored.
                with warehouse.session("new sources") if extraction.rivals else nullcontext():
                    attempt.rows_added += extraction.commit(chunk)
                attempt.rows_read += sum(rows.num_rows for rows in chunk.rows.values())
                attempt.bytes_read += sum(rows.nbytes for rows in chunk.rows.values())
                attempt.done, attempt.span = chunk.done, extraction.last_row - extraction.first_row
        extraction.finish()
    pa.default_memory_pool().release_unused()  # derive needs the room


def try_address(session: Session, source: Source, configured: Mapping[str, Source]) -> None:
    """Raise what a load would about the source's address. Stores nothing."""
    reading = partial(_one_ahead, source, lambda _: session.commit(), threading.Event())
    with Workspace() as workspace:
        _Extraction(session, workspace, source, None).check_address(configured, reading)


@contextmanager
def _one_ahead(
    source: Source,
    wait_for: Callable[[Future[Any]], None],
    stop: threading.Event,
    read: Callable[[Reader], Iterator[Chunk]],
) -> Iterator[Iterator[Chunk]]:
    """The source sends the next chunk while this one is stored."""

    def chunks() -> Generator[Chunk]:
        with explained("Reading the log"), source.reader() as reader:
            yield from read(reader)

    def coming() -> Iterator[Chunk]:
        following = thread.submit(next, reading, None)
        while True:
            wait_for(following)
            if not (chunk := following.result()):
                return
            if stop.is_set():
                raise TransientError("The load was stopped. The next one carries on from here.")
            following = thread.submit(next, reading, None)
            yield chunk

    reading = chunks()
    with ThreadPoolExecutor(1) as thread:
        try:
            yield coming()
        finally:
            thread.submit(reading.close)


class _Extraction:
    def __init__(self, session: Session, workspace: Workspace, source: Source, period: Period | None) -> None:
        self.session, self.workspace, self.source, self.period = session, workspace, source, period
        self.settings = source.model_dump(
            mode="json", include={"error_text", "since", *source.read_settings}, exclude={"columns": {"item"}}
        )
        self.settings |= {"masking": MASKING_VERSION, "items": list(source.item_names)}
        self.states = ReadState.of_all(session)
        self.state = self.states.get(source.name) or ReadState(source.name, source.kind, dict(self.settings))
        if self.state.kind != source.kind:
            raise ConfigError(
                f"Its history is of kind {self.state.kind}. Give the {source.kind} log a new source name."
            )
        self.state.settings["error_text"] = source.error_text
        self.chunk_number = last_chunk(session, source.name)
        newest = newest_utc(session, source.name)
        self.newest = newest and to_local(source.stored_zones(session), newest)
        # Sources that may hold this log already. None stands for one that has left the configuration.
        self.rivals: dict[str, Source | None] = {}
        self.first_row, self.last_row = END, BEGINNING  # the row_times that this reading has seen

        if period:
            self.start, self.end = source.load_date_start(period[0]), source.load_date_end(period[1])
        else:
            self.start, self.end = source.load_date_start(source.since) if source.since else BEGINNING, END
            self._follow_since()
            if self.state.settings.get("items", []) != self.settings["items"]:
                self.state.settings["read_again"] = True
        self.changed = [
            name for name in source.read_settings if self.state.settings.get(name) != self.settings[name]
        ]
        self.landing = Landing(
            session, workspace, source, self._since(), bool(period or self.changed), self.chunk_number
        )

    def warn_of_changed_settings(self) -> None:
        if self.changed:
            log.warning(
                "Source %s: %s changed. Older rows need a backfill: etl-audit backfill --from DATE --to DATE",
                self.source.name,
                " and ".join(type(self.source).model_fields[name].alias or name for name in self.changed),
            )

    def _follow_since(self) -> None:
        before, now = self.state.settings["since"] or "", self.settings["since"] or ""
        if now < before:
            self.state.settings["read_again"] = True
        elif now > before and self.newest:
            held_until = self.source.load_date_end(self.source.load_date(self.newest))
            self.state.unread = self.state.unread.including(held_until, self.start)

    def _since(self) -> datetime | None:
        """The earliest row_time to store. Load dates that are held need no margin, and may be another server's."""
        with_margin = self.source.since_time
        if self.period or not with_margin:
            return None
        return self.source.on_row_clock(
            self.session, with_margin if self.state.unread.holds(with_margin) else self.start
        )

    def check_address(self, configured: Mapping[str, Source], reading: right_log.Reading) -> None:
        source, known = self.source, self.state.settings.get("address")
        seniors = right_log.senior_sources(self.session, source, configured)
        right_log.refuse_a_second_name(source, seniors)
        self.settings["address"] = source.address()
        if known == self.settings["address"] and self.chunk_number:
            return
        if self.newest:
            right_log.refuse_another_log(self.landing, reading, self.newest, takes_older=bool(self.period))
        others = right_log.alike_sources(source, configured)
        if self.chunk_number:
            # A source whose first load never finished also yields to any source whose first load did.
            ended = {
                name for name, state in self.states.items() if not known and state.settings.get("address")
            }
            ahead = ended | {senior.name for senior in seniors}
            others = [other for other in others if other.name in ahead]
        self.rivals = {other.name: other for other in others if right_log.could_be_one_log(source, other)}
        if not self.chunk_number:
            departed = (
                name
                for name, state in self.states.items()
                if name not in configured and state.kind == source.kind
            )
            self.rivals |= dict.fromkeys(departed)
        right_log.refuse_newest_rows(self.landing, reading, self.rivals)

    def held(self) -> Held:
        return Held(None if self.period else self._open_id(), self.newest)

    def chunks(self, held: Held, reader: Reader) -> Iterator[Chunk]:
        if self.period:
            yield from reader.rows_between(
                self.start - self.source.margin, self.end + max(self.source.margin, _LONGEST_RUN)
            )
        else:
            yield from reader.new_rows(self.state.watermark, held)
            if self.state.settings.get("read_again"):
                yield from reader.rows_between(self.source.since_time or EARLIEST, LATEST)

    def commit(self, chunk: Chunk) -> int:
        """Returns how many rows were new."""
        added: list[Extent] = []
        for feed, extent in self.landing.receive(chunk):
            right_log.refuse_held_rows(self.landing, feed, extent, self.rivals)
            self.first_row = min(self.first_row, extent.FirstTime)
            self.last_row = max(self.last_row, extent.LastTime)
            added.append(self.landing.store(feed, extent, self.chunk_number + 1))
        added = [extent for extent in added if extent.RowTotal]
        self.chunk_number += bool(added)
        if chunk.lost and not self.landing.has_copies:
            self._record_gap(chunk.lost, min((extent.FirstTime for extent in added), default=None))
        if chunk.passed_over is not None:
            set_passed_over(self.session, self.source.name, "log", chunk.passed_over)
        if not self.period:
            self.state.watermark = self.state.watermark if chunk.watermark is None else chunk.watermark
            self._mark_as_read()
            # Else the load after one that died would first read all that is held again, to test the address.
            if not self.rivals:
                self.state.settings["address"] = self.settings["address"]
        self.state.save(self.session)
        self.session.commit()
        return sum(extent.RowTotal for extent in added)

    def finish(self) -> None:
        # Saved only at the end, so that after an interrupted load the next one still sees what has changed.
        self._mark_as_read()
        if not self.period:
            self.state.settings = self.settings
        if self.landing.left_out or not self.period:
            set_passed_over(self.session, self.source.name, "rows", self.landing.left_out)
        # A backfill can come from an archive, which is no address for the loads.
        self.state.settings.setdefault("address", self.settings["address"])
        self.state.save(self.session)
        self.session.commit()

    def _mark_as_read(self) -> None:
        """Mark the period as read, but only from its first row on: the log may have been purged before that.

        ``GREATEST_OFFSET`` allows for a row_time that is not local.
        """
        if self.first_row != END:
            self.state.unread = self.state.unread.without(
                max(self.start, self.first_row - GREATEST_OFFSET), self.end
            )

    def _open_id(self) -> int | None:
        running = (package_runs.c.Source == self.source.name, package_runs.c.Status == "Running")
        began = self.session.value(sa.select(sa.func.min(package_runs.c.FirstSeenUtc)).where(*running))
        if began is None:
            return None
        since = to_local(self.source.row_zones, began)
        show_held_during(self.session, self.workspace, self.source.name, self.source.feeds[0], since, LATEST)
        lowest: int | None = self.workspace.value("SELECT min(row_id) FROM held")
        return lowest

    def _record_gap(self, reason: str, before: datetime | None) -> None:
        before = before and self.source.on_wall_clock(self.session, before)
        values = {"AfterTime": self.newest, "BeforeTime": before, "Reason": reason[:2000]}
        self.session.insert(gaps, Source=self.source.name, FoundUtc=utc_now(), **values)
        log.warning("Source %s: %s", self.source.name, reason)
