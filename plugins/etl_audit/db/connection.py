"""A connection to a source, which is given up when the server goes silent and opened anew after a brief fault."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import sqlalchemy as sa

from etl_audit.db import drivers
from etl_audit.db.address import describe
from etl_audit.db.watchdog import Watchdog
from etl_audit.errors import BriefError

log = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_AFTER_SEC = (1, 5)


def retried(attempt: Callable[[], T]) -> T:
    """For what only reads. A fault that outlasts the pauses is left to the next load, or to Airflow's retries."""
    for pause in RETRY_AFTER_SEC:
        try:
            return attempt()
        except BriefError as error:
            log.debug("Trying again in %d s: %s", pause, error)
            time.sleep(pause)
    return attempt()


class Connection:
    def __init__(self, url: sa.URL, timeout_sec: int) -> None:
        self._url, self._timeout_sec = url, timeout_sec
        self._watchdog = Watchdog(describe(url), timeout_sec)
        self._driver: drivers.Driver | None = None

    def open(self) -> drivers.Driver:
        if not self._driver:
            drivers.import_driver(self._url)  # which can be slow, and is no fault of the server's
            self._driver = self._watchdog.call(partial(drivers.open_driver, self._url, self._timeout_sec))
        return self._driver

    def fetch(self, sql: str) -> drivers.Parts:
        driver = self.open()
        parts = driver.fetch(sql)
        try:
            try:
                while (part := self._watchdog.call(partial(next, parts, None), driver.cancel)) is not None:
                    yield part
            finally:
                self._watchdog.leave(parts.close)
        except Exception:
            self._disconnect()  # it may be broken, and a new one costs little
            raise

    def close(self) -> None:
        self._disconnect()
        self._watchdog.stop()

    def _disconnect(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            self._watchdog.leave(driver.close)
