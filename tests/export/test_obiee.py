import re

import pytest
import sqlalchemy as sa

from support.bi import SCHEMAS, documents, exported, values_under


@pytest.fixture(scope="module")
def folder(estate):
    return exported(estate, "obiee")


def objects(folder):
    """Each top-level object by its reference, such as ``logicalTable:ETL Audit.Date``."""
    found = {}
    for path, document in documents(folder / "smml").items():
        ((kind, body),) = document.items()
        assert body["name"] == path.stem
        found[f"{kind}:{'.'.join(path.relative_to(folder).with_suffix('').parts[2:])}"] = body
    return found


@pytest.mark.parametrize("url", ["mssql://127.0.0.1/Audit", "postgresql://127.0.0.1/audit"])
def test_every_reference_leads_to_an_object(on_server, url):
    folder = exported(on_server(url, schemas=SCHEMAS), "obiee")
    found = objects(folder)
    known = set(found)
    for reference, body in found.items():
        own = found.get(body.get("sourceTable"), body)
        for kind in ("physicalColumn", "logicalColumn", "logicalLevel"):
            names = [part["name"] for parts in values_under(own, f"{kind}s") for part in parts]
            assert len(set(names)) == len(names)
            known |= {f"{kind}:{reference.partition(':')[2]}.{name}" for name in names}
    used = set(re.findall(r"'(\w+:ETL Audit[^']*)'", str(list(found.values()))))
    assert len(used) > 200
    assert used - known == set()
    date = "etldim.date" if "postgresql" in url else "EtlDim.Date"
    assert f"physicalTable:ETL Audit.{date}" in found


def test_the_hierarchies_end_at_their_tables_keys(folder):
    found = objects(folder)
    for name, levels in {"Date": ["Year", "Month", "Day"], "Step": ["Batch", "Package", "Task"]}.items():
        table = found[f"logicalTable:ETL Audit.{name}"]
        hierarchy = table["levelBasedHierarchy"]
        assert hierarchy["logicalHierarchies"][0]["levels"] == ["Total", *levels]
        assert hierarchy["logicalLevels"][-1]["primaryKey"] == table["primaryKey"]
        assert found[f"presentationTable:ETL Audit - Batches.{name}"]["hierarchies"]


def test_each_subject_area_has_one_fact_through_which_its_prompts_join(folder):
    found = objects(folder)
    facts = {body["name"]: body for body in found.values() if body.get("type") == "FACT"}
    areas = [body for reference, body in found.items() if reference.startswith("subjectArea")]
    assert len(areas) == len(facts)
    for area in areas:
        _, fact, column = area["implicitFactColumn"].split(".")
        joined = {join["rightTable"].partition(".")[2] for join in facts[fact]["joins"]}
        assert {table["name"].partition(".")[2] for table in area["tableOrder"]} == {fact, *joined}
        assert any(each["name"] == column and "aggregation" in each for each in facts[fact]["logicalColumns"])


@pytest.mark.parametrize(("host", "outside"), [("postgres", "127.0.0.1"), ("dw.example", "dw.example")])
def test_an_export_names_the_server_as_bi_tools_reach_it(on_server, monkeypatch, host, outside):
    monkeypatch.setenv("ETL_AUDIT_BI_HOST", "postgres=127.0.0.1")
    folder = exported(on_server(f"postgresql://{host}/audit"), "obiee")
    assert f"`audit` on `{outside}`" in (folder / "README.md").read_text(encoding="utf-8")


def test_dimensions_are_unique_by_name_so_that_no_64_bit_key_leaves_the_database(estate, folder):
    tables = [body for reference, body in objects(folder).items() if reference.startswith("logicalTable")]
    assert not re.search(r"physicalColumn:[^']*Key'", str(tables))
    assert all(table["joins"] for table in tables if table["type"] == "FACT")
    with estate.session() as session:
        for dimension, source in {
            "Date": "EtlDim.Date",
            "Step": "Etl.Steps",
            "Batch run": "Etl.BatchCycles",
        }.items():
            (key,) = (table["primaryKey"] for table in tables if table["name"] == dimension)
            rows = session.rows(sa.text(f"SELECT {', '.join(key)} FROM {source}"))
            assert len(set(rows)) == len(rows) > 0


def test_the_guide_gives_every_measure_for_a_rebuild(folder):
    guide = (folder / "README.md").read_text(encoding="utf-8")
    assert "never imported into OBIEE" in guide
    for columns in values_under(list(objects(folder).values()), "logicalColumns"):
        assert [column["name"] for column in columns if column["name"] not in guide] == []
    assert '| Batch minutes | `"NightSec" / 60.0` | AVG | Yes |' in guide
