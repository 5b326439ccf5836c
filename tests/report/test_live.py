"""The report that a web server keeps: current, built once, and there while a load runs."""

import shutil
import threading

import filelock
import pytest

from etl_audit.report import live
from etl_audit.report.live import LiveReport
from support.reports import facts_of


@pytest.fixture
def project(reported, new_project):
    project = new_project(reported.sources)
    shutil.copy(reported.folder / "audit.duckdb", project.folder)
    return project


def as_a_load_does(project):
    return filelock.FileLock(project.folder / "audit.duckdb.lock")


def test_it_is_built_again_only_after_a_change_and_outlasts_a_load(project):
    report = LiveReport(project.save(), patience_sec=120)
    first, _ = report.page()
    assert report.page()[0] is first
    with as_a_load_does(project):
        page, is_report = report.page()
    assert is_report
    assert "This is the report as last written" in page
    assert facts_of(page) == facts_of(first)
    project.load()
    loaded, _ = report.page()
    assert loaded is not first
    open_id = next(row["FindingId"] for row in project.rows("Findings") if row["State"] == "open")
    project.ok("ack", open_id)
    assert report.page()[0] is not loaded


def test_a_new_server_falls_back_on_the_written_file(project, reported):
    report = LiveReport(project.save())
    with as_a_load_does(project):
        page, is_report = report.page()
        assert not is_report
        assert 'http-equiv="refresh"' in page
        shutil.copy(reported.file, project.folder)
        page, is_report = report.page()
    assert is_report
    assert facts_of(page) == facts_of(reported.page)


def test_no_request_waits_for_a_warehouse_that_does_not_answer(project, monkeypatch):
    answer = threading.Event()
    monkeypatch.setattr(live, "render", lambda *_: answer.wait(60) and "the report")
    report = LiveReport(project.save(), patience_sec=0.2)
    page, is_report = report.page()
    answer.set()
    assert not is_report
    assert "The warehouse is busy" in page


def test_problems_are_pages_without_passwords(project):
    assert "ETL_AUDIT_CONFIG" in LiveReport(project.folder / "missing.yml").page()[0]
    project.settings["warehouse"] = "postgresql://audit:hunter2-secret@127.0.0.1:1/audit"
    page, is_report = LiveReport(project.save(), patience_sec=120).page()
    assert not is_report
    assert "Check the host and port" in page
    assert "hunter2" not in page


def test_before_the_first_load_it_says_what_to_do(reported, new_project):
    assert "No runs are loaded yet" in LiveReport(new_project(reported.sources).save()).page()[0]


def test_a_server_without_the_duckdb_file_shows_the_last_report(reported, new_project):
    project = new_project(reported.sources)
    shutil.copy(reported.file, project.folder)
    page, is_report = LiveReport(project.save()).page()
    assert is_report
    assert "This is the report as last written" in page
    assert facts_of(page) == facts_of(reported.page)
