"""`health`, the findings about tables, and the link from a slowdown, on saved snapshots."""

import json
import uuid

import pytest

from etl_audit.files.packages import read_package_files
from etl_audit.simulate.saved_snapshots import SavedSnapshots
from etl_audit.simulate.write import write_tables
from etl_audit.sql_text import without_literals, written_tables
from etl_audit.sqlfiles import list_sql, read_sql
from support.team import at
from support.tsql import syntax_errors

NIGHTS, CHANGED = 30, 22


def save_snapshots(url, nights):
    saved = SavedSnapshots()
    for night in nights:
        saved.taken_utc, is_after = at(night, "07:00"), night >= CHANGED
        saved.epoch = "restarted" if night >= 20 else "first start"
        since_start = night - 19 if night >= 20 else night
        saved.table("dw.FactSales", 5_000_000 + 100_000 * night, writes=since_start)
        saved.index("dw.FactSales", "PK_Sales", "id", 5_000_000, 0, since_start)
        saved.index(
            "dw.FactSales",
            "IX_Day" if is_after else "IX_Date",
            "date",
            5_000_000,
            50 * since_start,
            since_start,
        )
        saved.index("dw.FactSales", "IX_Idle", "note", 5_000_000, 0, since_start)
        saved.statistics("dw.FactSales", at(0), 100_000 * night)
        saved.table("dw.Sales", 10)
        saved.table("bak.FactSales", 10)
        if night < 27:
            saved.table("dw.Doomed", 9_000 if night < 26 else 0)
        if is_after:
            saved.index("dw.FactSales", "IX_New", "region", 5_000_000, night, night)
            saved.trigger("dw.Sales", "TR_Unrelated")
            saved.trigger("bak.FactSales", "TR_OnAnIdleCopy")
        saved.table("dw.Clients" if is_after else "dw.Customer", 9_000 + 100 * min(night, 25), object_id="7")
        saved.table("dw.Stock", 80_000 if night < 28 else 300)
        saved.table("stg.Stock", 90_000 * (night % 2))
        merge = "MERGE dw.FactSales f USING s ON f.card = '4111-1111' -- for Jones"
        saved.statement("0x01", merge, "0xB" if is_after else "0xA", 1800 if is_after else 600)
    write_tables(saved.tables(), url)


def test_a_month_of_snapshots(team, tmp_path):
    for night in range(NIGHTS):
        minutes = 30 if night >= CHANGED else 10
        team.ran("Load_Fact_Sales", at(night, "01:00"), minutes, rows=100_000)
        team.ran("LoadStock", at(night, "03:00"), 30 if night >= CHANGED - 5 else 10, rows=5_000)
    url = team.project.sources.setdefault(
        "dw", {"kind": "tables", "url": f"duckdb:///{tmp_path}/saved.duckdb"}
    )["url"]
    save_snapshots(url, range(12, NIGHTS))
    alerts = team.alerts(at(NIGHTS - 1, "07:30"))

    found = {(each["package"] or each["item"], each["kind"]): each["summary"] for each in team.findings()}
    assert found.keys() == {
        ("Load_Fact_Sales", "step"),
        ("LoadStock", "step"),
        ("dw.Stock", "shrank"),
        ("dw.Clients", "stalled"),
    }
    coincidence = (
        "A coincidence in time: an index on dw.FactSales (IX_New) was added on 2026-04-28, "
        "and a statement that writes dw.FactSales got another plan on 2026-04-28."
    )
    assert found["Load_Fact_Sales", "step"].endswith(coincidence)
    assert "coincidence" not in found["LoadStock", "step"]
    assert found["dw.Stock", "shrank"].startswith("dw.Stock fell from 80,000 to 300 rows on 2026-05-04.")
    assert found["dw.Clients", "stalled"].startswith("dw.Clients has stayed at 11,500 rows since 2026-05-01.")
    assert {("warning", "dw.Stock (dw) lost many rows"), ("warning", "dw.Clients (dw) stopped growing")} == {
        *alerts
    }
    for day in ("2026-04-28", "2026-04-30"):
        assert coincidence in team.project.ok("why", "--phase", "Load_Fact_Sales", "--date", day).out

    (health,) = json.loads(team.project.ok("health", "--json").out)["sources"]
    size, daily = 7_900_000 * 204, 100_000 * 204
    assert list(health["growth"][0].values()) == ["dw.FactSales", 7_900_000, size, daily, size + 183 * daily]
    assert [(each["index_name"], each["writes"]) for each in health["unused_indexes"]] == [("IX_Idle", 17)]
    assert [each["table"] for each in health["stale_statistics"]] == ["dw.FactSales"]
    assert (
        "30 min a run since 2026-04-28, against 10 min before, with another plan: "
        "MERGE dw.FactSales f USING s ON f.card = ?\n"
    ) in team.project.ok("health").out

    team.project.ok("report")
    team.project.ok("check")
    team.project.ok("move", "--to", f"duckdb:///{tmp_path}/moved.duckdb")
    before = team.project.rows("TableSnapshots")
    team.project.settings["warehouse"] = f"duckdb:///{tmp_path}/moved.duckdb"
    told = team.project.ok("backfill", "--source", "dw", "--from", "2026-04-01", "--to", "2026-04-09")
    assert "cannot be taken afterwards" in told.err
    assert team.project.rows("TableSnapshots") == before

    team.project.ok("forget", "dw", "--from", "2026-05-04", "--to", "2026-05-05", "--yes")
    team.project.sources["renamed"] = team.project.sources.pop("dw") | {"renamed_from": "dw"}
    team.project.load()
    assert len(team.project.rows("TableSnapshots", "Source")) == len(before)
    assert set(team.project.rows("TableSnapshots", "Source")) == {("renamed",)}


def test_a_package_file_says_what_a_task_writes(tmp_path):
    package = f"""<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" xmlns:T="t" {_named("Nightly", 0)}>
      <DTS:Executables>
        <DTS:Executable {_named("Flow", 1)}><DTS:ObjectData><pipeline><components>
          <component><properties><property name="OpenRowset">[stg].[Sales]</property></properties></component>
          <component><properties><property name="SqlCommand">SELECT * FROM dw.Shop</property></properties>
            <inputs><input/></inputs></component>
          <component><properties><property name="OpenRowset">[dw].[Fact Sales]</property></properties>
            <inputs><input/></inputs></component>
        </components></pipeline></DTS:ObjectData></DTS:Executable>
        <DTS:Executable {_named("Merge", 2)}><DTS:ObjectData>
          <T:SqlTaskData T:SqlStatementSource="MERGE dw.Shop USING x ON note = 'update secret' -- insert old"/>
        </DTS:ObjectData></DTS:Executable>
      </DTS:Executables></DTS:Executable>"""
    (file := tmp_path / "Nightly.dtsx").write_text(package)
    assert read_package_files([file], {})["writes"].to_pylist() == [None, ["dw.fact sales"], ["dw.shop"]]


def _named(name, number):
    return f'DTS:ObjectName="{name}" DTS:DTSID="{uuid.UUID(int=number)}"'


@pytest.mark.validators
def test_microsofts_parser_accepts_the_statements():
    times = dict.fromkeys(("since", "until"), "'2026-04-06T07:00:00'")
    errors = {name: syntax_errors(read_sql(name).format(**times)) for name in list_sql("health/mssql")}
    assert len(errors) == 7
    assert not any(errors.values()), errors


@pytest.mark.parametrize(
    ("dialect", "statement", "stored"),
    [
        ("mssql", "UPDATE t1 SET a = N'it''s', b = -1.5e3, c = 0xFF", "UPDATE t1 SET a = ?, b = -?, c = ?"),
        ("mssql", "SET [Customer's Name] = 'one', [b 2] = 'two', @p2 = 'cut sho",
         "SET [Customer's Name] = ?, [b 2] = ?, @p2 = ?"),
        ("mssql", 'SELECT "dw"."T 1".a FROM "T 2" WHERE n = "Jones"', 'SELECT "dw"."T 1".a FROM "T 2" WHERE n = ?'),
        ("mssql", "SELECT /* a /* b /* c */ d */ e */ x -- isn't", "SELECT x"),
        ("postgresql", r"ALTER ROLE r PASSWORD E'a\'b' $q$ ' $q$", "ALTER ROLE r PASSWORD ? ?"),
        ("postgresql", "SELECT E'a'\n'b\\'c', 5#987, \"Name\"", 'SELECT ?, ?#?, "Name"'),
        ("postgresql", "SELECT $1, ARRAY[i, 6], a['k]y'], array[null,$$x$$]",
         "SELECT ?, ARRAY[i, ?], a[?], array[null,?]"),
        ("duckdb", "SELECT array[i, 4111], a['key']", "SELECT array?, a?"),
    ],
)  # fmt: skip
def test_no_literal_is_kept(dialect, statement, stored):
    assert without_literals(statement, dialect) == stored


def test_the_tables_that_a_statement_writes():
    batch = """TRUNCATE TABLE [Stg].[Order Lines]; INSERT db..Plain SELECT * FROM dw.Source;
        UPDATE f SET a = 1 FROM Other.dw.Fact AS f; SELECT 1 INTO "dw"."Copy" """
    assert written_tables(batch) == ["dw.copy", "dw.fact", "plain", "stg.order lines"]
