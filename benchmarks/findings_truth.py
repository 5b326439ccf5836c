"""What a row of aud.Findings is about, by the truth of the ordinary estate."""

import datetime as dt
from collections.abc import Iterator

from etl_audit.simulate.estate import NIGHTLY_JOB, Incident, Night, OrdinaryEstate, design
from etl_audit.simulate.estate.calendar import moment_of
from etl_audit.simulate.estate.options import CREEP_NIGHTS
from etl_audit.simulate.estate.other_jobs import COMMANDS, OUTAGE_ERROR, outage_span
from etl_audit.simulate.estate.truth import NEWS_NIGHTS
from findings_replay import morning_of
from scoring import Row, date_of

NOTICE_SEC = 600
DAY = dt.timedelta(1)
_CREEP_SHOWS_NIGHTS, _CREEP_SHOWS_GROWTH = 30, 0.25
# The days by which a lasting change may be dated early and late.
_DATED = {"step": (7, 14), "creep": (28, CREEP_NIGHTS + 14), "dropped": (1, 7)}
# What only holds other work: the job, its steps, and the masters.
_AROUND = {None, design.STAGE_MASTER, design.LOAD_MASTER, *design.STEPS} - {design.FEED}
_GROWTH = ("step", "creep")
_OUTAGE_WORDS = OUTAGE_ERROR.partition(" for ")[0]


def label(incident: Incident) -> str:
    if incident.kind == "rows":
        return "empty load" if not incident.size else "fewer rows" if incident.size < 1 else "more rows"
    return incident.kind


def covers(finding: Row, date: dt.date) -> bool:
    return date_of(finding["Datekey"]) <= date <= date_of(finding["LastDatekey"])


def is_nightly(finding: Row) -> bool:
    """Any of the three logs may tell of the nightly job's work."""
    return finding["ETLPhase"] not in COMMANDS


class Truth:
    def __init__(self, estate: OrdinaryEstate) -> None:
        self.estate, self.nights = estate, {night.date: night for night in estate.nights}

    def knowable_on(self, incident: Incident) -> dt.date:
        """The morning by which it must have been told. Never, if its work is dropped before then."""
        due = self.nights_after(incident.date, NEWS_NIGHTS) if incident.lasts else incident.date + DAY
        if incident.kind == "creep":
            grown = min(round(CREEP_NIGHTS * _CREEP_SHOWS_GROWTH / (incident.size - 1)), CREEP_NIGHTS)
            due = incident.date + DAY * max(grown, _CREEP_SHOWS_NIGHTS)
        drops = (
            each
            for each in self.estate.incidents
            if each.kind == "dropped" and incident.date < each.date < due
        )
        is_cut_short = any((each.package, each.item) == (incident.package, incident.item) for each in drops)
        return dt.date.max if is_cut_short else due

    def nights_after(self, date: dt.date, count: int) -> dt.date:
        """Counting only those with an ordinary load."""
        later = [
            night.date for night in self.nights.values() if night.date > date and night.day == "ordinary"
        ]
        return later[count - 1] if len(later) >= count else dt.date.max

    def is_calm(self, date: dt.date) -> bool:
        """Nothing planted is news that morning."""
        since, until = morning_of(self.estate, date - DAY), morning_of(self.estate, date)
        for incident in self.estate.incidents:
            if incident.kind == "outage":
                begin, end = map(moment_of, outage_span(incident, self.estate.calendar))
                if begin < until and since < end:
                    return False
            elif incident.date == date:
                return False
        return not (date in self.nights and self.nights[date].incidents)

    def tells(self, finding: Row, incident: Incident) -> bool:
        """With the right kind, place and date."""
        kind = finding["Kind"]
        if incident.kind == "missing":
            return (kind, finding["ETLPhase"]) == ("missing", NIGHTLY_JOB) and covers(finding, incident.date)
        if incident.kind == "outage":
            is_failure = (kind, finding["ETLPhase"]) == ("failure", design.POLL_JOB)
            return is_failure and covers(finding, incident.date) and _OUTAGE_WORDS in finding["Summary"]
        if kind not in _right_kinds(incident) or not self.is_at(finding, incident):
            return False
        # Only the audit table has rows, and it has no tasks.
        if kind not in ("volume", "dropped") and not finding["TaskName"] and incident.kind != "late_feed":
            return False
        if incident.lasts:
            early, late = _DATED[incident.kind]
            return -early <= (date_of(finding["Datekey"]) - incident.date).days <= late
        return covers(finding, incident.date)

    def is_at(self, finding: Row, incident: Incident) -> bool:
        """At its task, or at that task's package. A package that was renamed is right by either name."""
        estate = self.estate
        return any(
            finding["PackageName"] in (name, estate.calendar.name(name, dt.date.max))
            and finding["Item"] == incident.item
            and finding["TaskName"] in (None, task.name)
            for task in estate.design.struck_by(incident)
            for name in [estate.design.packages[task.package].name]
        )

    def is_planted(self, finding: Row) -> bool:
        return any(self.is_about(finding, incident) for incident in self.estate.incidents)

    def is_about(self, finding: Row, incident: Incident) -> bool:
        """It tells the incident, however roughly, or tells what the incident did to its night."""
        kind = finding["Kind"]
        if self.tells(finding, incident):
            return True
        if finding["ETLPhase"] == design.REBUILD_JOB:  # which ran in that night, and so not on Sunday
            return (
                incident.kind == "contention" and 0 <= (date_of(finding["Datekey"]) - incident.date).days < 7
            )
        if incident.kind == "outage":  # which can reach into the next load date
            days = (date_of(finding["Datekey"]) - incident.date).days
            is_then = covers(finding, incident.date) or (days == 1 and _OUTAGE_WORDS in finding["Summary"])
            return (kind, finding["ETLPhase"]) == ("failure", design.POLL_JOB) and is_then
        if not is_nightly(finding):
            return False
        if incident.kind == "missing":
            return kind in ("missing", "deadline") and covers(finding, incident.date)
        nights = [night for night in self._nights_of(finding) if incident.holds_on(night.date)]
        is_around = finding["PackageName"] in _AROUND
        if kind == "failure":
            return incident.kind == "failure" and bool(nights)
        if kind == "deadline" and not finding["PhaseBatchKey"]:  # a forecast
            return incident.kind == "creep" and bool(nights)
        if kind == "volume":
            return incident.changes_rows and self.is_at(finding, incident) and bool(nights)
        if kind in _GROWTH:
            if incident.kind not in _GROWTH or not nights:
                return False
            return self.is_at(finding, incident) or (
                is_around and nights[-1].cost_sec([incident]) >= NOTICE_SEC
            )
        if kind not in ("spike", "stuck", "deadline"):
            return False
        nights = [night for night in nights if incident in night.incidents]
        if is_around or kind != "spike":
            causes = (cause for night in nights for cause in night.causes)
            return any(cause.incident == incident and cause.seconds >= NOTICE_SEC for cause in causes)
        return self.is_at(finding, incident) and bool(nights)

    def is_costly(self, finding: Row) -> bool:
        """What it names cost the nightly job its deadline, or NOTICE_SEC. A heavy day of the calendar is no cost."""
        nights, kind = list(self._nights_of(finding)), finding["Kind"]
        if not nights or not is_nightly(finding):
            return False
        is_around = finding["PackageName"] in _AROUND
        if kind in _GROWTH:
            return is_around and _usual_sec(nights[-1]) - _usual_sec(nights[0]) >= NOTICE_SEC
        if kind in ("deadline", "stuck"):
            is_forecast = not finding["PhaseBatchKey"]
            return not is_forecast and not all(night.met_deadline for night in nights)
        for night in nights if kind == "spike" else ():
            cost = sum(cause.seconds for cause in night.causes if self.is_at(finding, cause.incident))
            cost = night.duration_sec - night.undisturbed_sec if is_around else cost
            if cost >= NOTICE_SEC or 0 < (night.first_success - night.deadline).total_seconds() <= cost:
                return True
        return False

    def of_night(self, date: dt.date) -> str:
        if not (night := self.nights.get(date)):
            return f"truth of {date}: no load"
        causes = "".join(
            f"; {cause.incident.kind if cause.incident in night.incidents else 'outlier'} in "
            f"{'/'.join(filter(None, (cause.package, cause.item, cause.task)))} cost {cause.seconds / 60:.0f} min"
            for cause in night.causes[:4]
        )
        return (
            f"truth of {date}: {night.day}, {'in time' if night.met_deadline else 'late'}, "
            f"{night.duration_sec / 60:.0f} min, undisturbed {night.undisturbed_sec / 60:.0f}{causes}"
        )

    def _nights_of(self, finding: Row) -> Iterator[Night]:
        first, last = date_of(finding["Datekey"]), date_of(finding["LastDatekey"])
        return (night for date, night in self.nights.items() if first <= date <= last)


def _right_kinds(incident: Incident) -> tuple[str, ...]:
    if incident.kind == "rows":
        return ("volume",) if incident.size < 1 else ("spike", "volume")
    return (incident.kind,) if incident.lasts or incident.kind == "failure" else ("spike",)


def _usual_sec(night: Night) -> float:
    return (night.earliest_end(night.start) - night.start).total_seconds()
