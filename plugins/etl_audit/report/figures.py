"""Reads the figures that the page draws, as much of them as ``limits`` allows."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from etl_audit.analyze.findings.finding import SLOWDOWNS
from etl_audit.analyze.stats.causes import is_slow
from etl_audit.analyze.stats.grid import date_of
from etl_audit.analyze.words import short_error
from etl_audit.clock import utc_now
from etl_audit.config import Config
from etl_audit.db.workspace import Workspace
from etl_audit.report import limits, reading, views
from etl_audit.report.morning import read_morning
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.delays import delays

STATUSES = ["Succeeded", "Failed", "Cancelled", "Running", "Abandoned", "Skipped"]
# Each is a table of include/sql/report/tables.sql, where its name begins with page_.
PAGE_TABLES = (
    "series", "batches", "findings", "months", "batch_days", "package_days", "task_days",
    "runs", "delays", "errors", "components", "end_to_end", "task_phases",
)  # fmt: skip
_RUN_LEVELS = ("Package", "Task")


@dataclass(frozen=True)
class Figures:
    """``facts`` is small and goes into the page as it is. There are no tables where nothing has run."""

    facts: dict[str, Any]
    tables: dict[str, pa.Table] = field(default_factory=dict)


def read_figures(config: Config, session: Session) -> Figures:
    now = utc_now()
    facts = {"written": now.isoformat(timespec="seconds"), **read_morning(config, session, now)}
    reading.tune_for_sums(session)
    with Workspace() as work:
        reader = _Reader(session, work)
        if not reader.series():
            return Figures(facts)
        reader.batches()
        reader.days()
        reader.details()
        reader.timelines()
        work.run("report/tables", statuses=STATUSES)
        first, last = work.run("report/extent").fetchall()[0]
        facts |= {"firstDay": first, "lastDay": last, "statuses": STATUSES, "notes": reader.notes}
        facts["analyzed"] = reading.is_analyzed(session)
        return Figures(facts, {name: work.get(f"page_{name}") for name in PAGE_TABLES})


class _Reader:
    """Copies the warehouse's answers into the workspace, and notes for the reader what it left out."""

    def __init__(self, session: Session, work: Workspace) -> None:
        self._session, self._work = session, work
        self.notes: list[str] = []

    def _put(self, name: str, *queries: reading.Query) -> pa.Table:
        rows = pa.concat_tables(self._session.read(query) for query in queries)
        self._work.put(name, rows)
        return rows

    def series(self) -> bool:
        months = self._put("step_month", sa.select(views.step_months))
        untimed = self._put("untimed_day", *map(reading.untimed_days, reading.FACTS))
        self._put("package_name", reading.package_names())
        self._put("children", reading.children_seconds())
        self._put("inner_run", reading.inner_runs())
        self._put("copied_run", reading.copied_runs())
        self._work.run("report/series")
        return bool(months.num_rows or untimed.num_rows)

    def batches(self) -> None:
        batches = self._session.read(reading.batches())
        seconds = pc.coalesce(batches["NightSec"], batches["DurationSec"])
        slow = is_slow(seconds.to_numpy(), batches["NightBaselineSec"].to_numpy())
        self._work.put("batch", batches.append_column("IsSlow", pa.array(slow)))
        if batches.num_rows == limits.BATCHES:
            self.notes.append(f"Only the newest {limits.BATCHES:,} batches can be opened one by one.")
        if self._put("finding", reading.findings()).num_rows == limits.FINDINGS:
            self.notes.append(f"Only the newest {limits.FINDINGS:,} findings are listed.")

    def days(self) -> None:
        queries = []
        for level, cycles in reading.CYCLES.items():
            first, watched = self._work.run(
                "report/daily_from",
                level=level,
                day_rows=limits.DAY_ROWS,
                slowdown_rows=limits.SLOWDOWN_DAY_ROWS,
                most_keys=limits.KEYS,
                slowdowns=list(SLOWDOWNS),
            ).fetchall()[0]
            queries.append(reading.days(level, cycles.c.LoadDatekey >= (first or 0)))
            if first and watched:
                earlier = (cycles.c.LoadDatekey < first, cycles.c.SeriesKey.in_(watched))
                queries.append(reading.days(level, *earlier))
            if first:
                but = f", except {len(watched):,} in or around a slowdown" if watched else ""
                self.notes.append(f"{level} runs before {date_of(first)} are averaged by month{but}.")
        self._put("timed_day", *queries)

    def timelines(self) -> None:
        sizes = (reading.runs_per_batch, reading.guests_per_batch)
        self._put("batch_size", *(size(level) for size in sizes for level in _RUN_LEVELS))
        chosen, total = self._work.run(
            "report/timelines", most_runs=limits.TIMELINE_RUNS, most_keys=limits.KEYS
        ).fetchall()[0]
        reads = (reading.runs, reading.guests)
        self._put("run", *(read(level, chosen) for read in reads for level in _RUN_LEVELS))
        if len(chosen) < total:
            self.notes.append(
                f"{len(chosen):,} of {total:,} batches have a timeline: the newest, and the newest with "
                "findings. The others list their packages."
            )

    def details(self) -> None:
        errors = pa.concat_tables(self._session.read(reading.errors(level)) for level in _RUN_LEVELS)
        short = [short_error(message, limits.ERROR_LENGTH) for message in errors["ErrorMessage"].to_pylist()]
        self._work.put("error", errors.append_column("ShortError", pa.array(short, pa.string())))
        if errors.num_rows >= limits.ERRORS:
            self.notes.append(f"Only the newest {limits.ERRORS:,} error messages of each level are here.")
        first = self._newest(delays, limits.DELAYS, "Causes of delay")
        self._put("delay", reading.causes().where(delays.c.LoadDatekey >= first))
        first = self._newest(views.component_cycles, limits.COMPONENT_ROWS, "Component times")
        self._put("component", reading.components(first))
        self._put("chain_month", sa.select(views.end_to_end_months))
        self._put("task_phase_month", sa.select(views.task_phase_months))

    def _newest(self, table: sa.Table, limit: int, what: str) -> int:
        """The load date from which the table's rows fit the limit. The newest date always does."""
        first, total = 0, 0
        for date in self._session.rows(reading.rows_per_date(table)):
            total += date.Total
            if first and total > limit:
                self.notes.append(f"{what} before {date_of(first)} are left out.")
                break
            first = date.LoadDatekey
        return first
