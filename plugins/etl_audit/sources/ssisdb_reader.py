"""Reads the SSIS catalog: executions by id, and then the detail of those that are new or have changed."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from etl_audit.clock import FURTHEST_AHEAD, to_utc, utc_now
from etl_audit.db.source_database import SourceDatabase
from etl_audit.db.sql_server import MAX_LOCKED_ROWS
from etl_audit.errors import AuditError, TooLargeError, TooSlowError
from etl_audit.sources.base import Remark
from etl_audit.sources.custom_tables import as_text
from etl_audit.sources.numbered import NumberedReader
from etl_audit.sources.pieces import Pace, Rows, in_pieces
from etl_audit.sources.reading import Chunk, Held, Watermark
from etl_audit.sources.ssisdb_buffers import BufferIndex

log = logging.getLogger(__name__)

OVERLAP = 2_000  # execution ids
EXECUTIONS_PER_CHUNK = 50_000
DETAIL_ROWS_PER_CHUNK = 80_000
_FIRST_EXECUTIONS = 20
# Detail can trail an execution's end, so it is read again until another has ended this much later.
_SETTLING_US = 300_000_000
_LONGEST_ID_LIST = 500
_CREATED, _ALIVE = 1, (2, 5, 8)

# Each feed of detail, and its view.
_VIEWS = {
    "statistic": "executable_statistics",
    "message": "event_messages",
}
_OPTIONAL_VIEWS = {"component_phase": "execution_component_phases", "buffer": "execution_data_statistics"}
_PARAMETERS = "execution_parameter_values"
_DETAIL_IDS = {
    "statistic": "statistics_id",
    "message": "event_message_id",
    "component_phase": "phase_stats_id",
    "buffer": "data_stats_id",
    "parameter": "execution_id",
}
_ROLE_REMEDY = "Add it to the role ssis_logreader in SSISDB (before SQL Server 2016: ssis_admin)."


class CatalogReader:
    def __init__(
        self,
        db: SourceDatabase,
        schema: str,
        zones: Mapping[date, str],
        since: datetime | None,
        item_names: Sequence[str] = (),
    ) -> None:
        self.db, self.zones, self.item_names = db, zones, item_names
        self.executions = view = db.table(f"{schema}.executions")
        self.executables = db.table(f"{schema}.executables")
        self.views = {feed: db.table(f"{schema}.{name}") for feed, name in _VIEWS.items()}
        optional = {feed: db.optional_table(f"{schema}.{name}") for feed, name in _OPTIONAL_VIEWS.items()}
        self.views |= {feed: found for feed, found in optional.items() if found}
        self.unreadable = [_OPTIONAL_VIEWS[feed] for feed, found in optional.items() if not found]
        # How many executions' detail is read at once: as the time allows, and as many as fit in a chunk.
        self._pace, self._fitting = Pace(db, first=_FIRST_EXECUTIONS), _FIRST_EXECUTIONS
        if item_names:
            self.views["parameter"] = db.table(f"{schema}.{_PARAMETERS}")

        created = f"COALESCE({view.created_time}, {view.start_time})"
        stored_as = db.query("sources/catalogue/columns", log=view).schema.field("created_time").type
        # A copy can hold instants, which have lost their offsets. They count as logged in UTC.
        has_offsets = not getattr(stored_as, "tz", None)
        self.instant = "varchar(40)" if has_offsets else "timestamptz"
        stamp = f"CAST({created} AS varchar(40))" if has_offsets else f"{created} AT TIME ZONE 'UTC'"
        self.by_wall_clock = not zones
        if self.by_wall_clock:
            time = f"REPLACE(SUBSTRING(CAST({stamp} AS varchar(40)), 1, 19), 'T', ' ')"
        elif db.dialect in ("mssql", "sqlite"):
            time = db.as_time(created)
        else:
            time = f"CAST(REPLACE(REPLACE(CAST({created} AS text), ' +', '+'), ' -', '-') AS timestamptz)"
        self.numbered = NumberedReader(
            db,
            view,
            id=view.execution_id,
            time=time,
            read=self._read_executions,
            since=since,
            ids_per_chunk=EXECUTIONS_PER_CHUNK,
            overlap=OVERLAP,
            open_ids=lambda rows: _unended(rows["execution"])["row_id"].to_pylist(),
            stamp=stamp,
            time_literal=self._time_literal,
            # Executions change in place, so only committed ones are read.
            most_ids_per_statement=MAX_LOCKED_ROWS,
        )

    def hidden_rows(self) -> Remark | None:
        """The catalog does not refuse a login that lacks rights: it leaves rows out."""
        roles = self.db.query("sources/ssisdb/roles").to_pylist()[0] if self.db.dialect == "mssql" else {}
        if any(roles.values()) and roles["is_admin"] is not None:
            return None
        is_filtered = roles.get("is_admin") is not None
        view = self.executions
        if self.db.query("sources/id_bounds", log=view, id=view.execution_id, where="1 = 1")[0].null_count:
            cause = (
                "it lacks the right to read them"
                if is_filtered
                else "there are none, or it may not read them"
            )
            return Remark(f"{view.label} shows this login no rows: {cause}. {_ROLE_REMEDY}", is_filtered)
        if is_filtered:
            return Remark(f"This login is shown only the executions on which it has READ. {_ROLE_REMEDY}")
        return None

    def require_sight(self, source: str) -> None:
        if hidden := self.hidden_rows():
            if hidden.is_problem:
                raise AuditError(hidden.text)
            log.warning("Source %s: %s", source, hidden.text)

    def new_rows(self, watermark: Watermark, held: Held) -> Iterator[Chunk]:
        """The watermark also holds which executions were ``alive``, and which have been read ``whole``."""
        whole: list[int] = watermark.get("whole", [])
        unseen = {(number, created) for number, created in watermark.get("alive", ())}
        alive: set[tuple[int, int]] = set()
        reached, done = watermark, 0.0
        # Open executions are read again by id, so there is no need to go back to open_id.
        for chunk in self.numbered.new_rows(watermark, replace(held, open_id=None)):
            executions = chunk.rows["execution"]
            changed = executions.filter(pa.array(~np.isin(_versions(executions), whole)))
            before, whole = reached, _with_settled(whole, executions)

            unseen -= _keys(executions.filter(pc.is_in(executions["row_id"], _ids(unseen))))
            alive |= _keys(executions.filter(pc.is_in(executions["status"], pa.array(_ALIVE))))
            reached = {
                **(chunk.watermark or {}),
                "whole": whole,
                "alive": list(map(list, sorted(alive | unseen))),
            }
            midway = partial(self._midway, before, reached, executions)
            yield from self._with_detail(
                replace(chunk, rows={"execution": changed}, watermark=reached), done, midway
            )
            done = chunk.done
        if unseen:
            numbers, times = zip(*unseen, strict=True)
            vanished = pa.table({"row_id": numbers, "row_time": pa.array(times, pa.timestamp("us"))})
            yield Chunk({"vanished": vanished}, {**reached, "alive": list(map(list, sorted(alive)))})

    def _midway(
        self, before: Watermark, after: Watermark, executions: pa.Table, number: int
    ) -> Watermark | None:
        """The watermark once a chunk's detail has been read up to that execution."""
        if not before.get("id", -math.inf) < number <= after.get("id", -math.inf):
            return None
        whole = _with_settled(before.get("whole", []), executions.filter(pc.field("row_id") <= number))
        return {**after, **self.numbered.mark_at(number, after), "whole": whole}

    def newest_rows(self) -> Iterator[Chunk]:
        total = 0
        for chunk in reversed(list(self.numbered.newest_rows())):
            newest_first = chunk.rows["execution"].sort_by([("row_id", "descending")])
            for piece in self._with_detail(Chunk({"execution": newest_first}), 0):
                yield piece
                total += sum(rows.num_rows for rows in piece.rows.values())
                if total >= DETAIL_ROWS_PER_CHUNK:
                    return

    def rows_between(self, start: datetime, end: datetime) -> Iterator[Chunk]:
        done = 0.0
        for chunk in self.numbered.rows_between(start, end):
            yield from self._with_detail(chunk, done)
            done = chunk.done

    def _with_detail(
        self,
        chunk: Chunk,
        done_before: float,
        midway: Callable[[int], Watermark | None] = lambda number: None,
    ) -> Iterator[Chunk]:
        """The chunk in pieces of a bounded size. An execution can have a few rows of detail, or thousands."""
        executions, taken = chunk.rows["execution"], 0
        if not executions.num_rows:
            yield chunk
        while taken < executions.num_rows:
            some = executions[taken : taken + self._pace.allowed(self._fitting)]
            try:
                with self._pace.timing(some.num_rows):
                    rows = {feed: self._read_detail(feed, some) for feed in self.views}
                total = sum(detail.num_rows for detail in rows.values()) + 1
                self._fitting = max(some.num_rows * DETAIL_ROWS_PER_CHUNK // total, 1)
            except (TooLargeError, TooSlowError) as error:
                if isinstance(error, TooLargeError):
                    self._fitting = some.num_rows // 4 + 1
                if some.num_rows > 1:
                    continue
                rows = {}
                for number, detail in enumerate(self._detail_in_pieces(some)):
                    yield Chunk({"execution": some, **detail}, done=done_before, continues=number > 0)
            is_first, taken = not taken, taken + some.num_rows
            yield Chunk(
                {"execution": some, **rows},
                chunk.watermark if taken == executions.num_rows else midway(some["row_id"][-1].as_py()),
                done_before + (chunk.done - done_before) * taken / executions.num_rows,
                chunk.lost if is_first else None,
            )

    def _detail_in_pieces(self, execution: pa.Table) -> Iterator[Rows]:
        """For one execution that has logged more than fits in memory or in the timeout."""
        for feed, view in self.views.items():
            key, owner = (
                view.column(_DETAIL_IDS[feed]),
                view.operation_id if feed == "message" else view.execution_id,
            )

            def read(low: int, high: int, feed: str = feed, key: str = key) -> Rows:
                return {feed: self._read_detail(feed, execution, f" AND {key} BETWEEN {low} AND {high}")}

            where = f"{owner} = {execution['row_id'][0]}{self._seek(feed, execution)}"
            bounds = self.db.query("sources/ssisdb/select_detail_bounds", log=view, id=key, where=where)
            low, high = bounds.to_pylist()[0].values()
            if low is not None:
                yield from (rows for *_, rows in in_pieces(Pace(self.db), int(low), int(high), read))
            # Under Scale Out a message has no id.
            with self.db.any_size():
                unnumbered = self._read_detail(feed, execution, f" AND {key} IS NULL")
            yield {feed: unnumbered}

    def _read_executions(self, ids: str) -> Rows:
        view = self.executions
        optional = {name: view.optional(name) for name in ("machine_name", "server_name", "executed_as_name")}
        rows = self._query("executions", log=view, ids=ids, **optional)
        for name in ("row_id", "status"):
            rows = rows.set_column(rows.column_names.index(name), name, rows[name].cast(pa.int64()))
        rows = rows.rename_columns({"created_utc": "row_time"})
        return {"execution": rows.filter(rows["row_time"].is_valid()).sort_by("row_id")}

    def _read_detail(self, feed: str, executions: pa.Table, more: str = "") -> pa.Table:
        numbers = sorted(executions["row_id"].to_pylist())
        is_dense = numbers[-1] - numbers[0] < 2 * len(numbers) or len(numbers) > _LONGEST_ID_LIST
        ids = (
            f"BETWEEN {numbers[0]} AND {numbers[-1]}" if is_dense else f"IN ({', '.join(map(str, numbers))})"
        )
        view = self.views[feed]
        parts: dict[str, object] = {"executables": self.executables} if feed == "statistic" else {}
        if feed == "parameter":
            names = ", ".join(f"LOWER({self.db.text_literal(name)})" for name in self.item_names)
            parts = {"names": names, "value": as_text(self.db, view.parameter_value, 2000)}
        rows = self._query(feed, log=view, ids=ids + self._seek(feed, executions) + more, **parts)
        # Deployments and validations have messages too, and no execution.
        owner = pc.index_in(rows["row_id"].cast(pa.int64()), executions["row_id"].combine_chunks())
        rows = rows.append_column("row_time", executions["row_time"].take(owner))
        return rows.filter(owner.is_valid()) if owner.null_count else rows

    @cached_property
    def _buffers(self) -> BufferIndex:
        return BufferIndex(self.db, self.views["buffer"])

    def _seek(self, feed: str, executions: pa.Table) -> str:
        """The tables behind the other views have an index on the execution."""
        if feed != "buffer":
            return ""
        first, last = pc.min_max(executions["row_id"]).as_py().values()
        return f" AND {self._buffers.condition(first, last, pc.min(executions['row_time']).as_py())}"

    def _query(self, name: str, **parts: object) -> pa.Table:
        """Each column X_time comes back as X_utc, and X_offset in minutes."""
        rows = self.db.query(f"sources/ssisdb/select_{name}", instant=self.instant, **parts)
        for column in rows.column_names:
            if column.endswith("_time"):
                try:
                    utc, offset = _split_offset(rows[column])
                except pa.ArrowInvalid:
                    raise AuditError(
                        f"Column {column} of the catalog's copy in {self.db.place} holds times with no "
                        "offset from UTC. Copy it as timestamptz, or as text that ends like +01:00."
                    ) from None
                stem = column.removesuffix("_time")
                rows = rows.drop_columns(column).append_column(f"{stem}_utc", utc)
                rows = rows.append_column(f"{stem}_offset", offset)
        return rows

    def _time_literal(self, local: datetime) -> str:
        if self.by_wall_clock:
            return f"'{local.isoformat(' ', 'seconds')}'"
        utc = to_utc(self.zones, local)
        if self.db.dialect == "sqlite":
            return self.db.time_literal(utc)
        return f"'{utc.isoformat(timespec='seconds')}+00:00'"


def varying_parameters(db: SourceDatabase, schema: str, executions: Sequence[str] = ()) -> dict[str, int]:
    """Those that differ among these executions, or the newest, with their numbers of values. The most come first."""
    if not (view := db.optional_table(f"{schema}.{_PARAMETERS}")):
        return {}
    if executions:
        ids = f"IN ({', '.join(executions)})"
    else:
        newest = db.query("sources/id_bounds", log=view, id=view.execution_id, where="1 = 1")["last_id"][
            0
        ].as_py()
        ids = f"> {int(newest or 0) - OVERLAP}"
    value = as_text(db, view.parameter_value, 400)
    found = db.query("sources/ssisdb/select_varying", log=view, ids=ids, value=value).to_pylist()
    return {
        row["parameter"]: int(row["value_total"])
        for row in sorted(found, key=lambda row: (-int(row["value_total"]), row["parameter"]))
    }


def _split_offset(times: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """The instants, to the microsecond, and how many minutes their wall clock was ahead of UTC."""
    if pa.types.is_timestamp(times.type):
        utc = local = times.cast(pa.timestamp("us"), safe=False)
    else:
        text = pc.replace_substring(pc.replace_substring(times.cast(pa.string()), " +", "+"), " -", "-")
        utc = text.cast(pa.timestamp("ns", "UTC")).cast(pa.timestamp("us"), safe=False)
        local = pc.utf8_slice_codeunits(text, 0, 19).cast(pa.timestamp("us"))
    return utc, pc.minutes_between(utc, local)


def _microseconds(times: pa.ChunkedArray) -> NDArray[np.int64]:
    return np.asarray(times.cast(pa.int64()).fill_null(0))


def _versions(executions: pa.Table) -> NDArray[np.int64]:
    """A number for each execution that changes whenever its status or its end does."""
    moment = _microseconds(pc.coalesce(executions["end_utc"], executions["row_time"]))
    return np.asarray(moment + np.asarray(executions["row_id"]) * 16 + _statuses(executions))


def _statuses(executions: pa.Table) -> NDArray[np.int64]:
    return np.asarray(executions["status"].fill_null(0))


def _is_settled(executions: pa.Table) -> NDArray[np.bool_]:
    """Whether an execution can get no more detail unless its own row changes."""
    ends = _microseconds(executions["end_utc"])
    not_started = _statuses(executions) == _CREATED
    is_believed = ends < np.datetime64(utc_now() + FURTHEST_AHEAD, "us").astype(np.int64)
    latest = ends.max(initial=0, where=is_believed)
    return np.asarray(not_started | ((ends > 0) & (ends < latest - _SETTLING_US)))


def _with_settled(whole: list[int], executions: pa.Table) -> list[int]:
    """The versions that need not be read again. The most recently confirmed come last, and stay."""
    settled = _versions(executions)[_is_settled(executions)].tolist()
    return list(dict.fromkeys([*settled[::-1], *whole[::-1]]))[: OVERLAP * 5 // 4][::-1]


def _unended(executions: pa.Table) -> pa.Table:
    is_alive = pc.is_in(executions["status"], pa.array(_ALIVE))
    return executions.filter(pc.or_(executions["end_utc"].is_null(), is_alive))


def _keys(executions: pa.Table) -> set[tuple[int, int]]:
    return set(
        zip(executions["row_id"].to_pylist(), _microseconds(executions["row_time"]).tolist(), strict=True)
    )


def _ids(keys: set[tuple[int, int]]) -> pa.Array:
    return pa.array([number for number, _ in keys], pa.int64())
