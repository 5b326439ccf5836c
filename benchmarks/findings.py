"""Scores the findings and alerts on the simulated ordinary estate: logs in, aud.Findings and messages out.

    python benchmarks/findings.py --seeds 101 102
    python benchmarks/findings.py --seeds 1 --keep ../kept --misses

Months of history are loaded at once. Then `load` and `analyze` run at 07:00 each morning, and once more after
the last night. The estate's holidays are configured, and nothing is tuned. With --init, the
configuration is what `init` writes before the first load, and only the alerts' URL is added.

a  Told: on the last morning, a finding of any severity has the incident's kind, place and date. An incident is
   due on the next morning; a step or dropped work after 7 more ordinary nights; a creep after 30 nights, or
   once it has added 25% or is complete, if that is later. What is not due by the last morning is left out, told
   or not. What was due in the history is counted apart. A failed, late, missing or empty night must be alerted
   by the next morning.
b  Noise: an alert, other than a recovery, with no finding about a planted incident or about something that
   cost the nightly job 10 minutes or its deadline. The strict share allows only planted incidents.
c  Calm nights: those on which no incident begins or goes on. A step counts for 7 nights, and a creep or dropped
   work for its first.
d  Findings that do not hold still from one morning to the next.

Tune on seeds below 100, and report others.
"""

import argparse
import datetime as dt
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from etl_audit.simulate.estate import Incident, Options, OrdinaryEstate
from etl_audit.simulate.estate.truth import NEWS_NIGHTS
from findings_replay import Alert, Morning, replay
from findings_truth import DAY, NOTICE_SEC, Truth, covers, is_nightly, label
from scoring import Row, Score, date_of, described

# So that the replay has a holiday with a small load, closed days, and a year's end.
LAST_DATE = dt.date(2026, 1, 8)
CALM_NIGHTS = "c: calm nights"
FLAWS = (
    *("vanish", "vanish and appear again", "change kind", "change id"),
    *("reopen", "change while resolved", "share an id"),
)


class Judge:
    """Scores one replay. Its first morning brought the history, so that morning's alerts are not scored."""

    def __init__(self, estate: OrdinaryEstate, mornings: list[Morning], score: Score) -> None:
        self.estate, self.truth, self.mornings, self.score = estate, Truth(estate), mornings, score
        self.first, self.last = mornings[0], mornings[-1]
        self.alerts = [alert for morning in mornings for alert in morning.alerts if not alert.is_recovery]

    def miss(self, date: dt.date, *lines: str) -> None:
        self.score.miss(self.estate.options.seed, date, *lines)

    def incidents(self) -> None:
        self.score.totals["a: incidents left out, as too near the end"] += 0
        for incident in self.estate.incidents:
            if (due := self.truth.knowable_on(incident)) > self.last.date:
                self.score.totals["a: incidents left out, as too near the end"] += 1
                continue
            told = [row for row in self.last.findings if self.truth.tells(row, incident)]
            share = (
                "a: incidents of the history told" if due <= self.first.date + DAY else "a: incidents told"
            )
            self.score.count(share, bool(told))
            self.score.count(f"{share}, {label(incident)}", bool(told))
            if due > self.first.date + DAY:
                sent = (row for alert in self.alerts for row in alert.findings)
                self.score.count(
                    "a: incidents alerted", any(self.truth.is_about(row, incident) for row in sent)
                )
            if not told:
                self.miss(incident.date, f"not told: {incident}", *self._beside(incident))
            elif incident.mended and self.truth.nights_after(incident.mended, NEWS_NIGHTS) <= self.last.date:
                is_resolved = all(row["State"] == "resolved" for row in told)
                self.score.count("a: mended steps resolved", is_resolved)
                if not is_resolved:
                    self.miss(incident.mended, f"mended, and not resolved: {incident}", *map(described, told))

    def _beside(self, incident: Incident) -> Iterator[str]:
        yield self.truth.of_night(incident.date)
        for row in self.last.findings:
            is_near = incident.lasts or covers(row, incident.date)
            if self.truth.is_about(row, incident) or (is_near and self.truth.is_at(row, incident)):
                yield described(row)

    def bad_nights(self) -> None:
        for morning, following in pairwise(self.mornings[1:]):
            date = morning.date
            for what, rows in self._bad(date, morning.findings + following.findings):
                ids = {row["FindingId"] for row in rows}
                sent = [
                    each.date for each in self.alerts if ids & {row["FindingId"] for row in each.findings}
                ]
                is_alerted = any(day <= following.date for day in sent)
                self.score.count("a: bad nights alerted", is_alerted)
                self.score.count(f"a: bad nights alerted, {what}", is_alerted)
                self.score.count("a: bad nights alerted that same morning", any(day <= date for day in sent))
                if not is_alerted:
                    messages = map(_quoted, morning.alerts + following.alerts)
                    truth = self.truth.of_night(date)
                    self.miss(date, f"not alerted: {what}", truth, *map(described, rows), *messages)

    def _bad(self, date: dt.date, findings: list[Row]) -> Iterator[tuple[str, list[Row]]]:
        """Each way in which the night was bad, with the findings that say so."""
        own = [row for row in findings if is_nightly(row) and covers(row, date)]
        if night := self.truth.nights.get(date):
            if len(night.attempts) > 1:
                yield "failed", [row for row in own if row["Kind"] == "failure"]
            if not night.met_deadline:
                yield "late", [row for row in own if row["Kind"] == "deadline" and row["PhaseBatchKey"]]
        for incident in self.estate.incidents:
            if incident.date == date and label(incident) in ("missing", "empty load"):
                yield label(incident), [row for row in own if self.truth.tells(row, incident)]

    def noise(self) -> None:
        for alert in self.alerts:
            if alert.date > self.first.date:
                is_planted = any(map(self.truth.is_planted, alert.findings))
                is_noise = not is_planted and not any(map(self.truth.is_costly, alert.findings))
                self.score.count("b: alerts that are noise", is_noise)
                self.score.count("b: alerts that are noise, strictly", not is_planted)
                if is_noise:
                    self._show("noise", alert)

    def calm_nights(self) -> None:
        totals = self.score.totals
        for morning in self.mornings[1:]:
            if self.truth.is_calm(morning.date):
                news = [alert for alert in morning.alerts if not alert.is_recovery]
                unplanted = [alert for alert in news if not any(map(self.truth.is_planted, alert.findings))]
                night = self.truth.nights.get(morning.date)
                totals[CALM_NIGHTS] += 1
                totals["c: alerts, with recoveries"] += len(morning.alerts)
                totals["c: alerts, without recoveries"] += len(news)
                totals["c: alerts, without recoveries or late news of a planted incident"] += len(unplanted)
                totals["c: by the truth, nights that were late or lost 10 minutes to one outlier"] += bool(
                    night
                    and (not night.met_deadline or any(each.seconds >= NOTICE_SEC for each in night.causes))
                )
                for alert in unplanted:
                    if any(map(self.truth.is_costly, alert.findings)):  # the others are shown as noise
                        self._show("true, but on a calm night", alert)

    def _show(self, why: str, alert: Alert) -> None:
        dates = sorted({date_of(row["Datekey"]) for row in alert.findings}) or [alert.date]
        self.miss(
            alert.date, why, _quoted(alert), *map(described, alert.findings), *map(self.truth.of_night, dates)
        )

    def stillness(self) -> None:
        self.score.totals.update({f"d: findings that {flaw}": 0 for flaw in FLAWS})
        self.score.totals["d: findings"] += len(
            {row["FindingId"] for each in self.mornings for row in each.findings}
        )
        counted = set()
        for date, flaw, old, new in _flaws(self.mornings):
            if (flaw, old["FindingId"]) not in counted:
                counted.add((flaw, old["FindingId"]))
                self.score.totals[f"d: findings that {flaw}"] += 1
                changes = [
                    f"{name}: {old[name]} -> {new[name]}" for name in new or () if old[name] != new[name]
                ]
                self.miss(date, f"findings that {flaw}", described(old), *changes)


def _quoted(alert: Alert) -> str:
    return f"message ({alert.type}, {alert.date}): {alert.text}"


def _flaws(mornings: list[Morning]) -> Iterator[tuple[dt.date, str, Row, Row | None]]:
    """Each with the row as it was, and as it is."""
    before: dict[str, Row] = {}
    gone: dict[str, Row] = {}
    for morning in mornings:
        date, now = morning.date, {row["FindingId"]: row for row in morning.findings}
        yield from (
            (date, "share an id", row, None) for row in morning.findings if now[row["FindingId"]] != row
        )
        left = {key: row for key, row in before.items() if key not in now}
        for key, new in now.items():
            if old := before.get(key):
                if old["Kind"] != new["Kind"]:
                    yield date, "change kind", old, new
                if old["State"] == "resolved" and old != new:
                    yield date, "change while resolved" if new["State"] == "resolved" else "reopen", old, new
            elif old := _take_same(gone, new):
                yield date, "vanish and appear again", old, new
            elif old := _take_same(left, new):
                yield date, "change id" if old["Kind"] == new["Kind"] else "change kind", old, new
        yield from ((date, "vanish", old, None) for old in left.values())
        gone |= left
        before = now


def _take_same(rows: dict[str, Row], new: Row) -> Row | None:
    """Removes the row with that id, or else one that told the same thing. A step and a creep can be the same."""

    def what(row: Row) -> tuple[object, ...]:
        kind = "step" if row["Kind"] == "creep" else row["Kind"]
        return kind, row["ETLPhase"], row["PackageName"], row["Item"], row["TaskName"]

    same = (
        key
        for key, old in rows.items()
        if what(old) == what(new)
        and old["Datekey"] <= new["LastDatekey"]
        and new["Datekey"] <= old["LastDatekey"]
    )
    return rows.pop(new["FindingId"], None) or rows.pop(next(same, ""), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101])
    parser.add_argument("--history", type=int, default=120, help="nights that are loaded at once")
    parser.add_argument("--nights", type=int, default=60, help="nights that are replayed")
    parser.add_argument("--last-date", type=dt.date.fromisoformat, default=LAST_DATE)
    parser.add_argument("--tables", type=int, default=Options.tables)
    parser.add_argument("--incident-rate", type=float, default=Options.incident_rate)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--init", action="store_true", help="use the configuration that init writes")
    how.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep each morning's loaded warehouse, so that the next run repeats only analyze;\n"
        "empty it after a change to load or to a migration",
    )
    parser.add_argument("--misses", action="store_true", help="print each wrong thing beside the truth")
    asked = parser.parse_args()
    score = Score(asked.misses)
    for seed in asked.seeds:
        options = Options(
            seed,
            asked.history + asked.nights + 1,
            asked.last_date,
            tables=asked.tables,
            incident_rate=asked.incident_rate,
            all_incidents=True,
        )
        estate = OrdinaryEstate(options)
        mornings = replay(estate, options.dates[asked.history - 1 :], asked.keep, asked.init)
        judge = Judge(estate, list(mornings), score)
        for part in (judge.incidents, judge.bad_nights, judge.noise, judge.calm_nights, judge.stillness):
            part()
    weeks = score.totals[CALM_NIGHTS] / 7
    for line in score.lines():
        name = line.rpartition(": ")[0]
        is_rate = name.startswith("c: ") and name != CALM_NIGHTS and weeks
        print(f"{line} ({score.totals[name] / weeks:.2f} a week)" if is_rate else line)


if __name__ == "__main__":
    main()
