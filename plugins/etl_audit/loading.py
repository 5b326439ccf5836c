"""A load or a backfill: sources extract side by side, while what has arrived is derived."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from datetime import date, timedelta

from etl_audit.config import Config
from etl_audit.db.workspace import Workspace
from etl_audit.derive.rebuild import SHORTEST_WINDOW
from etl_audit.derive.run import derive
from etl_audit.errors import AuditError, ConfigError
from etl_audit.extract.attempts import Attempt
from etl_audit.extract.erase import erase_held_text
from etl_audit.extract.forget import LoadDates, forget_never_loaded
from etl_audit.extract.run import Period, extract
from etl_audit.sources.base import Source
from etl_audit.warehouse.compaction import compact
from etl_audit.warehouse.history import rename_source, stored_sources
from etl_audit.warehouse.indexes import build_indexes, put_off_indexes
from etl_audit.warehouse.passed_over import in_short, read_passed_over
from etl_audit.warehouse.raw import has_long_texts
from etl_audit.warehouse.store import FACTS_LOCK, Warehouse, source_lock
from etl_audit.warehouse.tables.loading import derivations

log = logging.getLogger(__name__)

SOURCES_AT_ONCE = 4
# A long read is derived as it arrives, each time this many rows are waiting.
BACKLOG_ROWS = 300_000
LOADS_PER_COMPACTION = 30

# A callback that gets the name of the current work, and the share of it that is done.
Progress = Callable[[str, float], None]


def _no_progress(work: str, done: float) -> None:
    pass


def load(config: Config, names: Sequence[str] = (), progress: Progress = _no_progress) -> list[Attempt]:
    """Take what is new from the named sources, or from all. A source that fails has its ``error`` set."""
    return _run(config, names, None, progress)


def backfill(
    config: Config, first: date, last: date, names: Sequence[str] = (), progress: Progress = _no_progress
) -> list[Attempt]:
    """Read the nights of these load dates again, both included."""
    _require_order(first, last)
    return _run(config, names, (first, last), progress)


def forget_load_dates(config: Config, dates: LoadDates, confirm: Callable[[str], bool]) -> bool:
    """Remove the raw rows of those dates and all that was made from them, if ``confirm`` agrees to what would go."""
    _require_order(dates.first, dates.last)
    source = dates.source
    with config.open_warehouse() as warehouse, warehouse.session() as session, Workspace() as workspace:
        rows, runs = dates.count_rows(session, workspace), dates.count_runs(session)
        span = "from {:%Y-%m-%d %H:%M} to {:%Y-%m-%d %H:%M}".format(*dates.edges(session))
    if not rows:
        raise ConfigError(f"Source {source.name} holds no rows {span}.")
    # With the warehouse closed, so that a question nobody answers holds up no load.
    if not confirm(f"Source {source.name} holds {rows:,} raw rows {span}, with {runs:,} runs."):
        return False
    with config.open_warehouse() as warehouse:
        with warehouse.session(source_lock(source.name), FACTS_LOCK) as session, Workspace() as workspace:
            dates.remove(session, workspace)
            session.commit()
        derive(warehouse, config, source, lambda done: None)
    return True


def forget_snapshots(
    config: Config, name: str, first: date, last: date, confirm: Callable[[str], bool]
) -> bool:
    from etl_audit.health.load import count_snapshots, remove_snapshots

    _require_order(first, last)
    with config.open_warehouse() as warehouse, warehouse.session() as session:
        held = count_snapshots(session, name, first, last)
    if not held:
        raise ConfigError(f"Source {name} holds no snapshot from {first} to {last}.")
    if not confirm(f"Source {name} holds {held:,} snapshot{'s' * (held > 1)} from {first} to {last}."):
        return False
    with config.open_warehouse() as warehouse, warehouse.session(source_lock(name), FACTS_LOCK) as session:
        remove_snapshots(session, name, first, last)
        session.commit()
    return True


def _require_order(first: date, last: date) -> None:
    if first > last:
        raise ConfigError(f"The dates start on {first}, after their end on {last}. Swap them.")


@contextmanager
def _failing_alone(attempt: Attempt) -> Iterator[None]:
    """Keep a source's error in its attempt, so that the other sources go on."""
    try:
        yield
    except AuditError as error:
        attempt.error = attempt.error or type(error)(f"Source {attempt.source}: {error}")


def _run(config: Config, names: Sequence[str], period: Period | None, progress: Progress) -> list[Attempt]:
    attempts = [Attempt(name, "backfill" if period else "load") for name in config.select_names(names)]
    reads: dict[Future[None], tuple[Source, Attempt]] = {}
    snapshots: list[Future[None]] = []
    stop = threading.Event()

    def read(source: Source, attempt: Attempt) -> None:
        with _failing_alone(attempt):
            _take_over_history(warehouse, source.name, source.renamed_from)
            extract(warehouse, source, period, attempt, config.sources, stop)

    def build(source: Source, attempt: Attempt) -> None:
        with _failing_alone(attempt):
            if attempt.rows_added * source.row_weight >= BACKLOG_ROWS:
                put_off_indexes(warehouse)
            derive(warehouse, config, source, lambda done: progress(f"Building {source.name}", done))

    # A load has threads of its own. Within a statement, DuckDB's would spin while they wait for each other.
    with config.open_warehouse(threads=1) as warehouse, ThreadPoolExecutor(SOURCES_AT_ONCE) as pool:
        if erase_held_text(warehouse, config.sources.values()):
            for attempt in attempts:
                attempt.has_erased_text = True
        forget_never_loaded(warehouse, config.source_names)
        try:
            for attempt in attempts:
                if source := config.sources.get(attempt.source):
                    reads[pool.submit(read, source, attempt)] = source, attempt
                elif attempt.source in config.databases:
                    snapshots.append(pool.submit(_snapshot, warehouse, config, attempt))
                else:
                    _record_fault(warehouse, attempt, config.faults[attempt.source])
            derived = dict.fromkeys(reads, (0, timedelta()))
            while reads:
                wait(reads, timeout=0.05, return_when="FIRST_COMPLETED")
                for future, (source, attempt) in list(reads.items()):
                    progress(f"Reading {source.name}", 1.0 if future.done() else attempt.done)
                    if future.done():
                        future.result()
                        # Also after a failed read: committed chunks and changed settings still apply.
                        build(*reads.pop(future))
                        with _failing_alone(attempt), warehouse.session() as session:
                            attempt.finish(session)
                            for line in in_short(read_passed_over(session, source.name)):
                                log.warning("Source %s: %s", source.name, line)
                    elif not (period or attempt.error) and _has_backlog(source, attempt, *derived[future]):
                        derived[future] = attempt.rows_added, attempt.span
                        build(source, attempt)
            for future in snapshots:
                future.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        build_indexes(warehouse)
        is_due = any(attempt.number and attempt.number % LOADS_PER_COMPACTION == 0 for attempt in attempts)
        if is_due and warehouse.dialect == "duckdb":
            with warehouse.session() as session:
                compact(session)
    return attempts


def _snapshot(warehouse: Warehouse, config: Config, attempt: Attempt) -> None:
    from etl_audit.health.load import take_snapshot

    with _failing_alone(attempt):
        _take_over_history(warehouse, attempt.source, config.databases[attempt.source].renamed_from)
        take_snapshot(warehouse, config, attempt)
    with _failing_alone(attempt), warehouse.session() as session:
        attempt.finish(session)


def _record_fault(warehouse: Warehouse, attempt: Attempt, fault: str) -> None:
    """Store a mistake in a source's settings as a failed load, so that BI tools can show it too."""
    attempt.error = ConfigError(f"Source {attempt.source}: {fault}")
    with _failing_alone(attempt), warehouse.session(source_lock(attempt.source), FACTS_LOCK) as session:
        attempt.begin(session)
        # Meanwhile its facts cannot follow those of other sources, so its next load derives them all again.
        session.execute(derivations.update().where(derivations.c.Source == attempt.source).values(Digest=""))
        attempt.finish(session)


def _has_backlog(source: Source, attempt: Attempt, derived_rows: int, derived_span: timedelta) -> bool:
    if has_long_texts(attempt.rows_read, attempt.bytes_read):
        return False
    weight = (attempt.rows_added - derived_rows) * source.row_weight
    return weight >= BACKLOG_ROWS and attempt.span - derived_span >= SHORTEST_WINDOW


def _take_over_history(warehouse: Warehouse, name: str, renamed_from: str | None) -> None:
    if not renamed_from:
        return
    with warehouse.session(source_lock(name), FACTS_LOCK) as session:
        if renamed_from in stored_sources(session):
            rename_source(session, renamed_from, name)
            session.commit()
