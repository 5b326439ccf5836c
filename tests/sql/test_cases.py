"""Rows in, rows out: each TOPIC/CASE.yaml here runs the load's SQL in an in-process DuckDB.

source: the settings of a source, in UTC unless they say otherwise. With no kind, the case gives the common shape itself.
until:  the SQL file after which to stop. Those of tree/ need no source.
given:  tables. A column that is left out takes its value from defaults.yaml, else NULL.
want:   tables of the workspace, or queries of queries.yaml. Only the columns shown count, and the rows are in any order.

In a table, an empty cell is NULL, a time with no date is on 2026-06-01, and any word stands for a GUID.
"""

import re
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import ClassVar

import pyarrow as pa
import pytest
import yaml

from etl_audit.db.workspace import Workspace
from etl_audit.derive import tree
from etl_audit.derive.shaping import define_shape, form_batches, settle_runs
from etl_audit.sources.base import Source, Window
from etl_audit.sources.registry import KINDS, source_class
from etl_audit.warehouse.session import arrow_schema
from etl_audit.warehouse.tables.star import batches, package_runs, packages, task_runs
from etl_audit.warehouse.unread import BEGINNING, END, Unread

HERE = Path(__file__).parent
DEFAULTS, QUERIES = (yaml.safe_load((HERE / f"{name}.yaml").read_text()) for name in ("defaults", "queries"))
CASES = sorted(HERE.glob("*/*.yaml"))
DATE = "2026-06-01"
WINDOW = Window(
    rebuild_from=BEGINNING,
    first=datetime(2026, 1, 1),
    last=datetime(2027, 1, 1),
    present=datetime(2027, 1, 1),
    unread=Unread(()),
    verdicts=frozenset(),
)
TREE_TABLES = {
    "package_run": package_runs.c,
    "batch": batches.c,
    "package_folder": packages.c["PackageKey", "Folder", "Project"],
    "waiting_task": task_runs.c,
}


class Reached(Exception):
    """The file that the case names in ``until`` has run."""


class CaseWorkspace(Workspace):
    def __init__(self, case):
        self.given, self.until = case["given"], case["until"]
        super().__init__(threads=1)

    def run(self, sql_file, **variables):
        result = super().run(sql_file, **variables)
        if sql_file == self.until:
            raise Reached
        return result

    def fill(self, table):
        """Insert the rows that the case gives for this table, if any."""
        if table not in self.given:
            return
        types = {name: kind for name, kind, *_ in self.db.execute(f"DESCRIBE {table}").fetchall()}
        names, *rows = cells(self.given[table])
        texts = [
            {name: typed(cell, types[name]) for name, cell in zip(names, row, strict=True)} for row in rows
        ]
        self.put("given", pa.Table.from_pylist(texts, pa.schema(dict.fromkeys(names, pa.string()))))
        values = [f'md5("{name}") AS "{name}"' if types[name] == "UUID" else f'"{name}"' for name in names]
        values += [f"{sql} AS {name}" for name, sql in DEFAULTS.get(table, {}).items() if name not in names]
        numbered = "(SELECT *, row_number() OVER () AS line FROM given)"
        self.db.execute(f"INSERT INTO {table} BY NAME SELECT {', '.join(values)} FROM {numbered}")


class GivenRuns(Source):
    """A kind whose runs are the case's ``source_run``."""

    feeds: ClassVar = ()

    def reader(self):
        raise NotImplementedError

    def shape(self, workspace, window):
        workspace.fill("source_run")


def cells(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.splitlines()]


def typed(cell, kind):
    """A text that DuckDB can cast to that type."""
    return f"{DATE} {cell}" if kind == "TIMESTAMP" and re.fullmatch(r"[\d:]+", cell) else cell or None


def as_cell(value):
    if isinstance(value, datetime):
        return str(value).removeprefix(f"{DATE} ")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def comparable(rows):
    """In order, and with 01:00:00 the same as 01:00."""
    return sorted(tuple(re.sub(r"^(.*\d\d:\d\d):00$", r"\1", cell) for cell in row) for row in rows)


def derive(workspace, settings):
    model = source_class(settings["kind"]) if "kind" in settings else GivenRuns
    source = model.model_validate(
        {"kind": "given", "url": "duckdb:///unread.duckdb", "timezone": "UTC", **settings}
    )
    source.set_name("log")
    for feed in source.feeds:
        columns = ", ".join(f'"{name}" {kind}' for name, kind in feed.all_columns.items())
        workspace.db.execute(f"CREATE TABLE {feed.name} ({columns})")
        workspace.fill(feed.name)
    workspace.run("derive/package_file")
    define_shape(workspace, source, WINDOW)
    source.shape(workspace, WINDOW)
    settle_runs(workspace, WINDOW)
    form_batches(workspace, source, WINDOW)


def build_tree(workspace):
    """Each kind is a source of that name."""
    kinds = [{"Source": kind, "kind": kind, **asdict(source_class(kind).links)} for kind in KINDS]
    workspace.put("source_kind", pa.Table.from_pylist(kinds))
    for name, columns in TREE_TABLES.items():
        workspace.db.from_arrow(arrow_schema(columns).empty_table()).create(name)
        workspace.fill(name)
    workspace.set(
        look_back=tree._LOOK_BACK,
        folder_look_back=tree._FOLDER_LOOK_BACK,
        tree_from=BEGINNING,
        tree_until=END,
    )
    for name in ("runs", "steps", "enclosed", "twins", "callers", "places"):
        workspace.run(f"tree/{name}")


def test_the_cases_are_found():
    assert len({path.parent for path in CASES}) >= 14


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(path):
    case = yaml.safe_load(path.read_text())
    with CaseWorkspace(case) as workspace:
        with pytest.raises(Reached):
            build_tree(workspace) if case["until"].startswith("tree/") else derive(
                workspace, case.get("source", {})
            )
        assert case["want"]
        for name, table in case["want"].items():
            names, *wanted = cells(table)
            found = workspace.db.sql(QUERIES.get(name, f"FROM {name}")).select(*names).fetchall()
            assert comparable(map(as_cell, row) for row in found) == comparable(wanted), name
