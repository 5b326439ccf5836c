"""Finds the batch that matters among a log's nightly work, and a deadline for it."""

import math
import re
from dataclasses import dataclass
from datetime import date

from etl_audit.db.workspace import Workspace
from etl_audit.derive.sites import is_trial
from etl_audit.patterns import words_of
from etl_audit.setup.overlap import Sample

_UPKEEP = re.compile(
    r"back ?up|index|integrity|dbcc|checkdb|\bstat(istic)?s\b|clean ?up|purge"
    r"|shrink|defrag|maint|subplan|syspolicy|\bdba\b"
)
_FILLERS = {"dtsx", "pkg", "wf"}
_HOUR = 3600
# Nobody waits for a night's data before the working day, and the next load date begins in the evening.
_EARLIEST_DEADLINE, _LATEST_DEADLINE = 6, 17


@dataclass(frozen=True)
class Nightly:
    """Ends are in seconds from the load date's midnight."""

    phase: str
    usual_sec: float
    usual_end: float
    late_end: float  # the 90th percentile, of nights that succeeded at once
    seconds: dict[date, float | None]
    starts_packages: bool

    @property
    def weight(self) -> float:
        """A copy on trial counts for little, and a job that starts packages is surely ETL."""
        return self.usual_sec * (4 if self.starts_packages else 1) / (100 if is_trial(self.phase) else 1)

    @property
    def deadline(self) -> str | None:
        """A whole hour that nine nights in ten meet, and a usual one with an hour to spare."""
        hour = max(math.ceil(max(self.late_end, self.usual_end + _HOUR) / _HOUR), _EARLIEST_DEADLINE)
        return f"{hour:02}:00" if hour <= _LATEST_DEADLINE else None

    @property
    def usual_end_time(self) -> str:
        return "{:02}:{:02}".format(*divmod(int(self.usual_end // 60) % (24 * 60), 60))


def nightly_work(workspace: Workspace, sample: Sample) -> list[Nightly]:
    """The weightiest first. Backups and other upkeep are left out."""
    found = []
    for phase, *figures in workspace.run("setup/nightly").fetchall():
        usual_sec, usual_end, late_end, seconds = figures
        work = Nightly(phase, usual_sec, usual_end, late_end, seconds, phase in sample.jobs)
        if work.starts_packages or (len(seconds) >= 3 and not _is_upkeep(phase)):
            found.append(work)
    return sorted(found, key=lambda work: -work.weight)


def _is_upkeep(name: str) -> bool:
    return bool(_UPKEEP.search(" ".join(words_of(name)).lower()))


def likely_batches(workspace: Workspace) -> list[dict[str, str]]:
    found = [
        ends for ends in workspace.run("setup/likely_batches").fetchall() if not all(map(_is_upkeep, ends))
    ]
    phases = [phase_name(first, last) for first, last in found]
    return [
        {
            "phase": phase if phases.count(phase) == 1 else f"{first} to {last}"[:200],
            "first": first,
            "last": last,
        }
        for phase, (first, last) in zip(phases, found, strict=True)
    ]


def phase_name(first: str, last: str) -> str:
    """A master package's name, or the words that both ends share: Staging for StartStaging to EndStaging."""
    if first == last:
        return first
    others = {word.lower() for word in words_of(last)} - _FILLERS
    shared = [word for word in words_of(first) if word.lower() in others and not word.isdigit()]
    return " ".join(shared) or "Nightly"
