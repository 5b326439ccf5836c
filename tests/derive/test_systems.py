"""One log, several systems: markers, `after`, and Unknown in place of a guess."""

import random

import pytest

from etl_audit.derive import rebuild
from etl_audit.sources import numbered
from support.catalog import Catalog
from support.phases import Estate, entry, shared
from support.ssis import Log, LogTable

STAGING = [entry("Staging", "UK", "StageUK"), entry("Staging", "SG", "StageSG")]


def two_logs(folder, markers=False, **options):
    return Estate(folder, staging=STAGING, dw=shared("Warehouse", "Staging", markers=markers), **options)


def play(estate, script):
    """One batch an hour. UK: its staging; W: the warehouse; W=UK: with a marker; a final !: it fails."""
    for hour, word in enumerate(script.split()):
        name, _, marker = word.rstrip("!").partition("=")
        source, package = ("dw", "Warehouse") if name == "W" else ("staging", f"Stage{name.upper()}")
        estate.run(
            source, package, hour, hour + 0.5, word.endswith("!"), marker and f"Loading system={marker}."
        )
    return estate


@pytest.mark.parametrize(
    ("script", "systems"),
    [
        ("UK W SG W SG W UK W", "UK SG SG UK"),
        ("W UK W W", "Unknown UK Unknown"),
        ("UK SG W W UK W", "Unknown Unknown UK"),
        ("UK SG W W! W SG W", "Unknown Unknown Unknown SG"),
        ("UK W! W uk! W", "UK UK Unknown"),
        ("UK UK W SG W", "UK SG"),
        ("UK SG W=SG W", "SG UK"),
        ("UK W=sg W", "SG UK"),
        ("UK SG W W=UK SG W", "Unknown UK SG"),
        ("W=UKR SG W=UK,system=SG", "Unknown SG"),
    ],
)
def test_a_marker_decides_and_else_the_only_system_waiting(tmp_path, script, systems):
    estate = play(two_logs(tmp_path, markers=True), script)
    estate.load()
    assert estate.systems("Warehouse") == systems.split()


@pytest.mark.sampled
def test_a_later_load_of_the_phase_before_decides_and_undecides(tmp_path, engine, new_database):
    estate = Estate(
        tmp_path, new_database(engine), uk=STAGING[:1], sg=STAGING[1:], dw=shared("Warehouse", "Staging")
    )
    estate.run("uk", "StageUK", 0, 1).run("sg", "StageSG", 0, 1).run("uk", "StageUK", 24, 25)
    estate.run("dw", "Warehouse", 2, 3).run("dw", "Warehouse", 4, 5).run("dw", "Warehouse", 26, 27)
    estate.load("dw")
    assert estate.systems("Warehouse") == ["Unknown"] * 3
    estate.load("uk")
    assert estate.systems("Warehouse") == ["UK", "Unknown", "UK"]
    estate.load("sg")
    runs = estate.project.rows("PackageBatches", "Source", "SourceSystem", "BatchId")
    assert [run[1:] for run in runs if run[0] == "dw"] == [("Unknown", 1), ("Unknown", 2), ("UK", 1)]
    assert estate.nights("SourceSystem", "Status") == [
        ("SG", "Incomplete"),
        ("UK", "Incomplete"),
        ("UK", "Succeeded"),
    ]


def test_an_unknown_batch_serves_nobody_who_began_to_wait_after_its_start(tmp_path):
    estate = two_logs(tmp_path).run("dw", "Warehouse", 0, 2).run("staging", "StageUK", 0.5, 1)
    estate.run("dw", "Warehouse", 3, 4).load()
    assert estate.systems("Warehouse") == ["Unknown", "UK"]


def test_a_batch_that_starts_as_staging_ends_follows_it(tmp_path):
    estate = two_logs(tmp_path).run("staging", "StageUK", 0, 1).run("dw", "Warehouse", 1, 2)
    estate.run("staging", "StageSG", 1, 2).run("dw", "Warehouse", 2, 3).load()
    assert estate.systems("Warehouse") == ["UK", "SG"]


def test_an_unknown_batch_of_the_phase_before_leaves_the_next_unknown(tmp_path):
    estate = play(
        Estate(
            tmp_path, staging=STAGING, dw=shared("Warehouse", "Staging"), cube=shared("Cube", "Warehouse")
        ),
        "UK W W",
    )
    for hour in (3, 4):
        estate.run("cube", "Cube", hour, hour + 0.5)
    estate.run("staging", "StageSG", 5, 6).run("dw", "Warehouse", 6, 7).run("cube", "Cube", 7, 8).load()
    assert estate.systems("Warehouse") == ["UK", "Unknown", "SG"]
    assert estate.systems("Cube") == ["Unknown", "Unknown", "SG"]


def test_members_of_a_batch_that_is_not_rebuilt_keep_its_system(tmp_path):
    warehouse = [{**one, "last": "Finish", "members": "Fact*"} for one in shared("Warehouse", "Staging")]
    estate = Estate(tmp_path, staging=STAGING, dw=warehouse).run("staging", "StageUK", 0, 1)
    estate.run("dw", "Warehouse", 1, 2).run("dw", "Backup", 2.5, 12).run("dw", "Facts", 3, 4)
    estate.run("dw", "Finish", 4, 5).load(until=10)
    estate.load()
    runs = dict(estate.project.rows("PackageBatches", "PackageName", "SourceSystem"))
    assert (runs["Warehouse"], runs["Facts"], runs["Finish"]) == ("UK", "UK", "UK")


def three_phases(folder, homes, seed, nights):
    """Two systems whose phases overlap, fail, repeat and are left out. `homes` names each phase's source."""
    entries = {name: [] for name in homes}
    phases = (STAGING, shared("Warehouse", "Staging", markers=True), shared("Cube", "Warehouse"))
    for home, phase in zip(homes, phases, strict=True):
        entries[home] = phase + entries[home]  # later phases first, which must not matter
    estate, luck = Estate(folder, **entries), random.Random(seed)
    for night in range(nights):
        for system, offset in (("UK", 0), ("SG", luck.choice([0.3, 9, 9, 9]))):
            hour = night * 24 + offset
            for home, package in zip(homes, (f"Stage{system}", "Warehouse", "Cube"), strict=True):
                for failed in luck.choice([[False]] * 8 + [[True, False], [True], [], [False, False]]):
                    length = luck.randrange(4, 20) / 16
                    says = f"system={system}" if package == "Warehouse" and luck.random() < 0.3 else None
                    estate.run(home, package, hour, hour + length, failed, says)
                    hour += length + luck.randrange(0, 8) / 16
    return estate


@pytest.mark.parametrize(("homes", "seed"), [("aaa", 1), ("aba", 2), ("abc", 3)])
@pytest.mark.sampled
def test_any_order_and_slicing_of_three_phases_gives_the_same_tables(tmp_path, monkeypatch, homes, seed):
    nights, luck = 16, random.Random(seed)
    whole, sliced = (three_phases(tmp_path / name, homes, seed, nights) for name in ("whole", "sliced"))
    whole.load()
    assert set(whole.systems("Cube")) == {"UK", "SG", "Unknown"}
    for night in sorted(luck.sample(range(9, nights), 2)):
        sliced.load(*luck.sample(sorted(set(homes)), len(set(homes))), until=night * 24 + luck.uniform(0, 3))
    monkeypatch.setattr(rebuild, "WINDOW_ROWS", 1)
    monkeypatch.setattr(numbered, "IDS_PER_CHUNK", 90)
    sliced.load(*sorted(set(homes), reverse=True))
    assert sliced.project.star() == whole.project.star()
    assert sliced.nights() == whole.nights()


@pytest.mark.parametrize(
    ("batches", "words"),
    [
        ([entry("A", "UK", after="a")], "wait for each other: A after A."),
        (shared("A", "B") + shared("B", "C") + shared("C", "A"), "A after B after C after A"),
        ([entry("A", "UK", after="B"), entry("A", "UK", "New", after="C")], "comes after both B and C"),
    ],
)
def test_tangled_phases_are_a_configuration_error(tmp_path, batches, words):
    result = Estate(tmp_path, dw=batches).project.run("load")
    assert result.code == 2
    assert words in result.err


def test_an_after_that_leads_nowhere_is_reported(tmp_path):
    later = [entry("Cube", "UK", after="Stagging"), entry("Mart", "US", after="staging")]
    estate = Estate(tmp_path, staging=STAGING, dw=later + shared("Warehouse", "Staging"))
    said = estate.load("dw")
    assert (
        "Cube of system UK comes after Stagging, but no source has that phase. Did you mean Staging?" in said
    )
    assert "Mart of system US comes after staging, but only SG, UK has that phase" in said
    assert "Warehouse of" not in said


def test_a_phase_that_a_log_names_itself_is_looked_for_once_that_log_is_loaded(tmp_path):
    later = [entry("Cube", "staging", after="Extract"), entry("Mart", "staging", after="Extrakt")]
    estate = Estate(tmp_path, staging=[], dw=later).run("staging", "Extract.dtsx", 0, 1)
    assert "comes after" not in estate.load("dw")
    said = estate.load()
    assert "after Extrakt, but no source has that phase. Did you mean Extract?" in said
    assert "Cube of" not in said


def test_a_log_can_follow_a_log_of_another_kind(new_project, new_database):
    catalog = Catalog(new_database("duckdb"))
    catalog.execute(1, "StageUK", "2026-06-01 00:00:00+00:00", 600)
    catalog.write()
    warehouse = LogTable(new_database("sqlite"), Log().package("Warehouse", 0, 600).table)
    project = new_project(
        {
            "catalog": {"kind": "ssisdb", "url": catalog.url, "batches": STAGING},
            "dw": warehouse.source(batches=shared("Warehouse", "Staging")),
        }
    )
    project.ok("load", "--source", "dw")
    project.ok("load", "--source", "catalog")
    assert project.rows("ETLPhaseBatches", "ETLPhase", "SourceSystem") == [
        ("Staging", "UK"),
        ("Warehouse", "UK"),
    ]
