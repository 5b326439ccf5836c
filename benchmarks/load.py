"""Times etl-audit beside dlt, as whole processes in one run, on a simulated SSIS log in PostgreSQL.

    python benchmarks/load.py [--nights 600] [--repeats 3] [--first-loads 1] [--dlt-python FILE] [PART]...

60 nights are 1 million rows. All is timed on that history, and on a tenth of it. The parts are:

    DuckDB        into a DuckDB file, beside dlt doing the same
    PostgreSQL    into a server, beside dlt loading DuckDB
    ODBC          through ODBC into a server, beside dlt doing the same
    commands      the commands that are not run each night, on the DuckDB file
"""

import argparse
import compileall
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import sqlalchemy as sa

import etl_audit as package
from etl_audit.simulate import benchmark, simulate, write_log
from harness import Timing, configure, etl_audit, execute, median, scratch, timed

HERE = Path(__file__).parent
MONTH = timedelta(days=30)
# Each way of loading, and the way of dlt that it is compared with.
PEERS = {"DuckDB": "dlt", "PostgreSQL": "dlt", "ODBC": "dlt through ODBC"}
PARTS = (*PEERS, "commands")
READERS = ("why", "status", "report")
OTHER_WORK = (
    *("load with nothing new", "backfill of the first month", "check", "export powerbi"),
    *("load after a change of settings", "forget of the first month", "move to DuckDB"),
)


@dataclass
class Measured:
    rows: int = 0
    timings: dict[tuple[str, str], list[Timing]] = field(default_factory=dict)  # by way and work

    def add(self, way: str, work: str, timing: Timing) -> Timing:
        self.timings.setdefault((way, work), []).append(timing)
        print(f"  {way}, {work}: {timing}, {timing.cpu_seconds:.1f} s of CPU", file=sys.stderr)
        return timing

    def __getitem__(self, way_and_work: tuple[str, str]) -> Timing:
        return median(self.timings[way_and_work])


@dataclass
class Trial:
    """One history, loaded in each way. etl-audit and dlt take turns, so that a busy moment falls on both."""

    options: argparse.Namespace
    folder: Path
    new_database: Callable[[], str]
    measured: Measured = field(default_factory=Measured)

    def run(self, nights: int) -> Measured:
        self.url = self.new_database()
        estate = benchmark(nights + self.options.repeats)
        simulation = simulate(estate)
        self.settings, coming = simulation.source_settings, simulation.log_slices(1)
        for start in range(0, nights, 30):
            rows = pa.concat_tables(next(coming) for _ in range(min(30, nights - start)))
            write_log(rows, self.url)
            self.measured.rows += rows.num_rows
        execute(self.url, "VACUUM ANALYZE")
        for _ in range(self.options.first_loads):
            self._first_loads()
        for way in self.options.ways:
            self._ours(way, "first analyze", "analyze")
        execute(self.url, "CHECKPOINT")
        for night in coming:
            write_log(night, self.url)
            self._one_more_night()
        for way in self.options.ways:
            for command in READERS:
                self._ours(way, command, command)
        if "commands" in self.options.parts:
            self._other_commands(estate.first_night)
        return self.measured

    def _first_loads(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.dlt_database = self.new_database()
        for peer in self.options.peers:
            execute(self.url, "CHECKPOINT")
            self._dlt(peer, "first load")
        for way in self.options.ways:
            url = self.url.replace("postgresql:", "postgresql+pyodbc:") if way == "ODBC" else self.url
            warehouse = "duckdb:///audit.duckdb" if way == "DuckDB" else self.new_database()
            configure(self.folder / way, {"ssis": {**self.settings, "url": url}}, warehouse)
            execute(self.url, "CHECKPOINT")
            self._ours(way, "first load", "load")

    def _one_more_night(self) -> None:
        for peer in self.options.peers:
            self._dlt(peer, "nightly load")
        for way in self.options.ways:
            load, analyze = self._ours(way, "nightly load", "load"), self._ours(way, "analyze", "analyze")
            self.measured.add(way, "load and analyze", load.then(analyze))
            self._ours(way, "analyze with nothing new", "analyze")

    def _other_commands(self, first: date) -> None:
        month, folder = ("--from", first, "--to", first + MONTH), self.folder / "DuckDB"
        self._ours("DuckDB", "load with nothing new", "load")
        self._ours("DuckDB", "backfill of the first month", "backfill", *month)
        self._ours("DuckDB", "check", "check")
        self._ours("DuckDB", "export powerbi", "export", "powerbi", "--out", folder / "powerbi")
        configure(folder, {"ssis": {**self.settings, "url": self.url, "day_starts": "17:00"}})
        self._ours("DuckDB", "load after a change of settings", "load")
        self._ours("DuckDB", "forget of the first month", "forget", "ssis", *month, "--yes")
        self._ours("DuckDB", "move to DuckDB", "move", "--to", f"duckdb:///{folder / 'moved.duckdb'}")

    def _ours(self, way: str, work: str, *arguments: object) -> Timing:
        return self.measured.add(way, work, etl_audit(self.folder / way, *arguments))

    def _dlt(self, peer: str, work: str) -> None:
        folder, is_odbc = self.folder / peer, peer == PEERS["ODBC"]
        timing = timed(
            *(self.options.dlt_python, HERE / "dlt_copy.py", odbc_string(self.url) if is_odbc else self.url),
            *(folder, "sysssislog:id", "--sql", HERE / "article_method.sql"),
            *(("--into", self.dlt_database) if is_odbc else ()),
        )
        self.measured.add(peer, work, timing)
        copying = timing.seconds - float((folder / "sql_seconds").read_text())
        self.measured.timings.setdefault((peer, f"{work} without SQL"), []).append(
            replace(timing, seconds=copying)
        )


def odbc_string(url: str) -> str:
    parts = sa.make_url(url)
    return (
        f"Driver={{PostgreSQL Unicode}};Server={parts.host};Port={parts.port or 5432};Database={parts.database};"
        f"Uid={parts.username};Pwd={parts.password or ''}"
    )


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def heading(*cells: str) -> None:
    print()
    show(*cells)
    show(*["---"] * len(cells))


def ratio(one: Timing, other: Timing) -> str:
    return f"{one.seconds / other.seconds:.2f}"


def show_loads(ways: list[str], whole: Measured, tenth: Measured) -> None:
    heading(
        "Rows",
        "Way",
        "Work",
        "etl-audit",
        "dlt",
        "Speed against dlt",
        "dlt without SQL",
        "Speed against that",
    )
    for measured in (whole, tenth):
        for way in ways:
            for work in ("first load", "nightly load"):
                ours, theirs = measured[way, work], measured[PEERS[way], work]
                copy = measured[PEERS[way], f"{work} without SQL"]
                show(
                    *(f"{measured.rows:,}", way, work, ours),
                    *(theirs, ratio(theirs, ours), f"{copy.seconds:.2f} s", ratio(copy, ours)),
                )


def show_scheduled_runs(ways: list[str], whole: Measured, tenth: Measured) -> None:
    heading(
        *("Way", "load and analyze", "In dlt's nightly loads (goal 1)", "In those at a tenth (goal 1.5)"),
        *("analyze with nothing new", "In nightly loads (goal 1)"),
    )
    for way in ways:
        both, idle = whole[way, "load and analyze"], whole[way, "analyze with nothing new"]
        show(
            *(
                way,
                both,
                ratio(both, whole[PEERS[way], "nightly load"]),
                ratio(both, tenth[way, "load and analyze"]),
            ),
            *(idle, ratio(idle, whole[way, "nightly load"])),
        )


def show_commands(options: argparse.Namespace, whole: Measured, tenth: Measured) -> None:
    heading("Way", "Work", f"{whole.rows:,} rows", "In nightly loads", f"{tenth.rows:,} rows")
    timed_work = [(way, work) for way in options.ways for work in ("first analyze", "analyze", *READERS)]
    if "commands" in options.parts:
        timed_work += [("DuckDB", work) for work in OTHER_WORK]
    for way, work in timed_work:
        show(
            way, work, whole[way, work], ratio(whole[way, work], whole[way, "nightly load"]), tenth[way, work]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--nights", type=int, default=600)
    parser.add_argument("--repeats", type=int, default=3, help="how many nightly loads are timed")
    parser.add_argument("--first-loads", type=int, default=1, help="and how many first loads")
    parser.add_argument("--dlt-python", default=sys.executable, help="one that has the extra `benchmark`")
    options = parser.parse_args()
    options.parts = options.parts or PARTS
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if "commands" in options.parts and "DuckDB" not in options.parts:
        parser.error("the part commands needs the part DuckDB")
    options.ways = [way for way in PEERS if way in options.parts]
    options.peers = sorted({PEERS[way] for way in options.ways})
    # As pip does for an installed package, and so for dlt.
    compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    with scratch() as (folder, new_database):
        tenth = Trial(options, folder / "tenth", new_database).run(options.nights // 10)
        whole = Trial(options, folder / "whole", new_database).run(options.nights)
    show_loads(options.ways, whole, tenth)
    show_scheduled_runs(options.ways, whole, tenth)
    show_commands(options, whole, tenth)


if __name__ == "__main__":
    main()
