"""etl-audit on a simulated year: its log in, `load` and `analyze` run, and aud.Findings out."""

import datetime as dt
import hashlib
import shutil
import tempfile
from pathlib import Path

from detection_years import FIRST_DAY, NIGHTS, Alarm, Planted, Year, matched
from etl_audit.analyze.stats.grid import to_day
from etl_audit.simulate import simulate, write_log
from scoring import Folder, Row, Score, date_of, described

# The peers know neither kind.
APART = ("volume", "faster")


def findings_of(year: Year, keep: Path | None) -> list[Row]:
    """``keep`` holds the loaded warehouses from one run to the next."""
    estate, simulation = year.estate, simulate(year.estate)
    digest = hashlib.sha256(repr(estate).encode()).hexdigest()[:8]
    kept = keep and keep / f"year-{estate.seed}-{digest}.duckdb"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Folder(Path(scratch))
        folder.configure(
            sources={"log": {**simulation.source_settings, "url": folder.url, "table": "sysssislog"}}
        )
        folder.now = dt.datetime.combine(estate.first_night + dt.timedelta(NIGHTS - 1), dt.time(12))
        if kept and kept.exists():
            shutil.copyfile(kept, folder.warehouse)
        else:
            write_log(simulation.log, folder.url)
            folder.run("load")
            if kept:
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder.warehouse, kept.with_suffix(".part")).replace(kept)
        folder.run("analyze")
        return folder.findings()


def alarms_of(findings: list[Row]) -> dict[Alarm, Row]:
    return {_alarm(row, number): row for number, row in enumerate(findings) if row["Kind"] not in APART}


def _alarm(finding: Row, number: int) -> Alarm:
    """What is no slowdown of a task gets a task of its own that does not exist, and so is a false alarm."""
    task = finding["TaskName"] or ""
    is_placed = task.isdigit() and finding["Kind"] in ("spike", "step", "creep")
    return Alarm(int(task) if is_placed else -1 - number, _night(finding), finding["Kind"])


def _night(finding: Row) -> int:
    return to_day(date_of(finding["Datekey"])) - FIRST_DAY


def score_others(year: Year, findings: list[Row], score: Score) -> None:
    """`volume` is true of a task or its package where an incident changed the rows. Nothing is made faster."""
    score.totals["faster, all false"] += 0
    for row in findings:
        if row["Kind"] == "volume":
            name, night = row["TaskName"] or row["PackageName"], _night(row)
            is_true = any(
                each.cause == "rows" and name == f"{each.task:03}" and _has_more_rows(each, night)
                for each in year.planted
            )
            score.count("volume, true", is_true)
            if not is_true:
                score.miss(year.estate.seed, date_of(row["Datekey"]), f"false: {described(row)}")
        elif row["Kind"] == "faster":
            score.totals["faster, all false"] += 1
            score.miss(year.estate.seed, date_of(row["Datekey"]), f"false: {described(row)}")


def _has_more_rows(incident: Planted, night: int) -> bool:
    return night == incident.night or (incident.kind != "spike" and night > incident.night)


def show_misses(year: Year, findings: list[Row], score: Score) -> None:
    alarms = alarms_of(findings)
    found = matched(year.planted, alarms)[0]
    for planted, incident in zip(year.planted, year.estate.incidents, strict=True):
        if planted not in found:
            near = (row for row in findings if row["PackageName"] == incident.package)
            score.miss(year.estate.seed, incident.date, f"missed: {incident}", *map(described, near))
    true = {alarm for own in found.values() for alarm in own}
    for alarm, row in alarms.items():
        if alarm not in true:
            truth = (
                f"planted: {each}" for each in year.estate.incidents if each.package == row["PackageName"]
            )
            score.miss(year.estate.seed, date_of(row["Datekey"]), f"false: {described(row)}", *truth)
