"""Gives up on a server that has stopped answering.

A driver's own timeout is kept by the server, or asks it to cancel and then waits for the answer. So the driver runs
in a thread that can be left behind.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

from etl_audit.errors import TransientError

T = TypeVar("T")

# A server that is only slow needs a moment to say that it has cancelled the statement.
GRACE_SEC, GRACE_SHARE = 1.5, 0.05


class Watchdog:
    """Runs all calls in one thread, as SQLite requires."""

    def __init__(self, place: str, timeout_sec: int) -> None:
        self._place, self._timeout_sec = place, timeout_sec
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._has_given_up = False
        # Not an executor, for whose threads Python waits when it exits.
        threading.Thread(target=self._work, name=f"source {place}", daemon=True).start()

    def call(self, function: Callable[[], T], cancel: Callable[[], object] | None = None) -> T:
        """``cancel`` is for a driver that has no timeout of its own."""
        if self._has_given_up or not self._comes(answer := self._submit(function), cancel):
            raise TransientError(
                f"{self._place} stopped answering, and was given up after the source's timeout of "
                f"{self._timeout_sec} s. Check the server and the network, and load again; nothing is lost."
            )
        return answer.result()

    def leave(self, function: Callable[[], object]) -> None:
        """For closing: never raises. Behind a call that was given up, it runs only if that ever returns."""
        answer = self._submit(function)
        if not self._has_given_up:
            self._comes(answer, None)

    def _submit(self, function: Callable[[], T]) -> Future[T]:
        answer: Future[T] = Future()
        self._calls.put((function, answer))
        return answer

    def _comes(self, answer: Future[Any], cancel: Callable[[], object] | None) -> bool:
        self._has_given_up = True  # which also holds if Ctrl-C ends the wait
        if not wait([answer], self._timeout_sec).done:
            if cancel:
                cancel()
            wait([answer], max(GRACE_SEC, self._timeout_sec * GRACE_SHARE))
        self._has_given_up = not answer.done()
        return not self._has_given_up

    def stop(self) -> None:
        self._calls.put(None)

    def _work(self) -> None:
        while call := self._calls.get():
            function, answer = call
            try:
                answer.set_result(function())
            except BaseException as error:
                answer.set_exception(error)
