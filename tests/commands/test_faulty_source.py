"""A mistake in one source's settings fails that source, everywhere, and nothing else."""

import json

import pytest

from etl_audit.config import load_config
from etl_audit.errors import ConfigError
from etl_audit.report.live import LiveReport
from support.reports import facts_of
from support.ssis import Log, LogTable
from support.team import at

SOUND = {"kind": "sysssislog", "url": "sqlite:///log.db", "timezone": "UTC"}


def test_the_others_go_on_and_its_findings_hold_still(team, new_database):
    for night in range(3):
        team.ran("Load", at(night, "01:00"), 30, error="Disk full" if night == 2 else None)
    assert team.alerts(at(2, "07:00"))
    project, findings = team.project, team.findings()

    team.source["timezone"] = "Europe/Londn"
    other = Log(at(2, "01:00")).package("Copy", 0, 5).package("Copy", 60, 65).table
    project.sources["other"] = LogTable(new_database("sqlite"), other).source()
    assert "log" in team.marked()
    assert "Did you mean Europe/London?" in project.ok("status").out
    page, is_report = LiveReport(project.save(), patience_sec=120).page()
    assert is_report
    assert "Europe/Londn" in json.dumps(facts_of(page)["sources"])
    checked = project.run("check")
    assert (checked.code, "Source log: FAILED" in checked.out) == (1, True)

    night = project.run("nightly")
    assert (night.code, night.err.count("Europe/Londn")) == (2, 1)
    assert "other: 4 new rows\nother: 2 new runs, dated 2026-04-08\n" in night.out
    assert project.rows("Loads", "Source", "Outcome").count(("log", "Failed")) == 1
    assert team.findings() == findings
    assert "Source log is not kept up to date" in project.ok("findings").err
    assert "is in the configuration" in project.run("forget", "log").err

    team.source["timezone"] = "UTC"
    assert team.alerts(at(2, "08:00")) == []
    assert team.findings() == findings


@pytest.mark.parametrize(
    "mistake",
    [
        {"kind": "syssislog"},
        {"timezone": None},
        {"timout": 5},
        {"renamed_from": "sound"},
        {"batches": [{"first": "A", "last": "A", "after": "A"}]},
    ],
)
def test_any_setting_of_a_source_is_its_own_fault(new_project, mistake):
    config = new_project({"wrong": SOUND | mistake, "sound": SOUND, "also wrong": {"kind": "agent"}}).config
    assert (list(config.sources), list(config.faults)) == (["sound"], ["wrong", "also wrong"])


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("\n  #  kind: run_log", "needs kind"),
        (" postgresql://me:secret@db/hr", "needs kind"),
        ("\n    kind: agent\n    kind: dac", "line 5: kind is given twice. Remove one."),
    ],
)
def test_so_is_an_entry_that_holds_no_settings(tmp_path, entry, said):
    (path := tmp_path / "etl-audit.yml").write_text(f"sources:\n  sound: {json.dumps(SOUND)}\n  hr:{entry}\n")
    config = load_config(path)
    assert list(config.sources) == ["sound"]
    assert said in config.faults["hr"] and "secret" not in config.faults["hr"]


@pytest.mark.parametrize(
    "sources",
    [
        {"uk": SOUND | {"warehouse": "duckdb:///other.duckdb"}},
        {"Warehouse": {"conn_id": "audit"}},
        {"since": "2026-01-01"},
        {"status": "Outcome"},
        {"warehouse": "postgresql://db/audit"},
        {"SOUND": {"kind": "agent"}},
    ],
)
def test_a_mistake_that_could_mislead_the_others_stops_all(new_project, sources):
    with pytest.raises(ConfigError):
        _ = new_project({"sound": SOUND, **sources}).config


def test_a_source_that_never_loaded_is_gone_once_it_is_taken_out(ssis_project):
    project = ssis_project(Log().package("Load", 0, 5).table)
    for command in (["forget", "gone"], ["load"]):
        project.sources["gone"] = {"kind": "sysssislog", "files": "*.log", "timezone": "UTC"}
        assert project.run("load", "--source", "gone").code == 1
        del project.sources["gone"]
        assert "gone" not in project.ok("status").out
        project.ok(*command)
        assert ("gone",) not in project.rows("Loads", "Source")


def test_a_duckdb_warehouse_is_refused_on_a_worker(new_project):
    project = new_project({"sound": SOUND})
    refused = project.run("nightly", "--on-worker")
    assert (refused.code, "one_machine: true" in refused.err) == (2, True)
    assert not (project.folder / "audit.duckdb").exists()
    project.settings["one_machine"] = True
    project.config.refuse_a_warehouse_per_worker("duckdb")
