"""``error_text: false`` erases what is stored, everywhere, with the next load."""

import io

import pyarrow.parquet as pq
import pytest

from support.project import TABLES
from support.ssis import DAY, Log

CUSTOMER = "Rosalind"


def failing(nights):
    log = Log()
    for night in range(nights):
        log.add(night * DAY, "PackageStart", "Load", night).add(
            night * DAY + 1, "OnPreExecute", "Copy", night
        )
        log.add(night * DAY + 2, "OnError", "Copy", night, -1, f'Duplicate key with "{CUSTOMER} {night}".')
        log.add(night * DAY + 3, "PackageEnd", "Load", night, 1)
    return log.table


def places_that_name_the_customer(project):
    texts = {name: str(project.rows(name)) for name in TABLES if name != "Chunks"}
    texts["Chunks"] = str(
        [pq.read_table(io.BytesIO(content)).to_pylist() for (content,) in project.rows("Chunks", "Content")]
    )
    for path in filter(lambda path: path.is_file(), project.folder.rglob("*")):
        texts[path.name] = str(
            pq.read_table(path).to_pylist() if path.suffix == ".parquet" else path.read_bytes()
        )
    return {place for place, text in texts.items() if CUSTOMER in text}


@pytest.mark.sampled
@pytest.mark.parametrize("source_is_down", [False, True])
def test_one_load_erases_it_from_tables_and_files(
    ssis_project, engine, new_database, webhook, source_is_down
):
    project = ssis_project(
        failing(1), warehouse="duckdb:///audit.duckdb" if engine == "duckdb" else new_database(engine)
    )
    project.settings["alerts"] = webhook.url
    project.ok("nightly")
    project.log.replace(failing(2))
    if engine == "duckdb":
        project.ok("export", "powerbi", "--out", project.folder / "bi")
    project.ok("nightly")
    before = places_that_name_the_customer(project)
    assert {"Chunks", "PackageBatches", "ETLTaskBatches", "Findings", "Alerts"} <= before
    assert engine != "duckdb" or {"audit.duckdb", "Findings.parquet"} <= before

    report = (project.folder / "report.html").read_bytes()
    project.sources["ssis"] |= {"error_text": False, **({"table": "gone"} if source_is_down else {})}
    assert project.run("load").code == int(source_is_down)
    assert places_that_name_the_customer(project) == set()
    assert (project.folder / "report.html").read_bytes() != report
    assert project.rows("PackageBatches", "Status") == [("Failed",)] * 2
