"""The views tell containers and calling tasks from work, so that no time counts twice."""

import pytest
import sqlalchemy as sa

from support.ssis import DAY, Log, renumbered


def nights(numbers):
    log = Log()
    for night in numbers:
        at, master, child = night * DAY, f"Master {night}", f"Child {night}"
        log.package("Master", at, at + 1000, execution=master).task("Call", at + 10, at + 900, master)
        log.task("Tidy", at + 910, at + 990, master).package("Child", at + 11, at + 899, execution=child)
        log.task("Outer", at + 20, at + 500, child).task("Prepare", at + 21, at + 100, child)
        log.task("Inner", at + 110, at + 499, child)
        log.task("First", at + 111, at + 300, child).task("Second", at + 310, at + 498, child)
        # Only on night 3 does the one seem to hold the other.
        log.task("Left", at + 510, at + 800, child)
        log.task("Right", at + 520, at + (799 if night == 3 else 850), child)
        if night == 0:
            log.task("Old box", at + 855, at + 895, child).task("Old", at + 856, at + 894, child)
    return log.in_time_order().table


def query(project, sql):
    with project.session() as session:
        return [tuple(row) for row in session.rows(sa.text(sql))]


@pytest.mark.sampled
def test_only_work_adds_up(engine, new_database, ssis_project):
    project = ssis_project(nights(range(4)), warehouse=new_database(engine))
    project.load()
    assert query(project, "SELECT DISTINCT TaskRole, WorkSec FROM aud.TaskCycles") == [(None, None)]
    project.ok("analyze")

    roles = dict.fromkeys(("Tidy", "Prepare", "First", "Second", "Left", "Right", "Old"), "work")
    roles |= {"Call": "caller", "Outer": "container", "Inner": "container", "Old box": "container"}
    for view in ("TaskCycles", "Steps", "StepMonths"):
        named = f"SELECT TaskName, TaskRole FROM aud.{view} WHERE TaskName IS NOT NULL"
        assert set(query(project, named)) == set(roles.items())
    around = """SELECT t.TaskName, around.TaskName
        FROM aud.TaskCycles t JOIN aud.Steps around ON around.SeriesKey = t.ContainerSeriesKey"""
    assert dict(query(project, around)) == {
        "Prepare": "Outer",
        "Inner": "Outer",
        "First": "Inner",
        "Second": "Inner",
        "Old": "Old box",
    }
    totals = query(project, "SELECT SUM(WorkSec) FROM aud.TaskCycles GROUP BY LoadDate ORDER BY LoadDate")
    assert totals == [(1156 + 38,), (1156,), (1156,), (1156 - 51,)]


def test_a_new_night_brings_its_tasks_before_there_are_baselines(ssis_project):
    project = ssis_project(nights([1]))
    project.load()
    project.ok("analyze")
    later = Log().package("Other", 2 * DAY, 2 * DAY + 60, execution="Other")
    later.task("New", 2 * DAY + 1, 2 * DAY + 50, "Other")
    project.log.append(renumbered(later.in_time_order().table, 1000))
    project.load()
    project.ok("analyze")
    assert query(project, "SELECT TaskRole FROM aud.Steps WHERE TaskName = 'New'") == [("work",)]


def test_a_loop_that_had_nothing_to_do_stays_a_container(ssis_project):
    log = Log()
    for night in range(12):
        at, run, turns = night * DAY, f"Files {night}", 0 if night == 11 else 3
        log.package("Files", at, at + 600 * turns + 5, execution=run).task(
            "Loop", at + 1, at + 600 * turns + 2, run
        )
        for turn in range(turns):
            log.task("Copy", at + 600 * turn + 1.5, at + 600 * turn + 601, run)
    project = ssis_project(log.in_time_order().table)
    project.load()
    project.ok("analyze")
    roles = query(project, "SELECT DISTINCT TaskName, TaskRole FROM aud.TaskCycles ORDER BY TaskName")
    assert roles == [("Copy", "work"), ("Loop", "container")]
