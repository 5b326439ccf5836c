import json
import re
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from support.bi import HOSTILE, documents, exported, values_under
from support.ssis import DAY, Log
from support.tsql import TOOLS

SCHEMAS = Path(__file__).parents[3] / "shared/schemas/powerbi"


@pytest.fixture(scope="module")
def folder(estate):
    return exported(estate, "powerbi")


@pytest.fixture(scope="module")
def tables(folder):
    """The TMDL of each table."""
    return {path.stem: path.read_text(encoding="utf-8") for path in folder.rglob("tables/*.tmdl")}


@pytest.fixture(scope="module")
def data(estate, tables):
    """What each table's partition reads."""
    files = {name: re.search(r'ParquetFolder & "\\(.*?)"', text)[1] for name, text in tables.items()}
    return {
        name: pq.read_table(estate.folder / "audit.duckdb.parquet" / file) for name, file in files.items()
    }


def members(text, kind):
    return re.findall(rf"^\t{kind} '?([^'\n]+)", text, re.MULTILINE)


def test_every_field_of_a_visual_filter_or_drill_through_exists(folder, tables):
    pages = documents(folder / "ETL Audit.Report/definition/pages")
    used = set()
    for document in pages.values():
        aliases = {
            source["Name"]: source.get("Entity")
            for sources in values_under(document, "From")
            for source in sources
        }
        for kind in ("Column", "Measure"):
            for field in values_under(document, kind):
                source = field["Expression"]["SourceRef"]
                used.add((kind.lower(), source.get("Entity") or aliases[source["Source"]], field["Property"]))
        assert set(values_under(document, "metadata")) <= set(values_under(document, "queryRef"))
    assert len(used) > 40
    assert [field for field in used if field[2] not in members(tables[field[1]], field[0])] == []
    titles = {document["displayName"] for path, document in pages.items() if path.name == "page.json"}
    assert titles >= {"Last night", "Batch cycles", "Top packages", "Task cycles", "One batch", "Growth"}


def test_measures_have_names_of_their_own_and_use_what_exists(tables):
    measures = [name.lower() for text in tables.values() for name in members(text, "measure")]
    columns = {name.lower() for text in tables.values() for name in members(text, "column")}
    assert len(set(measures) - columns) == len(measures)
    references = re.findall(r"(?:'([^'\n]+)')?\[([\w ]+)\]", "".join(tables.values()))
    assert references
    for table, name in references:
        assert name in members(tables[table], "column") if table else name.lower() in measures


def test_the_parquet_files_hold_the_declared_columns(tables, data):
    kinds = {"string": pa.types.is_string, "int64": pa.types.is_integer, "double": pa.types.is_floating}
    for name, text in tables.items():
        assert data[name].num_rows, name
        assert data[name].column_names == re.findall(r"sourceColumn: (\w+)", text)
        for field, kind in zip(data[name].schema, re.findall(r"dataType: (\w+)", text), strict=True):
            assert kinds.get(kind, pa.types.is_temporal)(field.type), field


def test_relationships_lead_to_unique_keys_that_hold_every_fact(folder, data):
    text = next(folder.rglob("relationships.tmdl")).read_text(encoding="utf-8")
    joins = re.findall(r"fromColumn: '(.+)'\.(\w+)\n\ttoColumn: '(.+)'\.(\w+)", text)
    assert len(joins) > 15
    for fact, column, dimension, key in joins:
        keys = data[dimension][key].to_pylist()
        assert len(set(keys)) == len(keys)
        assert set(data[fact][column].to_pylist()) <= set(keys), (fact, column)


def test_the_date_table_is_marked_and_has_no_gaps(tables, data):
    assert "\tdataCategory: Time\n" in tables["Date"]
    assert "\tcolumn Date\n\t\tdataType: dateTime\n\t\tisKey\n" in tables["Date"]
    dates = data["Date"]["Date"].to_pylist()
    assert len(dates) == (max(dates) - min(dates)).days + 1


def test_keys_stay_exact_and_names_stay_text(estate, data):
    keys = {str(key) for (key,) in estate.rows("ETLPhaseBatches", "PhaseBatchKey")}
    assert set(data["Batch run"]["PhaseBatchKey"].to_pylist()) == keys
    assert set(data["Step"]["PackageName"].to_pylist()) >= set(HOSTILE)


def test_a_place_with_quotes_and_escapes_stays_one_text(on_server):
    folder = exported(on_server('postgresql://127.0.0.1:5544/a"b#(lf)'), "powerbi")
    parameters = next(folder.rglob("expressions.tmdl")).read_text(encoding="utf-8")
    assert re.findall(r"= (.*) meta", parameters) == ['"127.0.0.1:5544"', '"a""b#(#)(lf)"']


def test_parquet_files_are_refreshed_only_after_an_export(ssis_project):
    project = ssis_project(Log().package("Load", 0, 60).table)
    project.load()
    files = project.folder / "audit.duckdb.parquet"
    before = project.run("export", "parquet")
    assert (before.code, files.exists()) == (1, False)
    assert "export powerbi" in before.err

    exported(project, "powerbi")
    project.log.replace(Log().package("Load", 0, 60).package("Load", DAY, DAY + 90).table)
    project.load()
    project.ok("export", "parquet")
    assert sorted(pq.read_table(files / "Batches.parquet")["SucceededSec"].to_pylist()) == [60, 90]

    # A refresh that fails half way replaces nothing.
    (files / "Sources.tmp").mkdir()
    kept = {path: path.stat().st_ino for path in files.glob("*.parquet")}
    failed = project.run("export", "parquet")
    assert (failed.code, failed.err.count("\n")) == (1, 1)
    assert {path: path.stat().st_ino for path in files.iterdir() if path.is_file()} == kept


def test_a_duckdb_warehouse_must_be_loaded_first(on_server):
    project = on_server("duckdb:///audit.duckdb")
    result = project.run("export", "powerbi", "--out", project.folder / "out")
    assert result.code == 1
    assert "Run etl-audit load" in result.err


@pytest.mark.samples
def test_microsofts_schemas_accept_each_file(folder):
    registry = Registry().with_resources(
        (
            f"https://developer.microsoft.com/json-schemas/{path.relative_to(SCHEMAS).as_posix()}",
            DRAFT7.create_resource(schema),
        )
        for path, schema in documents(SCHEMAS).items()
    )
    found = {
        **documents(folder / "ETL Audit.Report/definition"),
        **documents(folder, "*.pbi*"),
        **documents(folder, ".platform"),
    }
    assert len(found) > 40
    for document in found.values():
        # The folder has only the newest version of each schema, which takes the older files too.
        (schema,) = (
            url for url in registry if url.rsplit("/", 2)[0] == document["$schema"].rsplit("/", 2)[0]
        )
        Draft7Validator({"$ref": schema}, registry=registry).validate({**document, "$schema": schema})


def test_the_report_asks_for_no_newer_power_bi_than_it_needs(folder):
    stamps = {each["$schema"] for each in documents(folder / "ETL Audit.Report/definition").values()}
    assert dict(stamp.split("/")[-3:-1] for stamp in stamps) == {
        "versionMetadata": "1.0.0",
        "report": "3.0.0",
        "pagesMetadata": "1.0.0",
        "page": "2.0.0",
        "visualContainer": "2.0.0",
    }


@pytest.mark.validators
def test_microsofts_validator_accepts_the_report(folder):
    validator = TOOLS / "node/node_modules/.bin/powerbi-report-author"
    command = [validator, "validate", folder / "ETL Audit.Report", "--no-schema"]
    result = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["data"]
    assert (result["errorCount"], result["warningCount"]) == (0, 0), result
