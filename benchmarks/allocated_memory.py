"""The memory that a first load of the catalog over ODBC allocates, touched or not. Linux only.

    python benchmarks/allocated_memory.py [--rows 1000000]

Windows must commit all that a process allocates. The nearest on Linux is VmData: its private, writable mappings.
Linux's allocators also map memory that nobody has asked for, or that was freed, so the load runs with that turned off.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from etl_audit.simulate.write import write_tables
from harness import configure, scratch
from kinds import log_of, source

# Arrow's own pool begins by mapping 1 GB, and glibc keeps what was freed in its heap.
FRUGAL_ALLOCATORS = {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_MMAP_THRESHOLD_": str(2**20)}


def peaks(folder: Path) -> dict[str, int]:
    """In MB, sampled every 5 ms."""
    command = [sys.executable, "-m", "etl_audit", "--config", folder / "etl-audit.yml", "load"]
    found = {"VmData": 0, "VmHWM": 0}
    with subprocess.Popen(command, env=os.environ | FRUGAL_ALLOCATORS) as load:
        while load.poll() is None:
            status = Path(f"/proc/{load.pid}/status").read_text()
            for name, kilobytes in re.findall(r"(VmData|VmHWM):\s+(\d+)", status):
                found[name] = max(found[name], int(kilobytes) // 1024)
            time.sleep(0.005)
    if load.returncode:
        raise SystemExit("The load failed.")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    log = log_of("ssisdb", parser.parse_args().rows)
    with scratch() as (folder, new_database):
        url, tables = new_database(), log.tables()
        write_tables(tables, url)
        found = peaks(configure(folder, source(log, url.replace("postgresql:", "postgresql+pyodbc:", 1))))
    total = sum(table.rows.num_rows for table in tables)
    print(f"{total:,} rows: {found['VmData']} MB allocated, {found['VmHWM']} MB resident")


if __name__ == "__main__":
    main()
