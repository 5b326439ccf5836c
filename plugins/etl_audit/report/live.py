"""Keeps a current report in a web server's memory, and has something to show while the warehouse is busy."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from etl_audit.config import Config, load_config
from etl_audit.errors import AuditError, TransientError
from etl_audit.report.document import empty_page, message_page, with_notice
from etl_audit.report.write import is_report, render
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import answers, delays, loading, plans
from etl_audit.warehouse.versions import NotLoadedError

# What is late or silent depends on the clock, so even an unchanged warehouse is read again after this long.
MAX_AGE_SEC = 900
LOCK_WAIT_SEC = 1
RETRY_SEC = 10
_BUSY = "The warehouse is busy, or still being read."


class _Built(NamedTuple):
    page: str
    state: object
    at: float


class LiveReport:
    """One thread builds it, however many people ask, and no request waits longer than ``patience_sec``."""

    def __init__(self, config_file: Path | None = None, patience_sec: float = 10) -> None:
        self._config_file, self._patience_sec = config_file, patience_sec
        self._builder = ThreadPoolExecutor(1, "etl-audit-report")
        self._lock = threading.Lock()
        self._pending: Future[str] | None = None
        self._built: _Built | None = None

    def page(self) -> tuple[str, bool]:
        """The page, and whether it is a report rather than a message that says why there is none."""
        try:
            config = load_config(self._config_file, needs_a_source=False)
        except AuditError as error:
            hint = "The API server finds the file through ETL_AUDIT_CONFIG."
            return message_page("The configuration cannot be read", f"{error} {hint}"), False
        with self._lock:
            if self._pending is None or self._pending.done():
                self._pending = self._builder.submit(self._current, config)
            pending = self._pending
        try:
            return pending.result(self._patience_sec), True
        except TimeoutError:
            problem, can_heal = _BUSY, True
        except NotLoadedError:
            # The tasks may keep their DuckDB file on a disk that this server does not have.
            if not self._earlier(config):
                return empty_page(), True
            problem, can_heal = "This server finds no history in the warehouse.", False
        except AuditError as error:
            problem, can_heal = str(error), isinstance(error, TransientError)
        if earlier := self._earlier(config):
            return with_notice(earlier, f"This is the report as last written. {problem}"), True
        retry_sec = RETRY_SEC if can_heal else None
        return message_page("The report is not ready", problem, retry_sec=retry_sec), False

    def _current(self, config: Config) -> str:
        with config.open_warehouse(read_only=True, wait_sec=LOCK_WAIT_SEC) as warehouse:
            with warehouse.snapshot() as session:
                state = (warehouse.place, config.sound_names, config.faults, _state(session))
            built = self._built
            if not built or built.state != state or time.time() - built.at > MAX_AGE_SEC:
                built = self._built = _Built(render(config, warehouse), state, time.time())
            return built.page

    def _earlier(self, config: Config) -> str | None:
        """The newer of the page in memory and the file that the nightly DAG wrote."""
        built, file = self._built, config.report
        if file.is_file() and is_report(file) and (not built or file.stat().st_mtime > built.at):
            return file.read_text(encoding="utf-8")
        return built.page if built else None


def _state(session: Session) -> list[Any]:
    """Differs after any load, analysis or ``ack`` that changed what the report shows."""
    counted = (loading.loads, loading.fact_changes)
    compared = (
        loading.derivations.c,
        answers.findings.c["FindingKey", "State", "Severity", "Stage", "LastDatekey"],
        answers.acknowledgements.c["FindingKey", "AcknowledgedUtc"],
        delays.delays.c["PhaseBatchKey", "InputDigest"],
        plans.plans.c["SeriesKey", "InputDigest"],
    )
    return [
        *(session.value(sa.select(sa.func.count()).select_from(table)) for table in counted),
        session.value(sa.select(sa.func.max(loading.loads.c.FinishedUtc))),
        *(set(session.rows(sa.select(*columns))) for columns in compared),
    ]


live_report = LiveReport()
