"""Times the load of a folder with a small text log for each run, and the next load against an ordinary nightly one.

python benchmarks/small_files.py [FILES]
"""

import sys
import tempfile
import uuid
from datetime import datetime, timedelta
from pathlib import Path

from etl_audit.files.log_layout import TEXT_LOG_HEADER
from harness import configure, etl_audit, median

PACKAGES, TASKS, NEXT_LOADS = 50, 6, 3


def run_log(number: int) -> str:
    night, package = divmod(number, PACKAGES)
    start = datetime(2025, 1, 1, 1) + timedelta(days=night, seconds=97 * package)
    events = [("PackageStart", 0, 0, "Beginning of package execution.\n")]
    for task in range(1, TASKS + 1):
        wrote = ("OnInformation", task, 1074016267, f'"Target" wrote {number} rows.\n')
        events += [("OnPreExecute", task, 0, ""), wrote, ("OnPostExecute", task, 0, "")]
    events.append(("PackageEnd", 0, 0, "End of package execution.\n"))
    lines = [TEXT_LOG_HEADER]
    for at, (event, task, code, message) in enumerate(events):
        name = f"Task {task}" if task else f"Package{package}"
        ids = f"{{{uuid.UUID(int=package * 100 + task + 1)}}},{{{uuid.UUID(int=10**9 + number)}}}"
        time = f"{start + timedelta(seconds=7 * at):%d/%m/%Y %H:%M:%S}"
        lines.append(f"{event},HOST,etl,{name},{ids},{time},{time},{code},0x,{message}")
    return "\n".join(lines) + "\n"


def main(total: int) -> None:
    source = {"kind": "sysssislog", "files": "*.log", "timezone": "Europe/London", "date_order": "dmy"}
    with tempfile.TemporaryDirectory() as scratch:
        for label, runs_per_file in ((f"{total:,} files", 1), ("The same runs in one file", total)):
            folder = configure(Path(scratch) / str(runs_per_file), {"ssis": source})

            def save(first: int, count: int, folder: Path = folder) -> None:
                text = "".join(map(run_log, range(first, first + count)))
                (folder / f"{first:06}.log").write_text(text, encoding="utf-16", newline="\r\n")

            for first in range(0, total, runs_per_file):
                save(first, runs_per_file)
            whole, later = etl_audit(folder, "load"), []
            for number in range(total, total + NEXT_LOADS):
                save(number, 1)
                later.append(etl_audit(folder, "load"))
            print(
                f"{label}: {whole.cpu_seconds:.1f} s of processor time, {whole.megabytes:.0f} MB; "
                f"with one new file {median(later).cpu_seconds:.2f} s"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5_000)
