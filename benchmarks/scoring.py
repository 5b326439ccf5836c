"""What the benchmarks that score the commands share: a folder to run them in, and the tally."""

import datetime as dt
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import duckdb
import yaml
from typer.testing import CliRunner

from etl_audit import clock
from etl_audit.commands.cli import app
from etl_audit.simulate.estate import OrdinaryEstate
from etl_audit.simulate.write import write_tables

Row = dict[str, Any]


def date_of(datekey: int) -> dt.date:
    return dt.date.fromisoformat(str(datekey))


def described(finding: Row) -> str:
    place = " / ".join(
        filter(None, (finding[name] for name in ("ETLPhase", "PackageName", "Item", "TaskName")))
    )
    what = " ".join(finding[name] for name in ("FindingId", "Severity", "State", "Kind"))
    return f"{what} at {place}, {finding['Datekey']} to {finding['LastDatekey']}: {finding['Summary']}"


class Folder:
    """A team's folder, whose clock stands at ``now``, in UTC."""

    def __init__(self, path: Path) -> None:
        path.mkdir(parents=True, exist_ok=True)
        self.config, self.log, self.warehouse = (
            path / "etl-audit.yml",
            path / "logs.duckdb",
            path / "audit.duckdb",
        )
        self.url, self.now = f"duckdb:///{self.log}", dt.datetime.min

    def configure(self, **settings: object) -> None:
        self.config.write_text(yaml.safe_dump({"warehouse": f"duckdb:///{self.warehouse.name}", **settings}))

    def run(self, *arguments: object) -> str:
        now = self.now.replace(tzinfo=dt.UTC)

        class Stopped(dt.datetime):
            @classmethod
            def now(cls, tz: dt.tzinfo | None = None) -> dt.datetime:
                return now.astimezone(tz)

        command = ["--config", str(self.config), *map(str, arguments)]
        with mock.patch.object(clock, "datetime", Stopped):
            result = CliRunner().invoke(app, command, catch_exceptions=False)
        if result.exit_code:
            raise SystemExit(f"{' '.join(command)} failed:\n{result.output}")
        return result.stdout

    def ask(self, *arguments: object) -> dict[str, Any]:
        return json.loads(self.run(*arguments, "--json"))

    def findings(self) -> list[Row]:
        with duckdb.connect(self.warehouse, read_only=True) as warehouse:
            return warehouse.execute("FROM aud.Findings ORDER BY Datekey").to_arrow_table().to_pylist()


class Site(Folder):
    """The folder of the team that runs an ordinary estate."""

    def __init__(self, estate: OrdinaryEstate, path: Path, **settings: object) -> None:
        super().__init__(path)
        self.estate = estate
        self.configure(sources=estate.sources(self.url), **settings)

    def init(self, moment: dt.datetime, **settings: object) -> str:
        """Replaces the configuration by what `init` writes at that moment, with these settings after it."""
        self.config.unlink()
        before, self.now = self.now, moment
        self._write_logs()
        said = self.run("init", self.url, "--timezone", self.estate.options.timezone)
        self.config.write_text(self.config.read_text() + yaml.safe_dump(settings))
        self.now = before
        return said

    def load(self, until: dt.datetime) -> None:
        for moment in self.estate.visits(until):
            if moment > self.now:
                self.now = moment
                self._write_logs()
                self.run("load")

    def _write_logs(self) -> None:
        """With no keys to index, and held open so that the file is written once."""
        self.log.unlink(missing_ok=True)
        with duckdb.connect(self.log):
            write_tables([replace(table, key="") for table in self.estate.tables(self.now)], self.url)


class Score:
    """Shares and totals, by their wording."""

    def __init__(self, shows_misses: bool) -> None:
        self.hits, self.tries, self.totals = Counter[str](), Counter[str](), Counter[str]()
        self.shows_misses = shows_misses

    def count(self, share: str, is_hit: bool) -> None:
        self.hits[share] += is_hit
        self.tries[share] += 1

    def miss(self, seed: int, date: object, *lines: str) -> None:
        if self.shows_misses:
            print(f"seed {seed}, {date}: " + "\n    ".join("\n".join(lines).splitlines()), flush=True)

    def lines(self) -> list[str]:
        shares = [
            f"{name}: {self.hits[name]} of {n} ({self.hits[name] / n:.1%})" for name, n in self.tries.items()
        ]
        return sorted([*shares, *(f"{name}: {total}" for name, total in self.totals.items())])
