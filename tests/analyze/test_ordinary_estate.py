"""On the simulated ordinary estate, the commands and views agree with the truth, and so with each other."""

import datetime as dt
import json

import pytest
import sqlalchemy as sa
from openpyxl import load_workbook

from etl_audit.analyze.status import read_status
from etl_audit.simulate.estate import NIGHTLY_JOB, Incident, Options, OrdinaryEstate
from support.nights import findings
from support.project import Project
from support.reports import day_number, tables_of

LAST = dt.date(2026, 7, 22)
CALM = Options.small(last_date=LAST, nights=22, heavy_tails=False, deadline=dt.time(4, 30))
ROWS, FAILURE, FEED = (LAST - dt.timedelta(ago) for ago in (5, 2, 0))
INCIDENTS = (
    Incident("rows", ROWS, "LoadTable", "Customer", size=200),
    Incident("failure", FAILURE, "LoadTable", "Customer", size=4),
    Incident("late_feed", FEED, size=200),
)


@pytest.fixture(scope="module")
def estate():
    return OrdinaryEstate(Options(**{**vars(CALM), "incidents": INCIDENTS}))


def loaded(estate, folder, *moments):
    url = f"duckdb:///{folder}/logs.duckdb"
    project = Project(folder, estate.sources(url))
    for moment in moments:
        estate.write(url, moment)
        project.load()
        yield project


def morning(project, now):
    with project.session() as session:
        return next(
            each for each in read_status(project.config, session, now).batches if each.phase == NIGHTLY_JOB
        )


@pytest.fixture(scope="module")
def project(estate, tmp_path_factory):
    return next(loaded(estate, tmp_path_factory.mktemp("estate"), estate.end))


def test_findings_why_status_and_the_views_agree(estate, project):
    found = findings(project, estate.end)
    with project.session() as session:
        views = """SELECT b.LoadDate, b.DeadlineMarginSec, d.PackageName, d.Item, d.TaskName, d.Cause
            FROM aud.BatchCycles b JOIN aud.Delays d ON d.PhaseBatchKey = b.PhaseBatchKey AND d.CauseNumber = 1
            WHERE b.ETLPhase = :job"""
        shown = {date: rest for date, *rest in session.execute(sa.text(views).bindparams(job=NIGHTLY_JOB))}
    for date in (ROWS, FAILURE, FEED):
        night, datekey = estate.night(date), int(f"{date:%Y%m%d}")
        work = [night.causes[0].package, night.causes[0].item, night.causes[0].task]
        answer = json.loads(project.ok("why", "--date", date, "--json").out)
        said = [answer["causes"][0][key] for key in ("package", "item", "task", "cause")]
        assert said == [*work, night.causes[0].cause] == shown[date][1:]
        told = [each for each in found if each.Datekey == datekey]
        assert [
            [each.PackageName, each.Item, each.TaskName]
            for each in told
            if each.Kind not in ("deadline", "volume")
        ] == [work]
        is_late = (
            "deadline" in {each.Kind for each in told},
            shown[date][0] < 0,
            "missed" in str(answer["notes"]),
        )
        assert set(is_late) == {not night.met_deadline}
    assert {each.Datekey for each in found} == {int(f"{date:%Y%m%d}") for date in (ROWS, FAILURE, FEED)}
    assert morning(project, estate.end).margin_sec == pytest.approx(shown[FEED][0], abs=1)


def test_the_workbook_counts_work_once_under_its_job(project):
    project.ok("export", "xlsx", "--out", project.folder / "audit.xlsx")
    growth = list(load_workbook(project.folder / "audit.xlsx")["Growth"].values)[1:]
    newest = [row[1:6] for row in growth if row[0] == growth[0][0]]
    assert [row[0] for row in newest if row[2] == "(the whole batch)"] == [NIGHTLY_JOB]
    assert [(row[0], row[4]) for row in newest if row[3] == "Customer"] == [(NIGHTLY_JOB, "catalog")]


def test_the_views_and_the_report_have_the_whole_night_and_the_rows_of_any_log(estate, project):
    findings(project, estate.end)
    project.ok("report")
    page = tables_of((project.folder / "report.html").read_text(encoding="utf-8"))
    names = [each["name"] for each in page["series"]]
    days = {row["day"]: row for row in page["batch_days"] if names[row["series"]] == NIGHTLY_JOB}
    with project.session() as session:

        def ask(sql):
            return [tuple(row) for row in session.execute(sa.text(sql))]

        nights = ask(
            f"SELECT LoadDate, NightSec, NightBaselineSec FROM aud.BatchCycles "
            f"WHERE ETLPhase = '{NIGHTLY_JOB}' AND EndsNight = 1"
        )
        customer = "Item = 'Customer' AND ETLPhase = 'LoadTable'"
        top = ask(f"SELECT Source, IsCopy, AvgRows FROM aud.TopPackages WHERE {customer} ORDER BY IsCopy")
        months = ask(f"SELECT DISTINCT AvgRows FROM aud.StepMonths WHERE RunLevel = 'Package' AND {customer}")
        lent = ask(
            f"SELECT RowsMoved FROM aud.PackageCycles WHERE {customer} AND IsCopy = 0 AND LoadDate = '{ROWS}'"
        )
    shown = {date: rest for date, *rest in nights}
    for date in (ROWS, FAILURE, FEED):
        answer, drawn = json.loads(project.ok("why", "--date", date, "--json").out), days[day_number(date)]
        said = pytest.approx([answer["duration_sec"], answer["baseline_sec"]], abs=1)
        assert shown[date] == said
        assert [drawn["average"], drawn["usual"]] == said

    assert top == [("catalog", 0, pytest.approx(top[1][2])), ("audit", 1, top[1][2])]
    assert len(months) == 1
    (main,) = (
        each for each in page["series"] if each["name"] == "LoadTable[Customer]" and each["main"] is None
    )
    rows = {row["day"]: row["averageRows"] for row in page["package_days"] if row["series"] == main["number"]}
    assert lent == [(rows[day_number(ROWS)],)]
    assert rows[day_number(ROWS)] > 10_000_000


def test_a_month_has_one_average(project):
    answer = json.loads(project.ok("why", "--month", "2026-07", "--phase", NIGHTLY_JOB, "--json").out)
    with project.session() as session:
        month = sa.text("SELECT AvgSec FROM aud.StepMonths WHERE RunLevel = 'Batch' AND ETLPhase = :job")
        assert session.value(month.bindparams(job=NIGHTLY_JOB)) == pytest.approx(answer["duration_sec"])


def test_loads_in_the_middle_of_a_night_foresee_its_end_and_give_the_same_tree(estate, project, tmp_path):
    night = estate.night(FEED)
    moments = [night.start + dt.timedelta(minutes=minutes) for minutes in (150, 215)]
    for moment, sliced in zip((*moments, None), loaded(estate, tmp_path, *moments, estate.end), strict=True):
        if moment:
            foreseen = night.deadline - dt.timedelta(seconds=morning(sliced, moment).margin_sec)
            assert abs(foreseen - night.earliest_end(moment)) < dt.timedelta(minutes=12)
    assert sliced.rows("RunTree") == project.rows("RunTree")
