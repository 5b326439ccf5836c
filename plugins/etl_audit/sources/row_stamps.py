"""A data table whose rows get a timestamp from each step. The source sums them up, so no row travels."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import ClassVar, Self

import pyarrow as pa
import pyarrow.compute as pc
import pydantic

from etl_audit.db.source_database import SourceDatabase
from etl_audit.db.workspace import Workspace
from etl_audit.settings import Text, plain_name
from etl_audit.sources.base import Links, Proposal, Remark, Source, Window
from etl_audit.sources.custom_tables import (
    candidate_tables,
    holds_times,
    real_time,
    short_name,
    spelt_columns,
    wall_clock_column,
)
from etl_audit.sources.reading import Feed, Reader
from etl_audit.sources.timed import TimedReader

MAX_STEPS = 100

# The quarters of an hour from 1970 to a time. Sums this fine stay right when day_starts changes.
_QUARTER = {
    "mssql": "DATEDIFF(MINUTE, '19700101', {}) / 15",
    "oracle": "FLOOR(ROUND((TRUNC({}, 'MI') - DATE '1970-01-01') * 1440) / 15)",
    "postgresql": "FLOOR(date_part('epoch', {}) / 900)",
    "duckdb": "FLOOR(date_part('epoch', {}) / 900)",
    "sqlite": "strftime('%s', {}) / 900",
}
# How stamp columns are usually named, in the order in which such steps run.
_USUAL_STEPS = (
    *("extract", "import", "stag", "load", "clean", "valid", "transform"),
    *("enrich", "merg", "compar", "verif", "publish", "export"),
)
_USUAL_STAMP = r"({}[a-z]*?)[_ ]?(time|date|datetime|timestamp|at|on|ts|dt)"

FEED = Feed(
    "stamp_sum",
    {
        **dict.fromkeys(("job", "name", "stamp_column", "first_column"), "VARCHAR"),
        **dict.fromkeys(("first_stamp", "last_stamp"), "TIMESTAMP"),
        "row_total": "BIGINT",
        "was_last": "BOOLEAN",  # when it was read, so that a step added later is not missed there
    },
    identity=("stamp_column", "first_column"),
    content=("stamp_column", "first_stamp"),
    # Fewer rows mean a purge or a restore, and neither undoes the work.
    replaces="new.row_total > held.row_total OR (new.row_total = held.row_total "
    "AND (new.first_stamp <> held.first_stamp OR new.last_stamp <> held.last_stamp))",
    tidy="sources/row_stamps/tidy",
)


class RowStamps(Source):
    links: ClassVar = Links(logs_starts=False)
    feeds: ClassVar = (FEED,)
    shape_sql: ClassVar = ("sources/row_stamps/shape",)
    has_own_batches: ClassVar = True
    may_lock_much: ClassVar = True
    read_settings: ClassVar = ("table", "steps")

    table: Text
    steps: dict[Text, Text] = pydantic.Field(min_length=1, max_length=MAX_STEPS)
    # The share of the rows of the step before that a batch's last step must stamp to have finished.
    enough_rows: float = pydantic.Field(default=0.9, ge=0, le=1)

    @pydantic.model_validator(mode="after")
    def _fits_the_sums(self) -> Self:
        if len(set(map(plain_name, self.steps))) < len(self.steps):
            raise ValueError("two steps have names that differ only in letter case. Rename one")
        if self.day_starts.minute % 15 or self.day_starts.second:
            raise ValueError("row_stamps sums rows by the quarter of an hour. Round day_starts to one")
        if self.abandon_after < timedelta(days=1):
            raise ValueError(
                "a row_stamps batch takes rows for a whole day. Set abandon_after to 24h or more"
            )
        if len(self.batches) > 1:
            raise ValueError("a row_stamps table is one job. Give it one entry in batches")
        return self

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        with self.database() as db:
            log = db.table(self.table)
            stamps = [wall_clock_column(db, log, column, self.zones) for column in self.steps.values()]
            sums = ", ".join(_sums(db, stamp, number) for number, stamp in enumerate(stamps))
            parts = {"log": log, "quarter": _QUARTER[db.dialect].format(stamps[0]), "sums": sums}
            yield TimedReader(
                db,
                log,
                stamps[0],
                read=lambda where: {
                    FEED.name: self._by_step(db.query("sources/row_stamps/select", where=where, **parts))
                },
                since=self.since_time,
                rows_per_chunk=5_000_000,
                is_transient=True,
            )

    def _by_step(self, sums: pa.Table) -> pa.Table:
        """From three columns per step to one row per step."""
        columns = [column.lower() for column in self.steps.values()]
        same = {"job": short_name(self.table), "first_column": columns[0]}
        parts = []
        for number, (name, column) in enumerate(zip(self.steps, columns, strict=True)):
            labels = {**same, "name": name, "stamp_column": column, "was_last": column == columns[-1]}
            values = {key: sums[f"{key}_{number}"] for key in ("first_stamp", "last_stamp", "row_total")}
            parts.append(
                pa.table(
                    {
                        # As text, since the type of a column with no values is anyone's guess.
                        **{key: pc.cast(value, pa.string()) for key, value in values.items()},
                        **{key: pa.repeat(label, sums.num_rows) for key, label in labels.items()},
                        "row_id": sums["row_id"],
                    }
                )
            )
        return pa.concat_tables(parts)

    def shape(self, workspace: Workspace, window: Window) -> None:
        workspace.set(
            step_names=list(self.steps),
            step_columns=[column.lower() for column in self.steps.values()],
            enough_rows=self.enough_rows,
            job=self.batches[0].job if self.batches else None,
        )
        super().shape(workspace, window)

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        for log in candidate_tables(db, ""):
            steps = {
                match[1].title(): column
                for step in _USUAL_STEPS
                for column in spelt_columns(log)
                if (match := re.fullmatch(_USUAL_STAMP.format(step), column, re.I))
                and not re.search("start|end$", match[1], re.I)
            }
            if len(steps) > 1 and all(holds_times(db, log, column) for column in steps.values()):
                yield Proposal(short_name(log.label).lower(), {"table": log.label, "steps": steps})

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        for name, dates, short, early in workspace.run("sources/row_stamps/odd_steps").fetchall():
            if not dates:
                yield Remark(f"Step {name} has stamped no row lately. Check its column, or remove the step.")
            elif early > dates / 2:
                yield Remark(
                    f"Step {name} ends before the step before it starts. List them in the order they run.",
                    is_problem=True,
                )
            elif short > max(dates / 2, 1):
                yield Remark(
                    f"Step {name} mostly stamps under {self.enough_rows:.0%} of the rows, so it counts as "
                    "unfinished. If it is meant to, lower enough_rows."
                )


def _sums(db: SourceDatabase, stamp: str, number: int) -> str:
    real = real_time(db, stamp, is_start=number == 0)
    functions = {"first_stamp": "MIN", "last_stamp": "MAX", "row_total": "COUNT"}
    return ", ".join(f"{function}({real}) AS {name}_{number}" for name, function in functions.items())
