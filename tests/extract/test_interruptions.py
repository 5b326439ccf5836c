"""Killed loads, dropped connections, a full disk, and two loads at once."""

import random
import signal
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import sqlalchemy as sa

from etl_audit.derive import facts, rebuild
from etl_audit.errors import AuditError
from etl_audit.simulate import simulate
from etl_audit.sources import numbered
from etl_audit.warehouse import duckdb_file, store
from etl_audit.warehouse.store import FACTS_LOCK
from support.estates import ESTATES
from support.truth import assert_equals_truth

SIMULATION = simulate(ESTATES["children in sequence"])
# On Windows any such number ends the process at once, and is its exit code.
KILL, KILLED = 9, 9 if sys.platform == "win32" else -9

# A load in small chunks that is killed just before its n-th write or commit.
DYING_LOAD = f"""
import os, sys
from etl_audit import loading
from etl_audit.commands.cli import main
from etl_audit.derive import rebuild
from etl_audit.sources import numbered
from etl_audit.warehouse.session import Session

numbered.IDS_PER_CHUNK, rebuild.WINDOW_ROWS, loading.BACKLOG_ROWS = 400, 900, 900
steps = iter(range(int(sys.argv[2]), -9999, -1))
def dying(step):
    return lambda *given: step(*given) if next(steps) > 0 else os.kill(os.getpid(), {KILL})
Session.write, Session.commit = dying(Session.write), dying(Session.commit)
main(["--config", sys.argv[1], "load"])
"""


@pytest.fixture
def project(ssis_project, engine, new_database):
    made = ssis_project(SIMULATION.log[:200], warehouse=new_database(engine), **SIMULATION.source_settings)
    made.load()
    made.log.append(SIMULATION.log[200:])
    return made


def assert_is_whole(project):
    star = project.star()
    runs = {row["PackageRunKey"] for row in star["PackageBatches"]}
    assert {row["PackageRunKey"] for row in star["ETLTaskBatches"]} <= runs
    numbers = [row["BatchId"] for row in star["ETLPhaseBatches"] if row["BatchId"]]
    assert numbers == list(range(1, len(numbers) + 1))
    assert runs


def test_killed_at_any_moment(project):
    chance, chunks = random.Random(1), [len(project.rows("Chunks"))]
    for _ in range(3):
        command = [sys.executable, "-c", DYING_LOAD, project.save(), str(chance.randint(4, 9))]
        assert subprocess.run(command).returncode == KILLED
        assert_is_whole(project)
        chunks.append(len(project.rows("Chunks")))
    assert chunks[-1] > chunks[0]
    project.load()
    assert_equals_truth(project, SIMULATION)
    assert [outcome for (outcome,) in project.rows("Loads", "Outcome")] == [
        "Succeeded",
        *["Interrupted"] * 3,
        "Succeeded",
    ]


def test_ctrl_c_in_a_statement_ends_the_load_quietly(ssis_project, monkeypatch, request):
    def interrupted(workspace, source, window):
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        workspace.value("SELECT sum(hash(number)) FROM range(3000000000) numbers(number)")

    # A process started in the background ignores the signal.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    project = ssis_project(SIMULATION.log[:200])
    monkeypatch.setattr(rebuild, "form_batches", interrupted)
    assert project.run("load").code == 130
    assert project.rows("PackageBatches") == []


def test_loads_and_a_backfill_at_once(project):
    backfill = ("backfill", "--from", "2026-10-20", "--to", "2026-10-26")
    for process in [project.start("load"), project.start(*backfill), project.start("load")]:
        _, messages = process.communicate()
        assert process.returncode == 0, messages
    assert_equals_truth(project, SIMULATION)


def test_a_load_waits_for_a_lock(project):
    with project.config.open_warehouse() as warehouse, warehouse.session(FACTS_LOCK):
        process = project.start("load")
        assert "Waiting for" in process.stderr.readline()
        assert process.poll() is None
    process.communicate()
    assert process.returncode == 0


def test_threads_of_one_load_wait_for_each_other_quietly(new_project, monkeypatch, caplog):
    monkeypatch.setattr(duckdb_file, "PATIENCE_SEC", 0)
    monkeypatch.setattr(store.log, "handlers", [caplog.handler])
    caplog.set_level("INFO", store.log.name)

    def take_turn():
        with warehouse.session(FACTS_LOCK):
            pass

    source = {"kind": "sysssislog", "files": "*.log", "timezone": "UTC"}
    with new_project({"log": source}).config.open_warehouse() as warehouse, ThreadPoolExecutor() as thread:
        with warehouse.session(FACTS_LOCK):
            waiting = thread.submit(take_turn)
            assert not wait([waiting], 0.5).done
        waiting.result()
    assert "Waiting" not in caplog.text


@pytest.mark.postgres
def test_a_connection_dropped_while_facts_are_written(ssis_project, new_database, monkeypatch):
    project = ssis_project(
        SIMULATION.log[:900], warehouse=new_database("postgres"), **SIMULATION.source_settings
    )
    project.load()
    before = project.star()
    project.log.append(SIMULATION.log[900:])
    with monkeypatch.context() as patch:
        drop = sa.select(sa.func.pg_terminate_backend(sa.func.pg_backend_pid()))
        patch.setattr(facts, "extend_dates", lambda session, *_: session.rows(drop))
        result = project.run("load")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "connection dropped" in result.err
    assert project.star() == before
    project.load()
    assert_equals_truth(project, SIMULATION)


@pytest.mark.sampled
def test_an_error_while_one_window_is_stored_and_the_next_formed_changes_nothing(project, monkeypatch):
    before, callers = project.star(), []

    def refuse(*_):
        callers.extend(frame.name for frame in traceback.extract_stack())
        raise AuditError("The warehouse refused.")

    with monkeypatch.context() as patch:
        patch.setattr(numbered, "IDS_PER_CHUNK", 700)
        patch.setattr(rebuild, "WINDOW_ROWS", 800)
        patch.setattr(facts, "extend_dates", refuse)
        result = project.run("load")
    assert "_while_storing" in callers
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "The warehouse refused." in result.err
    assert project.star() == before
    project.load()
    assert_equals_truth(project, SIMULATION)


@pytest.mark.parametrize("largest_file", [8_000, 120_000])
def test_a_full_disk(ssis_project, largest_file):
    resource = pytest.importorskip("resource", reason="Windows cannot limit a process's files")
    project = ssis_project(SIMULATION.log[:200], **SIMULATION.source_settings)
    project.load()
    project.log.append(SIMULATION.log[200:])
    process = project.start(
        "load", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file,) * 2)
    )
    _, messages = process.communicate()
    assert process.returncode == 1
    assert "Free some space" in messages
    assert "Traceback" not in messages
    assert_is_whole(project)
    project.load()
    assert_equals_truth(project, SIMULATION)


def test_a_duckdb_file_held_by_another_program(ssis_project, monkeypatch):
    project = ssis_project(SIMULATION.log[:200])
    project.load()
    monkeypatch.setattr(duckdb_file, "OTHER_PROGRAM_WAIT_SEC", 0.5)
    hold = "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input()"
    command = [sys.executable, "-c", hold, project.folder / "audit.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        result = project.run("load")
        assert result.code == 1
        assert "held open by another program" in result.err

        monkeypatch.setattr(duckdb_file, "OTHER_PROGRAM_WAIT_SEC", 60)
        release = threading.Timer(0.5, holder.communicate, [b"\n"])
        release.start()
        project.load()
        release.join()
