"""Reads the figures that the page draws, as much of them as ``limits`` allows."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from etl_audit.analyze.findings.finding import SLOWDOWNS
from etl_audit.analyze.runs import Level, last_reads
from etl_audit.analyze.stats.causes import is_slow
from etl_audit.analyze.stats.grid import date_of, datekey_of, day_of
from etl_audit.analyze.why.month import LASTING_CHANGE
from etl_audit.clock import utc_now
from etl_audit.config import Config
from etl_audit.db.workspace import Workspace
from etl_audit.report import limits, reading, views
from etl_audit.report.health import Databases
from etl_audit.report.morning import Morning
from etl_audit.report.plans import read_comparisons, read_plans
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.answers import task_roles
from etl_audit.warehouse.tables.delays import critical_path, delays

STATUSES = ["Succeeded", "Failed", "Cancelled", "Running", "Abandoned", "Skipped"]
# Each is a table of include/sql/report/tables.sql, where its name begins with page_.
PAGE_TABLES = (
    "series", "batches", "findings", "months", "batch_days", "package_days", "task_days",
    "runs", "running", "neighbours", "delays", "errors", "components", "end_to_end", "task_phases",
)  # fmt: skip
_READS = pa.schema({"Source": pa.string(), "ReadUtc": pa.timestamp("us")})


@dataclass(frozen=True)
class Figures:
    """``facts`` is small and goes into the page as it is. There are no tables where nothing has run."""

    facts: dict[str, Any]
    tables: dict[str, pa.Table] = field(default_factory=dict)


def read_figures(config: Config, session: Session) -> Figures:
    now = utc_now()
    morning = Morning(config, session, now)
    facts = {"written": now.isoformat(timespec="seconds"), **morning.facts()}
    reading.tune_for_sums(session)
    with Workspace() as work:
        reader = _Reader(session, work)
        if not reader.series():
            return Figures(facts)
        reader.details()
        first_datekey = reader.batches(morning.watched_series())
        reader.timelines(first_datekey, morning.adopted_runs())
        reader.days()
        reader.errors()
        work.run("report/tables", statuses=STATUSES)
        first, last = work.run("report/extent").fetchall()[0]
        facts |= {"firstDay": first, "lastDay": last, "statuses": STATUSES, "notes": reader.notes}
        facts |= {"analyzed": reading.is_analyzed(session), "lastingChange": LASTING_CHANGE._asdict()}
        facts |= {"minorWork": morning.minor_work(), "plans": read_plans(session)}
        facts["comparisons"] = read_comparisons(config, session, reader.changes())
        tables = {name: work.get(f"page_{name}") for name in PAGE_TABLES}
    databases = Databases(config, session)
    objects = databases.tables()
    if any(objects[name].num_rows >= limits.DATABASE_OBJECTS for name in objects):
        reader.notes.append(
            f"Of a database's tables and indexes, the largest {limits.DATABASE_OBJECTS:,} are here."
        )
    return Figures(facts | {"databases": databases.facts()}, tables | objects)


def _with_slowness(batches: pa.Table) -> pa.Table:
    seconds = pc.coalesce(batches["NightSec"], batches["DurationSec"])
    slow = is_slow(seconds.to_numpy(), batches["NightBaselineSec"].to_numpy())
    return batches.append_column("IsSlow", pa.array(slow))


class _Reader:
    """Copies the warehouse's answers into the workspace, and notes for the reader what it left out."""

    def __init__(self, session: Session, work: Workspace) -> None:
        self._session, self._work = session, work
        self.notes: list[str] = []

    def _put(self, name: str, *queries: reading.Query) -> pa.Table:
        rows = pa.concat_tables(self._session.read(query) for query in queries)
        self._work.put(name, rows)
        return rows

    def _ask(self, step: str, **variables: Any) -> tuple[Any, ...]:
        return self._work.run(f"report/{step}", **variables).fetchall()[0]

    def series(self) -> bool:
        months = self._put("step_month", *reading.months(self._session))
        untimed = self._put("untimed_day", *map(reading.untimed_days, reading.FACTS))
        self._put("package_name", reading.package_names())
        self._put("children", reading.children_seconds())
        self._put("inner_run", reading.inner_runs())
        self._put("copied_run", reading.copied_runs())
        self._put("task_role", sa.select(*task_roles.c["SeriesKey", "TaskRole"]))
        self._work.run("report/series")
        return bool(months.num_rows or untimed.num_rows)

    def details(self) -> None:
        if self._put("finding", reading.findings()).num_rows == limits.FINDINGS:
            self.notes.append(f"Only the newest {limits.FINDINGS:,} findings are listed.")
        first = self._newest(delays, limits.DELAYS, "Causes of delay")
        self._put("delay", reading.causes().where(delays.c.LoadDatekey >= first))
        path = critical_path.c
        self._put(
            "critical_step", sa.select(*path["PhaseBatchKey", "RunKey"]).where(path.LoadDatekey >= first)
        )
        first = self._newest(views.component_cycles, limits.COMPONENT_ROWS, "Component times")
        self._put("component", reading.components(first))
        self._put("chain_month", sa.select(views.end_to_end_months))
        self._put("task_phase_month", sa.select(views.task_phase_months))

    def batches(self, watched: list[int]) -> int | None:
        """Returns the load date from which batches can be opened, unless all can."""
        self._work.put_on_disk("batch", _with_slowness(self._session.read(sa.select(views.batch_cycles))))
        reads = last_reads(self._session)
        self._work.put("last_read", pa.table([list(reads), list(reads.values())], schema=_READS))
        self._put("package_count", reading.runs_per_batch(Level.PACKAGE))
        first: int | None
        first, left_out = self._ask(
            "batches",
            watched=watched,
            most_runs=limits.PACKAGE_RUNS,
            most_batches=limits.BATCHES,
            frequent_a_day=limits.FREQUENT_A_DAY,
            most_frequent=limits.FREQUENT_BATCHES,
        )
        if first:
            self.notes.append(f"Batches before {date_of(first)} cannot be opened one by one.")
        if left_out:
            self.notes.append(
                f"{left_out:,} earlier runs of jobs that run all day cannot be opened one by one. "
                "They count in every daily and monthly figure."
            )
        return first

    def timelines(self, first_datekey: int | None, adopted: pa.Table) -> None:
        # Two logs can give one night different dates.
        since = datekey_of(day_of(first_datekey) - 2) if first_datekey else 0
        runs = reading.runs(Level.PACKAGE, Level.PACKAGE.c.LoadDatekey >= since)
        self._work.put_on_disk("package_run", self._session.read(runs))
        self._put("task_count", reading.runs_per_batch(Level.TASK))
        chosen, left_out = self._ask("task_batches", most_runs=limits.TASK_RUNS, most_keys=limits.KEYS)
        self._put("task_run", reading.runs(Level.TASK, Level.TASK.fields["top_key"].in_(chosen)))
        self._work.put("adopted", adopted)
        (first_neighbour,) = self._ask("timelines", most_neighbours=limits.NEIGHBOUR_RUNS)
        if left_out:
            self.notes.append(f"The timelines of {left_out:,} earlier batches have packages, but no tasks.")
        if first_neighbour:
            self.notes.append(f"Before {date_of(first_neighbour)}, timelines lack the jobs that run all day.")

    def days(self) -> None:
        queries = []
        for level in reading.FACTS:
            first, watched = self._ask(
                "daily_from",
                level=level,
                day_rows=limits.DAY_ROWS,
                slowdown_rows=limits.SLOWDOWN_DAY_ROWS,
                most_keys=limits.KEYS,
                slowdowns=list(SLOWDOWNS),
            )
            if level in reading.CYCLES:  # the batches are here already
                cycles = reading.CYCLES[level].c
                queries.append(reading.days(level, cycles.LoadDatekey >= (first or 0)))
                if first and watched:
                    queries.append(
                        reading.days(level, cycles.LoadDatekey < first, cycles.SeriesKey.in_(watched))
                    )
            if first:
                but = f", except {len(watched):,} in or around a slowdown" if watched else ""
                self.notes.append(f"{level} runs before {date_of(first)} are averaged by month{but}.")
        self._put("timed_day", *queries)

    def errors(self) -> None:
        packages = self._put("package_error", reading.errors(Level.PACKAGE))
        tasks = self._put("task_error", reading.errors(Level.TASK))
        (left_out,) = self._ask("errors", most_text=limits.ERROR_TEXT)
        if left_out or limits.ERRORS in (packages.num_rows, tasks.num_rows):
            self.notes.append(
                "Of the packages and tasks that failed most often, only the newest errors are here."
            )

    def changes(self) -> list[tuple[int, int]]:
        """Series of batches, each with the day of a lasting change."""
        found = self._work.run("report/changes").fetchall()
        if len(found) > limits.COMPARISONS:
            self.notes.append(
                f"Before and after compares {limits.COMPARISONS} of {len(found)} lasting changes."
            )
        return found[: limits.COMPARISONS]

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
