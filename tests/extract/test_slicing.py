"""However a log is cut, loaded and backfilled, every row equals one full load's."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from etl_audit.derive import rebuild
from etl_audit.derive.shaping import form_batches
from etl_audit.simulate import simulate
from etl_audit.sources import numbered, sysssislog
from support.estates import ESTATES
from support.truth import assert_equals_truth


@pytest.fixture
def small_windows(monkeypatch):
    """Cuts a small log into several chunks and windows, as a large one is."""
    monkeypatch.setattr(numbered, "IDS_PER_CHUNK", 700)
    monkeypatch.setattr(sysssislog, "VALIDATION_REACH", 100)
    monkeypatch.setattr(rebuild, "WINDOW_ROWS", 800)


def cuts_in_the_repeated_hour(log):
    times = log["starttime"].to_pylist()
    return [at for at, moment in enumerate(times) if (moment.month, moment.day, moment.hour) == (10, 25, 1)]


@settings(
    max_examples=5,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(name=st.sampled_from(sorted(ESTATES)), seed=st.integers(1, 10_000))
def test_any_slicing_equals_one_full_load(ssis_project, name, seed):
    chance = random.Random(seed)
    estate = replace(ESTATES[name], seed=seed)
    simulation = simulate(estate)
    log = simulation.log
    whole = ssis_project(log, **simulation.source_settings)
    whole.load()

    cuts = {
        *chance.sample(range(1, len(log)), 3),
        chance.choice(cuts_in_the_repeated_hour(log) or [1]),
        len(log),
    }
    # The first load starts part of the way in, and backfills bring the rest.
    days = [estate.first_night + timedelta(days=days) for days in range(-1, estate.nights + 2)]
    late = chance.randrange(1, len(days) - 3)
    middle = chance.randrange(late)
    periods = [(days[0], days[middle]), (days[middle], days[late]), sorted(chance.sample(days, 2))]
    sliced = ssis_project(log[:0], **simulation.source_settings, since=days[late])
    written = 0
    for cut in sorted(cuts):
        sliced.log.append(log[written:cut])
        written = cut
        sliced.load()
        if chance.random() < 0.3:
            first, last = chance.choice(periods)
            sliced.ok("backfill", "--from", first, "--to", last)
    for first, last in chance.sample(periods, 3):
        sliced.ok("backfill", "--from", first, "--to", last)
    assert sliced.load().out == "ssis: 0 new rows\n"
    assert sliced.star() == whole.star()


def test_many_windows_equal_the_truth(small_windows, engine, new_database, ssis_project):
    simulation = simulate(ESTATES["children side by side"])
    project = ssis_project(simulation.log, warehouse=new_database(engine), **simulation.source_settings)
    project.load()
    assert len(project.rows("Chunks")) > 4
    validations = [
        log["event"].to_pylist().count("OnPreValidate") for log in (project.raw_rows(), simulation.log)
    ]
    assert validations[0] < validations[1] / 2
    assert_equals_truth(project, simulation)


def test_a_heavy_chunk_is_cut_into_windows(ssis_project, monkeypatch):
    simulation, shaped = simulate(ESTATES["shared executionid"]), []
    monkeypatch.setattr(rebuild, "PART_ROWS", 1500)
    monkeypatch.setattr(rebuild, "WINDOW_ROWS", 1500)
    monkeypatch.setattr(rebuild, "form_batches", lambda *given: shaped.append(form_batches(*given)))
    project = ssis_project(simulation.log, **simulation.source_settings)
    project.load()
    assert len(project.rows("Chunks")) == 1
    assert len(shaped) > 3
    assert_equals_truth(project, simulation)


def test_changed_settings_apply_to_purged_history(small_windows, ssis_project):
    simulation = simulate(ESTATES["chain"])
    project = ssis_project(simulation.log, timezone="Asia/Tokyo")
    project.load()
    project.log.execute("DELETE FROM sysssislog")
    project.sources["ssis"].update(simulation.source_settings)
    project.load()
    assert_equals_truth(project, simulation)
