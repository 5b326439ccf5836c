"""What each command costs at ten times the usual size, and at a tenth of that. The goal is under 1 GB, and a ratio of 10.

    python benchmarks/ten_times.py [packages] [minutes] [--keep FOLDER]

`packages` is 3,000 packages over 600 nights of sysssislog, beside 300. `minutes` is a job every minute for two years in
a run table, beside 73 days. Logs and warehouses are DuckDB files.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import duckdb
import pyarrow as pa

from etl_audit.simulate import benchmark, simulate, write_log
from etl_audit.simulate.options import Logging
from harness import Timing, configure, etl_audit

FIRST = date(2025, 1, 1)
NIGHTS = 600
MINUTES = """
INSERT INTO DWLog
SELECT n + 1, 'Poll', began, began + to_seconds(5 + hash(n) % 10), 100 + hash(n, 1) % 50,
    if(hash(n, 2) % 2000 = 0, 'Failed', 'Succeeded')
FROM (SELECT n, $first::TIMESTAMP + to_minutes(n) AS began FROM range($start * 1440, $end * 1440) t(n))"""

# Writes the history and gives the source's settings with its last date. Asked again, it writes one more night.
Log = Callable[[Path, int], Iterator[tuple[dict, date]]]


def packages(file: Path, scale: int) -> Iterator[tuple[dict, date]]:
    estate = replace(benchmark(NIGHTS + 1), packages=300 * scale, lanes=4 * scale, logging=Logging())
    simulation, url = simulate(estate), f"duckdb:///{file}"
    coming = simulation.log_slices(1)
    for nights in [10] * (NIGHTS // 10):
        write_log(pa.concat_tables(next(coming) for _ in range(nights)), url)
    yield {**simulation.source_settings, "url": url}, estate.first_night + timedelta(NIGHTS - 1)
    write_log(next(coming), url)


def minutes(file: Path, scale: int) -> Iterator[tuple[dict, date]]:
    days = 73 * scale
    with duckdb.connect(file) as log:
        log.execute(
            "CREATE TABLE DWLog (LogId BIGINT, PackageName TEXT, PackageStartDate TIMESTAMP, "
            "PackageEndDate TIMESTAMP, DestinationRows BIGINT, Status TEXT)"
        )
        log.execute(MINUTES, {"first": FIRST, "start": 0, "end": days})
    source = {
        "kind": "run_log",
        "url": f"duckdb:///{file}",
        "timezone": "UTC",
        "columns": {"status": "Status"},
    }
    yield source, FIRST + timedelta(days - 1)
    with duckdb.connect(file) as log:
        log.execute(MINUTES, {"first": FIRST, "start": days, "end": days + 1})


def measure(folder: Path, log: Log, scale: int) -> dict[str, Timing]:
    folder.mkdir(parents=True)
    writing, timings = log(folder / "log.duckdb", scale), {}
    source, last = next(writing)
    configure(folder, {"log": source})

    def run(name: str, *arguments: object) -> None:
        timings[name] = timing = etl_audit(folder, *(arguments or name.split()))
        print(f"  {folder.name}, {name}: {timing}, {timing.cpu_seconds:.1f} s of CPU", file=sys.stderr)

    run("first load", "load")
    run("first analyze", "analyze")
    next(writing, None)
    for name in ("load", "analyze", "why", "findings", "tune", "forecast", "report"):
        run(name)
    run("analyze with nothing new", "analyze")
    run("status", "status", "--json")
    run("compare", "compare", "--around", last - timedelta(10))
    run("export xlsx", "export", "xlsx", "--out", folder / "audit.xlsx")
    run("export powerbi", "export", "powerbi", "--out", folder / "powerbi")
    run("move", "move", "--to", f"duckdb:///{folder}/moved.duckdb")
    run("forget", "forget", "log", "--from", last, "--to", last, "--yes")
    return timings


def main() -> None:
    logs = {"packages": packages, "minutes": minutes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", default=list(logs))
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs and warehouses")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        for name in options.logs:
            usual, large = (measure(folder / f"{name}_{scale}", logs[name], scale) for scale in (1, 10))
            print(f"| {name} | A tenth | Whole | Ratio of processor time |\n| --- | --- | --- | --- |")
            for command, timing in large.items():
                ratio = timing.cpu_seconds / usual[command].cpu_seconds
                print(f"| {command} | {usual[command]} | {timing} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
