"""What every kind of source has, and what it must provide. docs/adding-a-source.md walks through it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, ClassVar, Self

import pydantic

from etl_audit.clock import Clock, load_date, to_local, to_utc
from etl_audit.db.address import Address
from etl_audit.db.source_database import SourceDatabase, open_source
from etl_audit.db.sql_server import reads_take_locks, too_old
from etl_audit.db.workspace import Workspace
from etl_audit.settings import (
    Batch,
    ClockTime,
    ConfigPaths,
    Duration,
    Holidays,
    Renames,
    Text,
    Zones,
    new_name,
    plain_name,
)
from etl_audit.sources.reading import EARLIEST, LATEST, Feed, Reader
from etl_audit.sources.verdicts import Logged, Verdict
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.unread import Unread

UTC_ZONES = {date.min: "UTC"}


@dataclass(frozen=True)
class Window:
    """The raw rows being derived. Facts first seen before ``rebuild_from`` (UTC) stay as they are stored."""

    # Waits until the windows before this one are stored, and returns the session in which to read them.
    wait_for_stored: Callable[[], Session]
    rebuild_from: datetime
    first: datetime  # every time in the rows lies between these two
    last: datetime
    present: datetime  # UTC. Times over FURTHEST_AHEAD later than this are from a wrong clock
    unread: Unread
    verdicts: frozenset[Verdict]


@dataclass(frozen=True)
class Proposal:
    """A log that ``init`` found: a name for the source, and the settings that are particular to it."""

    name: str
    settings: dict[str, Any]
    doubts: tuple[str, ...] = ()  # sentences on what the user should look at
    lacks: str | None = None  # makes it a near miss, which is named and not written


@dataclass(frozen=True)
class Remark:
    """Something that ``check`` reports. A problem makes the command fail."""

    text: str
    is_problem: bool = False
    misleads: bool = False  # loads work, and give answers that the user may take for more than they are


@dataclass(frozen=True)
class Links:
    """How the runs of a kind of log can relate to other runs, for the run tree."""

    # Of two records of the same work, the more detailed gives its structure: 0 for times alone, up to 3.
    detail: int = 0
    # Its runs are steps that start the work of other logs.
    is_scheduler: bool = False
    # Its runs are SSIS packages, which a step's `calls` can name.
    logs_packages: bool = False
    # A child package can be logged with no word of its parent.
    omits_parents: bool = False
    # A run is in the log from its start, and not only once it has ended.
    logs_starts: bool = True


class Source(Address, ABC):
    feeds: ClassVar[tuple[Feed, ...]]
    # SQL files that fill the tables of derive/shape.sql from the feeds.
    shape_sql: ClassVar[tuple[str, ...]]
    # Whether the log itself says which runs form a batch.
    has_own_batches: ClassVar[bool] = False
    links: ClassVar[Links] = Links()
    # What a raw row costs to derive, against an SSIS event. Heavier rows get smaller windows.
    row_weight: ClassVar[int] = 1
    # Settings whose change leaves the rows already held out of date.
    read_settings: ClassVar[tuple[str, ...]] = ()
    # A SQL file that selects the rows to add to the first feed's `chunk_files`, where schema 0001 stored them.
    upgrade_sql: ClassVar[str | None] = None
    # Settings that pick some of a log's runs, so that two sources may share that log.
    filter_settings: ClassVar[tuple[str, ...]] = ()
    # Whether a statement can read many more rows than it returns, so that no cap on those bounds its locks.
    may_lock_much: ClassVar[bool] = False

    kind: str
    timezone: Zones
    since: date | None = pydantic.Field(default=None, lt=LATEST.date())
    error_text: bool = True
    day_starts: ClockTime = time(18)
    abandon_after: Duration = timedelta(hours=24)
    timeout: int = pydantic.Field(default=120, ge=1)
    package_files: ConfigPaths = ()
    renamed: Renames = pydantic.Field(default_factory=dict)
    batches: tuple[Batch, ...] = ()
    renamed_from: Text | None = None
    holidays: Holidays | None = pydantic.Field(default=None, exclude=True)  # they change no fact

    _name: str = pydantic.PrivateAttr(default="")

    @pydantic.field_validator("batches")
    @classmethod
    def _by_new_names(cls, batches: tuple[Batch, ...], info: pydantic.ValidationInfo) -> tuple[Batch, ...]:
        def renamed(batch: Batch) -> dict[str, str]:
            names = batch.model_dump(include={"phase", "first", "last", "job"}, exclude_none=True)
            return {part: new_name(info.data.get("renamed", {}), name) for part, name in names.items()}

        return tuple(batch.model_copy(update=renamed(batch)) for batch in batches)

    @pydantic.model_validator(mode="after")
    def _batches_fit_the_kind(self) -> Self:
        seen = set()
        for batch in self.batches:
            if bool(batch.job) != self.has_own_batches:
                wanted = "job" if self.has_own_batches else "first and last"
                raise ValueError(f"the batches of a {self.kind} source are named by {wanted}")
            parts = (batch.phase_name, batch.system, batch.first, batch.last, batch.job)
            entry = tuple(plain_name(part or "") for part in parts)
            if entry in seen:
                raise ValueError(f"batch {batch.phase_name} is given twice for one system. Remove one")
            seen.add(entry)
        return self

    @property
    def name(self) -> str:
        return self._name

    def set_name(self, name: str) -> None:
        self._name = name

    def new_name(self, name: str) -> str:
        return new_name(self.renamed, name)

    @property
    def site_patterns(self) -> tuple[str, ...]:
        """The folders and environments that the user has picked, where runs have an environment."""
        return ()

    @property
    def item_names(self) -> tuple[str, ...]:
        """What holds the items in the log. When that changes, the next load reads the whole log again."""
        return ()

    @property
    def zones(self) -> Mapping[date, str]:
        """The wall clock of the facts' StartTime and EndTime, and of dates that users give."""
        return self.timezone

    @property
    def row_zones(self) -> Mapping[date, str]:
        """The clock of the feeds' row_time."""
        return self.zones

    def stored_zones(self, session: Session) -> Mapping[date, str]:
        """The same as ``zones``, unless a kind takes its clock from the log."""
        return self.zones

    def on_wall_clock(self, session: Session, row_time: datetime) -> datetime:
        return to_local(self.stored_zones(session), to_utc(self.row_zones, row_time))

    def on_row_clock(self, session: Session, local: datetime) -> datetime:
        return to_local(self.row_zones, to_utc(self.stored_zones(session), local))

    def load_date_start(self, load_date: date) -> datetime:
        """On the wall clock. Dates beyond all real times count as the first or last of those."""
        day = min(max(load_date, EARLIEST.date()), LATEST.date())
        return datetime.combine(day - timedelta(days=self.day_starts > time()), self.day_starts)

    def load_date_end(self, load_date: date) -> datetime:
        return self.load_date_start(load_date) + timedelta(days=1)

    def load_date(self, local: datetime) -> date:
        return load_date(local, self.day_starts)

    @property
    def margin(self) -> timedelta:
        """How far reading goes beyond the load dates that are asked for, so that no run of theirs is cut."""
        return max(self.abandon_after, timedelta(days=1))

    @property
    def since_time(self) -> datetime | None:
        """From when a load's reader reads, on the wall clock."""
        return self.load_date_start(self.since) - self.margin if self.since else None

    def load_date_at(self, utc: datetime) -> date:
        return self.load_date(to_local(self.zones, utc))

    def address(self) -> str:
        """Changes with the server, database, table or files, and gives none of them away."""
        server = self.resolve()._replace(password=None) if self.url or self.conn_id else ""
        inside = self.model_dump(include={"table", "schema_name", "files"})
        return hashlib.sha256(f"{server} {inside}".lower().encode()).hexdigest()[:8]

    def database(self) -> AbstractContextManager[SourceDatabase]:
        return open_source(self.resolve(), self.timeout)

    def inspect_server(self) -> Iterator[Remark]:
        """For ``check``. Other engines that are too old refuse the connection, which names the remedy."""
        if (self.url or self.conn_id) and self.resolve().get_backend_name() == "mssql":
            with self.database() as db:
                server = db.query("sources/server_mssql").to_pylist()[0]
            if objection := too_old(server):
                yield Remark(objection, is_problem=True)
            elif self.may_lock_much and reads_take_locks(server):
                yield Remark(
                    "Reading takes shared locks here, so the ETL may wait for a statement. To rule that out, have a "
                    "DBA run: ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON."
                )

    @abstractmethod
    def reader(self) -> AbstractContextManager[Reader]:
        """Connect, and find the tables and columns."""

    def define_clock(self, workspace: Workspace, window: Window) -> None:
        """Give the workspace the macros of ``Clock.macros``."""
        workspace.db.execute(Clock.of_zones(self.zones, window.first, window.last).macros())

    def verdicts(self, session: Session, logged: list[Logged]) -> Iterator[Verdict]:
        """Those that are particular to the kind. They come back in each window."""
        return iter(())

    def shape(self, workspace: Workspace, window: Window) -> None:
        for sql_file in self.shape_sql:
            workspace.run(sql_file)

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        """The logs of this kind in a database, for ``init``."""
        return iter(())

    def item_values(self, executions: list[str]) -> dict[str, int]:
        """For ``init``: what the setting ``item`` could name, with how many values it has in these executions."""
        return {}

    def item_advice(self, executions: list[str]) -> str:
        """For ``check``: what would tell apart the runs of a package. It gets the ids of some that no package called."""
        return "This log cannot tell them apart. A run_log table that says what each run worked on can."

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        """Checks that are particular to the kind. The workspace holds the newest rows and their shape."""
        return iter(())
