"""However a log is cut, loaded and backfilled, every row equals one full load's, and that equals the truth."""

import os
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from etl_audit.derive import rebuild
from etl_audit.derive.shaping import form_batches
from etl_audit.simulate import simulate
from etl_audit.sources import numbered, sysssislog
from support.any_estate import estates
from support.estates import ESTATES
from support.truth import assert_equals_truth, beyond_the_log

EXAMPLES = int(os.environ.get("ETL_AUDIT_TEST_EXAMPLES", 7))


@pytest.fixture
def small_windows(monkeypatch):
    """Cuts a small log into several chunks and windows, as a large one is."""
    monkeypatch.setattr(numbered, "IDS_PER_CHUNK", 700)
    monkeypatch.setattr(sysssislog, "VALIDATION_REACH", 100)
    monkeypatch.setattr(rebuild, "WINDOW_ROWS", 800)


def cuts_of(log):
    """Anywhere, and often just where the clock steps back."""
    times = log["starttime"].to_pylist()
    steps = [at for at in range(1, len(times)) if times[at - 1] - times[at] > timedelta(minutes=1)]
    anywhere = st.integers(1, len(times) - 1)
    return st.sets(
        anywhere | st.sampled_from([*steps, *(at + 1 for at in steps)]) if steps else anywhere,
        min_size=1,
        max_size=3,
    )


@settings(max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(estate=estates(), data=st.data())
def test_any_slicing_equals_one_full_load(ssis_project, estate, data):
    simulation = simulate(estate)
    log = simulation.log
    whole = ssis_project(log, **simulation.source_settings)
    whole.load()
    assert_equals_truth(whole, simulation, beyond_the_log(simulation))

    # The first load can start part of the way in, and backfills bring the rest, with days to spare on both sides.
    first, last = estate.first_night - timedelta(2), log["starttime"][-1].as_py().date() + timedelta(2)
    since = data.draw(st.dates(first, last), label="since")
    middle = data.draw(st.dates(first, since), label="middle")
    backfills = [(first, middle), (middle, since)] if since > first else []
    steps = [*sorted(data.draw(cuts_of(log), label="cuts") | {len(log)})]
    for period in backfills:
        steps.insert(data.draw(st.integers(1, len(steps)), label="place of a backfill"), period)

    sliced = ssis_project(log[:0], **simulation.source_settings, since=since)
    written = 0
    for step in steps:
        if step in backfills:
            sliced.ok("backfill", "--from", step[0], "--to", step[1])
        else:
            sliced.log.append(log[written:step])
            written = step
            sliced.load()
    if backfills:
        # One that came early has missed the rows that were written after it.
        sliced.ok("backfill", "--from", first, "--to", last)
    assert sliced.load().out == "ssis: 0 new rows\n"
    assert sliced.star() == whole.star()


@pytest.mark.sampled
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
