"""Loads a source's newest rows into a warehouse that is thrown away, by the same code as a real load."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import sqlalchemy as sa

from etl_audit.db.explain import explained
from etl_audit.db.workspace import Workspace
from etl_audit.derive.package_files import refresh_package_files
from etl_audit.derive.rebuild import Rebuild
from etl_audit.extract.landing import Landing
from etl_audit.sources.base import Source
from etl_audit.sources.verdicts import Logged, logged_packages
from etl_audit.warehouse.passed_over import read_passed_over, set_passed_over
from etl_audit.warehouse.schemas import Schemas
from etl_audit.warehouse.store import Warehouse
from etl_audit.warehouse.unread import BEGINNING


class Trial(NamedTuple):
    workspace: Workspace  # holds the feeds, their shape and the facts
    passed_over: list[str]
    logged: list[Logged]


def _warehouse_at(path: Path) -> Warehouse:
    return Warehouse(sa.URL.create("duckdb", database=str(path)), Schemas())


@cache
def _empty_warehouse() -> bytes:
    """Creating the tables again for each trial would be half of its cost."""
    with TemporaryDirectory() as folder:
        with _warehouse_at(path := Path(folder, "empty.duckdb")):
            pass
        return path.read_bytes()


@contextmanager
def _no_warnings() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@contextmanager
def trial_load(source: Source, is_quiet: bool = False) -> Iterator[Trial]:
    """``is_quiet`` holds back what a load would say, for a caller that tries one log several times."""
    with Workspace() as workspace, _no_warnings() if is_quiet else nullcontext():
        path = workspace.folder / "trial.duckdb"
        path.write_bytes(_empty_warehouse())
        with _warehouse_at(path) as warehouse, warehouse.session() as session:
            landing, number = Landing(session, workspace, source, since=None, thorough=False), 0
            with explained("Reading the log"), source.reader() as reader:
                for number, chunk in enumerate(reader.newest_rows(), 1):
                    for feed, extent in landing.receive(chunk):
                        landing.store(feed, extent, number)
                    if chunk.passed_over is not None:
                        set_passed_over(session, source.name, "log", chunk.passed_over)
            refresh_package_files(session, workspace, source)
            Rebuild(session, workspace, source, number, keeps_tables=True).run(BEGINNING, lambda done: None)
            trial = Trial(
                workspace, read_passed_over(session, source.name), logged_packages(session, source.name)
            )
        yield trial
