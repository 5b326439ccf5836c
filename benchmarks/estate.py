"""Scores the commands on the simulated ordinary estate: logs in, answers out.

    python benchmarks/estate.py --seeds 101 102 --nights 120
    python benchmarks/estate.py --seeds 1 --parts why --misses

why      On each slow night, is the first cause the true work and cause? Where the truth has two causes within
         a tenth of each other, either will do.
status   With a load at every half hour of each slow or late night: is the margin negative an hour before the
         deadline, where the miss could be known by then? And is it ever on a night that ends in time?

The first two weeks are history, and are not scored. Tune on seeds below 100, and report others.
"""

import argparse
import datetime as dt
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from etl_audit.simulate.estate import NIGHTLY_JOB, Cause, Night, Options, OrdinaryEstate
from etl_audit.simulate.estate.other_jobs import COMMANDS
from scoring import Score, Site

HISTORY_NIGHTS = 14
HALF_HOUR, HOUR = dt.timedelta(minutes=30), dt.timedelta(hours=1)
PARTS = ("why", "status")


@contextmanager
def new_site(options: Options) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        yield Site(OrdinaryEstate(options), Path(folder))


def scored_nights(site: Site) -> list[Night]:
    return site.estate.nights[HISTORY_NIGHTS:]


def is_work(site: Site, said: dict[str, Any], true: Cause) -> bool:
    """A package that was renamed is right by either name."""
    both = {site.estate.calendar.old_name, site.estate.calendar.new_name}
    names = both if true.package in both else {true.package}
    return said.get("package") in names and (said.get("task"), said.get("item")) == (true.task, true.item)


def is_cause(said: dict[str, Any], true: Cause) -> bool:
    words = {"unknown", "waiting"} if true.incident.kind == "late_feed" else {true.cause}
    return said.get("cause") in words and (true.neighbour or "") in (said.get("neighbour") or "")


def score_why(site: Site, night: Night, score: Score) -> None:
    causes = site.ask("why", "--date", night.date, "--phase", NIGHTLY_JOB)["causes"]
    said, top = causes[0] if causes else {}, night.causes[0]
    fair = [true for true in night.causes if true.seconds >= 0.9 * top.seconds]
    is_right = any(is_work(site, said, true) and is_cause(said, true) for true in fair)
    score.count("why: the true work and cause first", is_right)
    score.count(f"why: the true work and cause first, where it is {top.cause}", is_right)
    score.count("why: the true work first", any(is_work(site, said, true) for true in fair))
    # All but the server's other jobs is the night's own work.
    neighbours = [cause["neighbour"] for cause in causes if cause.get("neighbour")]
    score.totals["why: neighbours named"] += len(neighbours)
    own = [name for name in neighbours if not any(job in name for job in COMMANDS)]
    score.totals["why: neighbours named that are the same work"] += len(own)
    if own or not is_right:
        truth = f"{top.cause} in {top.package} / {top.task} / {top.item}, {top.seconds / 60:.0f} min ({night.day})"
        score.miss(
            site.estate.options.seed,
            night.date,
            f"{truth}; why said: {said.get('cause')}, {said.get('summary')} {own or ''}",
        )


def half_hours(night: Night) -> Iterator[dt.datetime]:
    """While it runs, counted back from an hour before the deadline. A night in time is watched to its end."""
    last = night.first_success if night.met_deadline else night.deadline - HOUR
    moment = night.deadline - (night.deadline - night.start) // HALF_HOUR * HALF_HOUR
    while moment <= last:
        yield moment
        moment += HALF_HOUR


def score_status(site: Site, night: Night, score: Score) -> None:
    warned, failed, knowable, unfounded = [], [], [], []
    for moment in half_hours(night):
        site.load(moment)
        (batch,) = (each for each in site.ask("status")["batches"] if each["phase"] == NIGHTLY_JOB)
        is_tonight = batch["date"] == night.date.isoformat()
        warned.append(is_tonight and (batch["margin_sec"] or 0) < 0)
        failed.append(is_tonight and batch["state"] == "failed")
        knowable.append(night.earliest_end(moment) > night.deadline)
        unfounded.append(warned[-1] and not knowable[-1])
        if any(warned) and any(knowable) and not night.met_deadline:
            break
    if night.met_deadline:
        score.count("status: slow nights in time with a false warning", any(warned))
        score.count(
            "status: slow nights in time with a false warning that the truth did not share", any(unfounded)
        )
        if any(unfounded):
            score.miss(site.estate.options.seed, night.date, "status warned of a deadline that was met")
        return
    score.count("status: missed deadlines that could be known an hour ahead", any(knowable))
    if any(knowable):
        score.count("status: of those, warned of an hour ahead", any(warned))
        score.count("status: of those, warned of or shown as failed", any(warned + failed))
        if not any(warned):
            score.miss(
                site.estate.options.seed,
                night.date,
                f"status did not warn of an end at {night.first_success:%H:%M} UTC",
            )


def score_seed(options: Options, parts: list[str], score: Score) -> None:
    with new_site(options) as site:
        for night in scored_nights(site) if "status" in parts else ():
            if night.is_slow or not night.met_deadline:
                score_status(site, night, score)
        if "why" in parts:
            site.load(site.estate.end)
            for night in scored_nights(site):
                if night.is_slow:
                    score_why(site, night, score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--nights", type=int, default=120)
    parser.add_argument("--tables", type=int, default=Options.tables)
    parser.add_argument("--incident-rate", type=float, default=Options.incident_rate)
    parser.add_argument("--deadline", type=dt.time.fromisoformat, default=Options.deadline)
    parser.add_argument("--misses", action="store_true", help="print each wrong answer beside the truth")
    asked = parser.parse_args()
    score = Score(asked.misses)
    for seed in asked.seeds:
        options = Options(seed, asked.nights, tables=asked.tables, incident_rate=asked.incident_rate)
        score_seed(replace(options, deadline=asked.deadline), asked.parts, score)
    print(*score.lines(), sep="\n")


if __name__ == "__main__":
    main()
