"""An estate with something for every view of the report, and a look into a written report."""

import base64
import gzip
import json
import re
from datetime import date, datetime, time, timedelta

from etl_audit.simulate import Estate, Failures, Incident, Mishap, Package, Task, simulate, write_log
from etl_audit.simulate.saved_snapshots import SavedSnapshots
from etl_audit.simulate.write import write_tables
from support.project import Project

MARKUP = "</script><img src=x>"
TAGS = '<a href="x">%{y}</a><!--&lt;'
FORMULA, QUOTED = "=Code.Run()", "O'Brien & Söhne"
FIRST, NIGHTS = date(2026, 1, 1), 100
SPIKE, LAST = date(2026, 3, 18), FIRST + timedelta(days=NIGHTS - 1)

_SHARED = {"nights": NIGHTS, "first_night": FIRST, "timezone": "UTC", "start": time(1)}
ESTATES = {
    "uk": Estate(
        **_SHARED,
        layout="master",
        deadline="01:45",
        packages=(
            Package("Trades", (Task("SQL-Clear", 20), Task("DFT-Trades", 600, 10**6, component_times=True))),
            Package(MARKUP, (Task(TAGS, 200, 5000),)),
            Package(FORMULA, (Task("SQL-Beside", 100),), lane=1),
        ),
        incidents=(Incident("spike", SPIKE, "Trades", "DFT-Trades", "rows", 6),),
    ),
    "other": Estate(
        **_SHARED,
        phase=MARKUP,
        system=QUOTED,
        packages=(
            Package("Open", (Task("SQL-Open", 40),)),
            Package(QUOTED, (Task("DFT-Ledger", 150, 9000),)),
        ),
        incidents=(Incident("step", date(2026, 3, 1), QUOTED, "DFT-Ledger", "throughput", 3),),
        failures=Failures(planted=(Mishap("failed", LAST, QUOTED, then="nothing"),)),
    ),
}


def report_project(folder, **settings):
    """Not yet loaded."""
    url, sources = f"duckdb:///{folder / 'logs.duckdb'}", {}
    for name, estate in ESTATES.items():
        simulation = simulate(estate)
        write_log(simulation.log, url, name)
        sources[name] = {**simulation.source_settings, "url": url, "table": name}
    write_tables(growing_table("dw.Trades", datetime(2026, 4, 1, 7), 10).tables(), url)
    return Project(folder, sources | {"dw": {"kind": "tables", "url": url}}, **settings)


def growing_table(name, first_utc, nights):
    """Snapshots of it, with an index that is read 50 times a day, and one that never is.

    Beside it, dw.Stock loses its rows on the twelfth night.
    """
    saved = SavedSnapshots()
    for night in range(nights):
        saved.taken_utc = first_utc + timedelta(night)
        saved.table(name, 5_000_000 + 100_000 * night, writes=night)
        saved.index(name, "IX_Idle", "note", 5_000_000, 0, night)
        saved.index(name, "IX_Used", "date", 5_000_000, 50 * night, night)
        saved.table("dw.Stock", 80_000 if night < 11 else 300)
    return saved


def facts_of(page):
    return json.loads(re.search(r'id="facts">([^<]*)<', page)[1])


def tables_of(page):
    """Each embedded table as a list of rows."""
    tables = {}
    for name, packed in re.findall(r'id="table-(\w+)">([^<]*)<', page):
        lists = json.loads(gzip.decompress(base64.b64decode(packed)))
        tables[name] = [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return tables


def day_number(day):
    return (day - date(1970, 1, 1)).days
