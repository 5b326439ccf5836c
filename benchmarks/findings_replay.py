"""Replays `load` and `analyze` morning by morning, and records the findings and the alerts received."""

import datetime as dt
import hashlib
import json
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import duckdb

from etl_audit.simulate.estate import OrdinaryEstate
from etl_audit.simulate.estate.calendar import moment_of
from scoring import Row, Site

MORNING = dt.time(7)


@dataclass(frozen=True)
class Alert:
    date: dt.date
    type: str
    text: str
    findings: list[Row]  # those that it names, as they stood that morning

    @property
    def is_recovery(self) -> bool:
        return self.type == "success"


@dataclass(frozen=True)
class Morning:
    date: dt.date
    findings: list[Row]
    alerts: list[Alert]


def morning_of(estate: OrdinaryEstate, date: dt.date) -> dt.datetime:
    return moment_of(estate.calendar.at(date, MORNING))


def replay(
    estate: OrdinaryEstate, dates: Sequence[dt.date], keep: Path | None, by_init: bool = False
) -> Iterator[Morning]:
    """The first morning loads all history. ``keep`` holds the loaded warehouses from one run to the next."""
    with tempfile.TemporaryDirectory() as scratch, _endpoint() as (url, received):
        site = Site(estate, Path(scratch, "site"), holidays=estate.holidays, alerts=[url])
        if by_init:
            print(site.init(estate.visits(morning_of(estate, dates[0]))[0], alerts=[url]), flush=True)
        kept = keep and KeptLoads(Site(estate, _kept_folder(keep, estate, dates), holidays=estate.holidays))
        for date in dates:
            if kept:
                kept.bring(site, morning_of(estate, date))
            else:
                site.load(morning_of(estate, date))
            site.run("analyze")
            findings = site.findings()
            yield Morning(date, findings, [_alert(date, message, findings) for message in received])
            received.clear()


def _alert(date: dt.date, message: Row, findings: list[Row]) -> Alert:
    text = f"{message['title']}\n{message['message']}"
    words = set(re.findall("[A-Za-z0-9]+", text))
    return Alert(date, message["type"], text, [row for row in findings if row["FindingId"] in words])


@contextmanager
def _endpoint() -> Iterator[tuple[str, list[Row]]]:
    received: list[Row] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"json://127.0.0.1:{server.server_port}/", received
        finally:
            server.shutdown()


def _kept_folder(keep: Path, estate: OrdinaryEstate, dates: Sequence[dt.date]) -> Path:
    digest = hashlib.sha256(repr((estate.options, estate.incidents, dates[0])).encode()).hexdigest()[:8]
    return keep.resolve() / f"estate-{estate.options.seed}-{digest}"


class KeptLoads:
    """A site that only loads, with a copy of its warehouse for each morning."""

    def __init__(self, loader: Site) -> None:
        self._loader = loader
        self._latest: Path | None = None
        self._unloaded: list[str] = []

    def bring(self, site: Site, moment: dt.datetime) -> None:
        """As if the site had loaded: it gets that morning's warehouse, and keeps what `analyze` wrote."""
        loaded, before = self._loaded(moment), site.warehouse.with_name("before.duckdb")
        if site.warehouse.exists():
            site.warehouse.replace(before)
        shutil.copyfile(loaded, site.warehouse)
        site.now = moment
        with duckdb.connect(site.warehouse) as warehouse:
            listed = warehouse.execute(
                """SELECT format('"{}"."{}"', schema_name, table_name) FROM duckdb_tables()"""
            ).fetchall()
            # What no load filled, on either morning, is the work of `analyze`.
            unloaded = [
                name for (name,) in listed if not warehouse.execute(f"FROM {name} LIMIT 1").fetchall()
            ]
            if before.exists():
                warehouse.execute(f"ATTACH '{before}' AS before (READ_ONLY)")
                for name in set(unloaded) & set(self._unloaded):
                    warehouse.execute(f"INSERT INTO {name} FROM before.{name}")
        self._unloaded = unloaded

    def _loaded(self, moment: dt.datetime) -> Path:
        loader = self._loader
        path = loader.warehouse.with_name(f"{moment:%Y-%m-%d}.duckdb")
        if not path.exists():
            # An earlier run may have been stopped in the middle of a load.
            loader.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
            loader.warehouse.unlink(missing_ok=True)
            if self._latest:
                shutil.copyfile(self._latest, loader.warehouse)
            loader.load(moment)
            loader.warehouse.replace(path)
        loader.now, self._latest = moment, path
        return path
