"""Times whole processes, on databases made for the purpose in the PostgreSQL of ETL_AUDIT_TEST_POSTGRES."""

import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import sqlalchemy as sa
import yaml

# A small process starts the command, because a child's peak memory counts from its parent's size.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"

    def then(self, other: "Timing") -> "Timing":
        """Of one process after the other."""
        return Timing(
            self.seconds + other.seconds,
            self.cpu_seconds + other.cpu_seconds,
            max(self.megabytes, other.megabytes),
        )


def timed(*command: object) -> Timing:
    """Run a command to its end. Its start-up and imports count."""
    environment = {**os.environ, "RUNTIME__DLTHUB_TELEMETRY": "false"}
    arguments = [sys.executable, "-c", _MEASURE, *map(str, command)]
    result = subprocess.run(arguments, capture_output=True, text=True, env=environment)
    if result.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return Timing(*map(float, result.stdout.split()))


def median(timings: Sequence[Timing]) -> Timing:
    """The middle time, with the highest memory."""
    middle = sorted(timings, key=lambda timing: timing.seconds)[len(timings) // 2]
    return Timing(middle.seconds, middle.cpu_seconds, max(timing.megabytes for timing in timings))


def etl_audit(folder: Path, *arguments: object) -> Timing:
    return timed(sys.executable, "-m", "etl_audit", "--config", folder / "etl-audit.yml", *arguments)


def configure(folder: Path, sources: dict, warehouse: str = "duckdb:///audit.duckdb") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "etl-audit.yml").write_text(yaml.safe_dump({"warehouse": warehouse, "sources": sources}))
    return folder


def execute(url: str, statement: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


@contextmanager
def scratch() -> Iterator[tuple[Path, Callable[[], str]]]:
    """A folder, and a maker of empty databases. All are removed at the end."""
    if "ETL_AUDIT_TEST_POSTGRES" not in os.environ:
        raise SystemExit(
            "Set ETL_AUDIT_TEST_POSTGRES to the URL of a PostgreSQL in which databases can be created."
        )
    server, names = os.environ["ETL_AUDIT_TEST_POSTGRES"], []

    def new_database() -> str:
        names.append(f"etl_audit_benchmark_{uuid.uuid4().hex[:8]}")
        execute(server, f"CREATE DATABASE {names[-1]}")
        return sa.make_url(server).set(database=names[-1]).render_as_string(hide_password=False)

    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder), new_database
    finally:
        for name in names:
            execute(server, f"DROP DATABASE {name} WITH (FORCE)")
