"""Processor seconds of a full load and of one more night, beside another checkout of etl-audit.

    python benchmarks/beside.py OTHER/.venv/bin/python [--rows 200000] [--repeats 5] [KIND]...

The logs are those of kinds.py. The two take turns, so that a busy machine slows both.
"""

import argparse
import datetime as dt
import shutil
import statistics
import sys
from pathlib import Path

from etl_audit.simulate.kinds import SIMULATED_KINDS
from etl_audit.simulate.kinds.base import WHOLE, State
from etl_audit.simulate.write import write_tables
from harness import configure, scratch, timed
from kinds import log_of, show, source


def load(python: str, folder: Path) -> float:
    return timed(python, "-m", "etl_audit", "--config", folder / "etl-audit.yml", "load").cpu_seconds


def measure(kind: str, rows: int, repeats: int, pythons: tuple[str, str]) -> list[str]:
    log, cells = log_of(kind, rows), []
    eve = State(at=log.night_start(log.nights - 1) - dt.timedelta(hours=1))
    with scratch() as (folder, new_database):
        url = new_database()
        homes = [configure(folder / name, source(log, url)) for name in ("other", "ours")]
        for state in (eve, WHOLE):
            write_tables(log.tables(state), url)
            turns = []
            for turn in range(repeats):
                copies = [shutil.copytree(home, Path(f"{home}.{turn}")) for home in homes]
                turns.append(list(map(load, pythons, copies)))
            homes = copies
            cells += [f"{statistics.median(seconds):.2f}" for seconds in zip(*turns, strict=True)]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python", help="one in which the other checkout is installed")
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"default: {', '.join(SIMULATED_KINDS)}")
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_intermixed_args()
    show("Kind", "Full load, other", "Ours", "One more night, other", "Ours")
    show(*["---"] * 5)
    for kind in options.kinds or SIMULATED_KINDS:
        show(f"`{kind}`", *measure(kind, options.rows, options.repeats, (options.python, sys.executable)))


if __name__ == "__main__":
    main()
