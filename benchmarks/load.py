"""Times etl-audit beside dlt, as whole processes in one run, on a simulated SSIS log in PostgreSQL.

python benchmarks/load.py [--nights 600] [--repeats 3]        60 nights are 1 million rows
"""

import argparse
import compileall
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

import pyarrow as pa

import etl_audit as package
from etl_audit.simulate import benchmark, simulate, write_log
from harness import Timing, configure, etl_audit, execute, median, scratch, timed

HERE = Path(__file__).parent
MONTH = timedelta(days=30)
OTHER_WORK = (
    *("load with nothing new", "backfill of the first month", "load after a change of settings"),
    *("check", "export powerbi", "move to PostgreSQL"),
)


@dataclass
class Measured:
    rows: int = 0
    timings: dict[str, list[Timing]] = field(default_factory=dict)

    def add(self, name: str, timing: Timing) -> None:
        self.timings.setdefault(name, []).append(timing)
        print(f"  {name}: {timing}, {timing.cpu_seconds:.1f} s of CPU", file=sys.stderr)

    def __getitem__(self, name: str) -> Timing:
        return median(self.timings[name])


def dlt(url: str, folder: Path) -> Timing:
    sql = HERE / "article_method.sql"
    return timed(sys.executable, HERE / "dlt_copy.py", url, folder, "sysssislog:id", "--sql", sql)


def measure(folder: Path, new_database: Callable[[], str], nights: int, repeats: int) -> Measured:
    """Full loads of a history, then one more night at a time, then the other commands."""
    measured, url = Measured(), new_database()
    estate = benchmark(nights + repeats)
    simulation = simulate(estate)
    coming = simulation.log_slices(1)
    for start in range(0, nights, 30):
        rows = pa.concat_tables(next(coming) for _ in range(min(30, nights - start)))
        write_log(rows, url)
        measured.rows += rows.num_rows
    execute(url, "VACUUM ANALYZE")
    execute(url, "CHECKPOINT")
    sources = {"ssis": {**simulation.source_settings, "url": url}}

    # The two take turns, so that a busy moment falls on both.
    for _ in range(repeats):
        shutil.rmtree(folder, ignore_errors=True)
        measured.add("full dlt", dlt(url, folder / "dlt"))
        measured.add("full DuckDB", etl_audit(configure(folder / "DuckDB", sources), "load"))
    measured.add(
        "full PostgreSQL", etl_audit(configure(folder / "PostgreSQL", sources, new_database()), "load")
    )
    for warehouse in ("DuckDB", "PostgreSQL"):
        measured.add(f"first analyze {warehouse}", etl_audit(folder / warehouse, "analyze"))
    execute(url, "CHECKPOINT")

    for night in coming:
        write_log(night, url)
        measured.add("nightly dlt", dlt(url, folder / "dlt"))
        for warehouse in ("DuckDB", "PostgreSQL"):
            measured.add(f"nightly {warehouse}", etl_audit(folder / warehouse, "load"))
            for command in ("analyze", "why", "status", "report"):
                measured.add(f"{command} {warehouse}", etl_audit(folder / warehouse, command))

    ours, first = folder / "DuckDB", estate.first_night
    measured.add("load with nothing new", etl_audit(ours, "load"))
    measured.add(
        "backfill of the first month", etl_audit(ours, "backfill", "--from", first, "--to", first + MONTH)
    )
    measured.add("check", etl_audit(ours, "check"))
    measured.add("export powerbi", etl_audit(ours, "export", "powerbi", "--out", ours / "powerbi"))
    changed = {"ssis": {**sources["ssis"], "day_starts": "17:00"}}
    measured.add("load after a change of settings", etl_audit(configure(ours, changed), "load"))
    measured.add("move to PostgreSQL", etl_audit(ours, "move", "--to", new_database()))
    return measured


def show(measured: Measured, tenth: Measured) -> None:
    print("| | Time, peak memory | Ratio |\n| --- | --- | --- |")
    for rows in (measured, tenth):
        for load in ("full", "nightly"):
            theirs = rows[f"{load} dlt"]
            print(f"| {rows.rows:,} rows, {load}: dlt | {theirs} | |")
            for warehouse in ("DuckDB", "PostgreSQL"):
                ours = rows[f"{load} {warehouse}"]
                ratio = f"{theirs.seconds / ours.seconds:.2f}x dlt's speed"
                if load == "nightly" and rows is measured:
                    ratio += (
                        f"; {ours.seconds / tenth[f'nightly {warehouse}'].seconds:.2f}x its time at a tenth"
                    )
                print(f"| {rows.rows:,} rows, {load}: into {warehouse} | {ours} | {ratio} |")
    for warehouse in ("DuckDB", "PostgreSQL"):
        for command in ("why", "status", "analyze", "first analyze", "report"):
            timing = measured[f"{command} {warehouse}"]
            ratio = timing.seconds / measured[f"nightly {warehouse}"].seconds
            print(f"| {command} on {warehouse} | {timing} | {ratio:.2f} nightly loads |")
    for work in OTHER_WORK:
        print(f"| {work}, on DuckDB | {measured[work]} | {tenth[work]} at a tenth |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=600)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    # As pip does for an installed package, and so for dlt.
    compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    with scratch() as (folder, new_database):
        tenth = measure(folder / "tenth", new_database, options.nights // 10, options.repeats)
        show(measure(folder / "whole", new_database, options.nights, options.repeats), tenth)


if __name__ == "__main__":
    main()
