"""What every kind of source must do. A kind joins by having a module in simulate/kinds."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta

import pytest

from etl_audit.db import source_database
from etl_audit.derive import rebuild
from etl_audit.setup.propose import find_sources
from etl_audit.simulate.kinds import SIMULATED_KINDS, log_class, mishaps
from etl_audit.simulate.kinds.base import State
from etl_audit.simulate.write import write_tables
from support.nights import findings
from support.project import Project

# The nights cross midnight, and London's clocks go back after the fourth.
OPTIONS = {"nights": 7, "size": 4, "first_night": date(2026, 10, 22), "failures": 0.25, "seed": 3}
SERVERS = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("postgres", "odbc", "sqlserver")]

WITH_IDS = pytest.mark.parametrize(
    "log", [kind for kind in SIMULATED_KINDS if log_class(kind).id_columns], indirect=True
)


class Site:
    """A simulated log in a database, and a project that reads it."""

    def __init__(self, log, folder, url=None):
        self.log, self.url = log, url or f"duckdb:///{folder / 'source.duckdb'}"
        self.project = Project(folder, {"log": {**log.settings, "url": self.url}})

    def write(self, **state):
        write_tables(self.log.tables(State(**state)), self.url)

    def load(self, **state):
        self.write(**state)
        return self.project.load()

    def load_tables(self, tables):
        write_tables(tables, self.url)
        return self.project.load()

    def runs(self):
        """What ran, without the keys and names that hold the source's ids and spellings."""
        shared = ("StartTimeUtc", "EndTimeUtc", "Status", "BatchId", "RowsWritten")
        names = {
            "ETLPhaseBatches": (),
            "PackageBatches": ("PackageName",),
            "ETLTaskBatches": ("PackageName", "TaskName"),
        }
        return {table: self.project.rows(table, *own, *shared) for table, own in names.items()}

    def during(self, night, minutes=7):
        return self.log.night_start(night) + timedelta(minutes=minutes)

    def before(self, night):
        return self.log.night_start(night) - timedelta(hours=1)

    def backfill(self, first_night, last_night):
        first, last = (self.log.first_night + timedelta(night) for night in (first_night, last_night))
        self.project.ok("backfill", "--from", first, "--to", last)


@pytest.fixture(scope="module", params=SIMULATED_KINDS)
def log(request):
    return log_class(request.param)(**OPTIONS)


@pytest.fixture(scope="module")
def whole(log, tmp_path_factory):
    """The log after its last night, loaded once."""
    site = Site(log, tmp_path_factory.mktemp("whole"))
    site.load()
    site.star, site.all_runs = site.project.star(), site.runs()
    return site


@pytest.fixture
def site(log, tmp_path):
    return Site(log, tmp_path)


def test_a_full_load_gives_what_was_simulated(log, whole):
    assert {"PackageName", "StartTimeUtc", "Status", "DurationSec"} <= set(log.expected_runs().column_names)
    assert log.expected_runs().num_rows >= log.nights

    def in_order(rows, names):
        values = [tuple(row[name] for name in names) for row in rows]
        return sorted(values, key=lambda row: [(value is None, value) for value in row])

    star = dict(whole.star)
    if not log.logs_failures:
        unended = {"Running": None, "Abandoned": None}
        star["ETLPhaseBatches"] = [
            {**row, "Status": unended.get(row["Status"], row["Status"])} for row in star["ETLPhaseBatches"]
        ]
    for table, expected in {
        "PackageBatches": log.expected_runs(),
        "ETLTaskBatches": log.expected_tasks(),
        "ETLPhaseBatches": log.expected_batches(),
    }.items():
        assert in_order(star[table], expected.column_names) == in_order(
            expected.to_pylist(), expected.column_names
        )
    batches = whole.star["ETLPhaseBatches"]
    assert {(batch["ETLPhase"], batch["SourceSystem"]) for batch in batches} == {(log.phase, log.system)}
    assert len({batch["LoadDatekey"] for batch in batches}) == log.nights


def test_loading_again_adds_nothing(whole):
    held = whole.project.rows("Chunks", "RowTotal")
    whole.project.load()
    assert whole.project.rows("Chunks", "RowTotal") == held
    assert whole.project.star() == whole.star


@pytest.mark.sampled
@pytest.mark.parametrize("source", ["sqlite", *SERVERS])
def test_loads_in_mid_run_are_completed_later_on_every_engine(log, whole, source, new_database, tmp_path):
    site = Site(log, tmp_path, new_database(source))
    site.load(at=site.during(2))
    assert site.project.rows("ETLPhaseBatches", "Status")[-1] == ("Running",)
    if source == "sqlite":
        site.load(at=site.during(2, minutes=12))
        site.load(at=site.during(5, minutes=1))
    site.load()
    assert site.project.star() == whole.star


@pytest.mark.sampled
def test_backfills_in_any_order_give_the_same_tables(site, whole, monkeypatch):
    monkeypatch.setattr(rebuild, "WINDOW_ROWS", 1)  # so that derive works in slices too
    site.write()
    for first, last in ((4, 8), (-1, 1), (1, 3)):
        site.backfill(first, last)
    assert site.project.star() == whole.star


@pytest.mark.sampled
def test_purged_rows_stay(site, whole):
    site.load(at=site.before(5))
    site.load(from_night=3)
    site.backfill(-1, 8)
    assert site.project.star() == whole.star


@pytest.mark.sampled
def test_a_truncated_log_that_numbers_from_1_again_is_read(log, site, whole):
    site.load(at=site.before(3))
    site.load(from_night=3, renumber=True)
    assert site.runs() == whole.all_runs


@WITH_IDS
@pytest.mark.sampled
def test_a_reseed_that_keeps_the_old_rows_stops_nothing(log, site, whole):
    last_old = mishaps.last_id(log, log.tables(State(at=site.before(3))))
    for state in (State(at=site.before(3)), State(at=site.during(4)), State()):
        site.load_tables(mishaps.renumbered(log, log.tables(state), last_old, 2_147_000_000, -last_old))
    assert site.runs() == whole.all_runs


@WITH_IDS
@pytest.mark.parametrize("from_night", [0, 4])
@pytest.mark.sampled
def test_rows_that_are_copied_back_under_new_ids_count_once(log, site, whole, from_night):
    last_kept = mishaps.last_id(log, log.tables(State(at=site.before(from_night))))
    site.load(at=site.during(5))
    site.load_tables(mishaps.renumbered(log, log.tables(), last_kept, 0, 1000))
    assert site.project.load().out == "log: 0 new rows\n"
    assert site.project.rows("Gaps") == []
    assert site.runs() == whole.all_runs


def test_letter_case_and_empty_text_change_nothing(log, site, whole):
    site.load_tables(mishaps.spelt_otherwise(log.tables()))
    assert site.runs() == whole.all_runs


@pytest.mark.sampled
def test_a_wrong_clock_is_named_and_changes_no_other_run(log, tmp_path):
    log = replace(log, start=time(2), first_night=date(2026, 6, 1), failures=0)
    site, stray = Site(log, tmp_path), (datetime(2026, 6, 3), datetime(2026, 6, 4))
    for at in (site.before(3), site.during(3)):
        told = site.load_tables(mishaps.with_a_wrong_clock(log.tables(State(at=at)), *stray)).err
        assert "dated 2090-05-31" in told
    assert "dated 2090-05-31" in site.project.ok("status").out
    assert site.project.rows("ETLPhaseBatches", "LoadDatekey", "Status") == [
        (20260601, "Succeeded"),
        (20260602, "Succeeded"),
        (20260604, "Running"),
    ]


@pytest.mark.sampled
def test_since_and_a_backfill_take_whole_nights_and_the_rest_is_unknown(log, tmp_path):
    # Half the kinds cross midnight, and half the start of the load date.
    start = (time(23, 50), time(17, 55))[SIMULATED_KINDS.index(log.settings["kind"]) % 2]
    log = replace(log, nights=22, failures=0, start=start, first_night=date(2026, 6, 1), step_seconds=200)
    site = Site(log, tmp_path)
    site.project.sources["log"]["since"] = "2026-06-20"
    site.load()
    site.backfill(1, 12)
    columns = ["StartTimeUtc", "Status", "DurationSec"]
    nights = [
        tuple(row.values()) for row in log.expected_batches().select(columns).sort_by(columns[0]).to_pylist()
    ]
    assert site.project.rows("ETLPhaseBatches", *columns) == nights[1:13] + nights[19:]
    assert findings(site.project, log.night_start(21) + timedelta(hours=5)) == []
    assert "Not read from 2026-06-13 18:00 to 2026-06-19 18:00" in site.project.ok("status").out


@pytest.mark.sampled
def test_another_log_at_a_changed_address_is_refused_and_a_move_carries_on(log, site, whole, tmp_path):
    site.load(at=site.before(4))
    held, source = site.project.rows("Chunks"), site.project.sources["log"]
    source["url"] = site.url = f"duckdb:///{tmp_path}/dev.duckdb"
    write_tables(replace(log, seed=9, start=time(21, 5)).tables(), site.url)
    for command in (["load"], ["backfill", "--from", "2026-10-01", "--to", "2026-10-31"]):
        refusal = site.project.run(*command)
        assert (refusal.code, "has other runs" in refusal.err) == (2, True)
    assert site.project.rows("Chunks") == held

    source["url"] = site.url = f"duckdb:///{tmp_path}/restored.duckdb"
    site.load(at=site.before(5))
    source["url"] = site.url = f"duckdb:///{tmp_path}/new.duckdb"
    site.load(from_night=5, renumber=True)
    assert site.runs() == whole.all_runs


@pytest.mark.sampled
def test_one_log_under_two_names_loads_once(log, site, whole, tmp_path):
    site.write()
    alias = f"duckdb:///{tmp_path}/alias.duckdb"
    write_tables(log.tables(), alias)
    site.project.sources |= {
        "twin": {**log.settings, "url": site.url},
        "alias": {**log.settings, "url": alias},
    }
    for _ in range(2):
        refusal = site.project.run("load")
        assert (refusal.code, refusal.err.count("reads the same log as")) == (2, 2)
    assert len(set(site.project.rows("Chunks", "Source"))) == 1
    assert site.runs() == whole.all_runs


@pytest.mark.sampled
def test_forget_undoes_a_bad_load(log, site, whole):
    site.load(at=site.before(4))
    site.load_tables(replace(log, seed=9, start=time(21, 5)).tables(State(from_night=4)))
    site.project.ok("forget", "log", "--from", "2026-10-26", "--to", "2026-10-28", "--yes")
    assert max(site.project.rows("ETLPhaseBatches", "LoadDatekey")) == (20261025,)
    site.load()
    assert site.project.star() == whole.star


@pytest.mark.sampled
def test_results_that_are_too_large_are_read_in_pieces(log, site, whole, monkeypatch):
    monkeypatch.setattr(source_database, "MAX_RESULT_BYTES", 700)
    site.load()
    assert site.project.star() == whole.star


@pytest.mark.sampled
def test_a_restore_undoes_nothing(site, whole):
    site.load()
    site.load(at=site.during(5))
    assert site.project.star() == whole.star


def test_a_missing_table_names_itself(log, site):
    write_tables([replace(log.tables()[0], name="unrelated")], site.url)
    result = site.project.run("load")
    assert result.code == 1
    assert any(table.name.rpartition(".")[2].lower() in result.err.lower() for table in log.tables())
    assert "grant" in result.err.lower()


def test_init_finds_the_log_and_check_passes(log, whole, tmp_path):
    whole.project.ok("check")
    found = find_sources(whole.url, log.timezone, tmp_path / "etl-audit.yml")
    assert [source["kind"] for source in found.values()] == [log.settings["kind"]]
