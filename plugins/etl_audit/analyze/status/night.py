"""How the latest night of one series went, or is going."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from etl_audit.analyze import words
from etl_audit.analyze.runs import STOPPED, Level, Run
from etl_audit.analyze.stats.calendar import Calendar
from etl_audit.analyze.stats.causes import is_slow
from etl_audit.analyze.stats.grid import to_date
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.occasions import is_expected
from etl_audit.analyze.stats.patience import is_hung
from etl_audit.analyze.stats.routine import Routine
from etl_audit.analyze.tree.progress import outlook
from etl_audit.analyze.tree.stops import NEVER_MADE_GOOD, STOPPED_AT, Stops, what_stopped, with_error
from etl_audit.warehouse.session import Session

State = Literal["finished", "failed", "running", "not started"]


@dataclass(frozen=True)
class BatchStatus:
    """Times are on the source's wall clock. ``summary`` says it all in a sentence or two.

    ``margin_sec`` is the time from the end, or the expected end, to the deadline: negative if that is missed.
    """

    source: str
    phase: str
    system: str
    state: State
    summary: str
    needs_attention: bool
    date: dt.date | None = None
    status: str | None = None
    batch_key: int | None = None
    usual_start: dt.datetime | None = None
    start: dt.datetime | None = None
    end: dt.datetime | None = None
    expected_end: dt.datetime | None = None
    deadline: dt.datetime | None = None
    duration_sec: float | None = None
    baseline_sec: float | None = None
    margin_sec: float | None = None


class _Outcome(NamedTuple):
    state: State
    is_odd: bool
    clauses: list[str]
    seconds: float | None
    end_utc: dt.datetime | None = None  # or the expected one


class LatestNight:
    """As of the last read of its log, in UTC. ``unended`` are the runs that its batch has ``left_open``."""

    def __init__(
        self,
        session: Session,
        nights: Nights,
        calendar: Calendar,
        latest: Run,
        routine: Routine,
        unended: Sequence[Run] = (),
    ) -> None:
        self.routine, self._unended = routine, unended
        self._session, self.nights, self.calendar, self.latest = session, nights, calendar, latest
        self.as_of = max(calendar.read or latest.first_seen, latest.first_seen)
        self._attempts = nights.attempts(latest)
        self._batch, self.day = self._attempts[-1], nights.day_of(latest)
        self._usual = nights.baseline_sec(self._batch)
        own = nights.of_series(latest.series)
        self._same_date = own[(nights.day[own] == self.day) & (nights.start[own] < self._batch.first_seen)]
        # Of a job that runs many times a day, only the first success has a deadline.
        self._due = None if nights.succeeded[self._same_date].any() else self._batch.deadline_utc

    def status(self) -> BatchStatus:
        batch, latest = self._batch, self.latest
        ways = {"Succeeded": self._finished, "Running": self._running}
        ways["Skipped"] = lambda: _Outcome("finished", False, ["Skipped"], None)
        state, is_odd, clauses, seconds, end = ways.get(batch.status, self._stopped)()
        margin = round((self._due - end).total_seconds()) if self._due and end else None
        deadline = self._due and self.calendar.local(self._due)
        summary = sentence([*clauses, margin_clause(margin, deadline)])
        is_late = (
            margin < 0
            if margin is not None
            else bool(self._due and self._due < self.as_of and state == "running")
        )
        if latest.key != batch.key and latest.start:
            outcome = "still runs" if latest.status == "Running" else latest.status.lower()
            summary += f" A later run, of {latest.start:%H:%M}, {outcome}."
        return BatchStatus(
            batch.source,
            batch.phase,
            batch.system,
            state,
            summary,
            (is_odd or is_late or self._later_run_matters()) and not self.routine.is_unwatched,
            date=to_date(self.day),
            status=batch.status,
            batch_key=batch.key,
            start=self._attempts[0].start,
            end=batch.end,
            expected_end=self.calendar.local(end) if end and state != "finished" else None,
            deadline=deadline,
            duration_sec=seconds,
            baseline_sec=self._usual,
            margin_sec=margin,
        )

    def _finished(self) -> _Outcome:
        batch, seconds, failures = self._batch, self._batch.seconds, self._failures()
        if batch.end_utc and len(self._attempts) > 1:
            seconds = (batch.end_utc - self._attempts[0].first_seen).total_seconds()
        # A retry that cost little, and one of a frequent job's runs, make no bad night.
        is_odd = (len(self._attempts) > 1 and not self.routine.is_frequent) or self._is_slow(
            seconds, bool(failures)
        )
        is_odd |= (
            bool(failures) and batch.series in self.nights.history.totalled and not self.routine.is_frequent
        )
        took = "" if seconds is None else f" after {self._against_usual(seconds)}"
        clauses = [f"Ended{_at(batch.end)}{took}{failures}"]
        culprit, stands = (
            what_stopped(self._session, self.nights, self._attempts) if failures else (None, False)
        )
        if culprit and stands:  # then its end says nothing of when the data was ready
            return _Outcome(
                "finished", self._is_outage(), [*clauses, with_error(culprit, NEVER_MADE_GOOD)], seconds
            )
        stops = Stops(self._session, self.nights, self._unended) if self._unended else None
        if names := [run.name for run in self._unended if stops and stops.stands(run)]:
            clauses.append(f"{words.listed(names)} logged no end")
            return _Outcome("finished", is_odd or not self.routine.is_frequent, clauses, seconds)
        return _Outcome("finished", is_odd, clauses, seconds, batch.end_utc)

    def _running(self) -> _Outcome:
        seconds, failures = (self.as_of - self._batch.first_seen).total_seconds(), self._failures()
        end = work = None
        if self._batch.level is Level.BATCH:
            end, work, _ = outlook(self._session, self.nights, self._batch, self.as_of)
        clauses = [f"Running for {self._against_usual(seconds)}{failures}"]
        if work:
            clauses.append(f"it is in {work.name}")
        if self._hangs(self._batch):
            clauses.append("it is far over its usual time, and may be stuck")
        if end and end > self.as_of:
            clauses.append(f"expected to end at {self.calendar.local(end):%H:%M}")
        return _Outcome(
            "running",
            (bool(failures) and self._is_outage()) or self._hangs(self._batch),
            clauses,
            seconds,
            end,
        )

    def _stopped(self) -> _Outcome:
        batch, end = self._batch, None
        culprit, _ = what_stopped(self._session, self.nights, [batch])
        clauses = [f"{batch.status}{_at(batch.end)}"]
        if culprit:
            clauses.append(f"it {with_error(culprit, STOPPED_AT)}")
        if self._due and self.as_of < self._due:
            end = outlook(self._session, self.nights, batch, self.as_of).end
        if end:
            clauses.append(f"restarted at once, it would end at {self.calendar.local(end):%H:%M}")
        return _Outcome("failed", self._is_outage(), clauses, batch.seconds, end)

    def _later_run_matters(self) -> bool:
        """A rerun of the whole batch that fails can leave its tables half loaded."""
        is_later = self.latest.key != self._batch.key
        return is_later and (self.latest.status in STOPPED or self._hangs(self.latest))

    def _hangs(self, batch: Run) -> bool:
        so_far = (self.as_of - batch.first_seen).total_seconds()
        is_stuck = is_hung(self.nights, self.calendar, batch, self.as_of)
        return is_stuck and self.routine.minds_hanging(so_far, self._usual)

    def _is_outage(self) -> bool:
        nights, own = self.nights, self.nights.of_series(self.latest.series)
        good = own[nights.succeeded[own] & (nights.failed_runs[own] == 0)]
        down = own[(own > good.max(initial=-1)) & (nights.status[own] != "Running")]
        since = nights.start[down[0]].item() if len(down) else self.as_of
        return self.routine.minds_outage(len(down), (self.as_of - since).total_seconds())

    def _is_slow(self, seconds: float | None, had_failures: bool) -> bool:
        place, history = self.nights.place(self._batch), self.nights.history
        if seconds is None or self._usual is None or place is None:
            return False
        if not self.routine.minds_delay(seconds - self._usual):
            return False
        entry = self.nights.entry[place]
        is_explained = is_expected(self.calendar, history, entry, history.seconds, history.baseline_seconds)
        return had_failures or (bool(is_slow(seconds, self._usual)) and not is_explained)

    def _against_usual(self, seconds: float) -> str:
        usually = "" if self._usual is None else f" (usually {words.duration(self._usual)})"
        return words.duration(seconds) + usually

    def _failures(self) -> str:
        """What failed on the way, in any log."""
        if len(self._attempts) > 1:
            return f", with {words.counted(len(self._attempts) - 1, 'failed attempt')}"
        count = self._batch.failed_runs or 0
        if self._batch.series in self.nights.history.totalled:
            count += int(np.isin(self.nights.status[self._same_date], STOPPED).sum())
        return f", with {words.counted(count, 'failed run')}" if count else ""


def _at(moment: dt.datetime | None) -> str:
    return f" at {moment:%H:%M}" if moment else ""


def margin_clause(seconds: float | None, deadline: dt.datetime | None) -> str:
    if seconds is None:
        return f"its deadline is {deadline:%H:%M}" if deadline else ""
    side = "before" if seconds >= 0 else "after"
    return f"{words.duration(abs(seconds))} {side} its {deadline:%H:%M} deadline"


def sentence(clauses: list[str]) -> str:
    return "; ".join(filter(None, clauses)) + "."
