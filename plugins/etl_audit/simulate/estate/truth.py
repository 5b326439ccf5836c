"""What is known of a night. It comes from playing the night again, never from the logs."""

import datetime as dt
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from etl_audit.simulate.estate.calendar import instant_of, moment_of
from etl_audit.simulate.estate.design import REBUILD_JOB
from etl_audit.simulate.estate.incidents import outliers
from etl_audit.simulate.estate.options import Incident
from etl_audit.simulate.estate.runs import Run
from etl_audit.simulate.estate.schedule import Player
from etl_audit.simulate.estate.workload import Workloads

SLOW_SEC = 20 * 60
# A step is a cause for so many nights, and then the usual. A creep is never the cause of one night.
NEWS_NIGHTS = 7


@dataclass(frozen=True)
class Attempt:
    start: dt.datetime
    end: dt.datetime
    steps: tuple[str, ...]
    error: str | None


@dataclass(frozen=True)
class Cause:
    package: str  # by its name that night; for the feed, the step
    task: str | None
    item: str | None
    cause: str  # rows, throughput, contention, retry; or unknown, for work that has no rows
    neighbour: str | None
    saved_sec: float  # how much sooner the night ends without it
    alone_sec: float  # what it adds to the undisturbed night
    incident: Incident

    @property
    def seconds(self) -> float:
        """Two slow lanes hide each other, so that neither saves much. Hence the mean of both figures."""
        return (self.saved_sec + self.alone_sec) / 2


class Night:
    """``incidents`` are those planted that are news tonight, and ``outliers`` the draws from the heavy tails."""

    def __init__(self, workloads: Workloads, date: dt.date, planted: Iterable[Incident]) -> None:
        self._workloads, self.date, self.day = workloads, date, workloads.calendar.day(date)
        begun = [each for each in planted if each.holds_on(date) and each.kind != "outage"]
        self.incidents = tuple(each for each in begun if self._is_news(each))
        self._settled = tuple(each for each in begun if not self._is_news(each))
        self.outliers = outliers(workloads.options, workloads.design, date)
        self.jobs = self._play(self.incidents + self.outliers)

        self.attempts = tuple(
            Attempt(
                moment_of(job.start), moment_of(job.end), tuple(step.name for step in job.inside), job.error
            )
            for job in self.jobs
        )
        self.start, self.first_success = self.attempts[0].start, self.attempts[-1].end
        self.duration_sec = self.jobs[-1].end - self.jobs[0].start
        self.deadline = moment_of(workloads.calendar.at(date, workloads.options.deadline))
        self.met_deadline = self.first_success <= self.deadline

    @cached_property
    def undisturbed_sec(self) -> float:
        """Without its incidents and outliers. The day's rows, the noise and the order of the queue stay."""
        return self._seconds(())

    @property
    def is_slow(self) -> bool:
        return self.duration_sec - self.undisturbed_sec >= SLOW_SEC

    @cached_property
    def causes(self) -> list[Cause]:
        """The incidents and outliers that cost the night a minute or more, the greatest first."""
        found = map(self._cause, self.incidents + self.outliers)
        return sorted((cause for cause in found if cause.seconds >= 60), key=lambda cause: -cause.seconds)

    def cost_sec(self, incidents: Collection[Incident]) -> float:
        """How much sooner the night ends without these incidents or outliers, be they news or not."""
        others = [each for each in self._settled + self.incidents + self.outliers if each not in incidents]
        jobs = Player(self._workloads, self._workloads.on(self.date, others)).night()
        return self.jobs[-1].end - jobs[-1].end

    def earliest_end(self, moment: dt.datetime) -> dt.datetime:
        """What could be known at that moment: all that is left, at its usual pace."""
        workloads = self._workloads
        load = workloads.on(self.date, self._settled + self.incidents + self.outliers)
        usual = workloads.on(self.date, self._settled, usual=True)
        return moment_of(Player(workloads, load, known_until=instant_of(moment), usual=usual).night()[-1].end)

    def _is_news(self, incident: Incident) -> bool:
        # A lasting change from the first night on is how the estate has always been.
        if incident.kind == "step" and incident.date > self._workloads.calendar.first:
            return (self.date - incident.date).days < NEWS_NIGHTS
        return not incident.lasts

    def _play(self, news: Iterable[Incident]) -> list[Run]:
        return Player(self._workloads, self._workloads.on(self.date, (*self._settled, *news))).night()

    def _seconds(self, news: Iterable[Incident]) -> float:
        jobs = self._play(news)
        return jobs[-1].end - jobs[0].start

    def _cause(self, incident: Incident) -> Cause:
        task = self._workloads.design.struck_by(incident)[0]
        package = self._workloads.design.packages[task.package]
        if incident.kind in ("failure", "contention"):
            cause = "retry" if incident.kind == "failure" else "contention"
        else:
            cause = "unknown" if package.rows is None else "rows" if incident.changes_rows else "throughput"
        return Cause(
            self._workloads.calendar.name(package.name, self.date),
            task.name,
            incident.item,
            cause,
            REBUILD_JOB if cause == "contention" else None,
            saved_sec=self.cost_sec([incident]),
            alone_sec=self._seconds([incident]) - self.undisturbed_sec,
            incident=incident,
        )
