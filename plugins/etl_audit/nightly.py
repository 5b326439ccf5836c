"""What surrounds a load. The DAGs and the commands take the same steps."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from etl_audit.config import Config
from etl_audit.warehouse.store import Warehouse
from etl_audit.warehouse.tables.health import snapshots
from etl_audit.warehouse.tables.star import package_runs

if TYPE_CHECKING:
    from etl_audit.analyze.life_cycle.carry_on import Outcome


@contextmanager
def noting_new_runs(config: Config, names: Sequence[str]) -> Iterator[dict[str, str]]:
    """After the block, the dictionary has a line for each source: the runs that came, and their load dates."""
    lines: dict[str, str] = {}
    before = _runs_by_date(config, names)
    yield lines
    for name, held in _runs_by_date(config, names).items():
        noun = "snapshot" if name in config.databases else "run"
        if new := held - before[name]:
            dates = " to ".join(map(_as_date, sorted({min(new), max(new)})))
            lines[name] = f"{name}: {new.total():,} new {noun}{'s' * (new.total() > 1)}, dated {dates}"
        else:
            lines[name] = f"{name}: no new {noun}s" + (
                f"; the newest is dated {_as_date(max(held))}" if held else ""
            )


def _runs_by_date(config: Config, names: Sequence[str]) -> dict[str, Counter[int]]:
    def counted(name: str) -> sa.Select[tuple[int, int]]:
        day = snapshots.c.Datekey if name in config.databases else package_runs.c.LoadDatekey
        return sa.select(day, sa.func.count()).where(day.table.c.Source == name).group_by(day)

    with config.open_warehouse() as warehouse, warehouse.snapshot() as session:
        return {name: Counter(dict(map(tuple, session.rows(counted(name))))) for name in names}


def _as_date(datekey: int) -> str:
    return f"{datekey // 10000:04}-{datekey // 100 % 100:02}-{datekey % 100:02}"


def analyze(config: Config, tell: "Callable[[Outcome], object]") -> None:
    """Refresh baselines and findings, hand them over, and alert on the news."""
    from etl_audit.analyze import run
    from etl_audit.extract.erase import erase_held_text

    with config.open_warehouse() as warehouse:
        if erase_held_text(warehouse, config.sources.values()):
            _renew_files(config, warehouse)
        tell(run.analyze(config, warehouse))
        if config.alerts:
            from etl_audit.alerts.send import send_alerts

            send_alerts(config, warehouse)


def renew_files(config: Config) -> None:
    """Write the report and the files for BI tools again, where there are any."""
    with config.open_warehouse(read_only=True) as warehouse:
        _renew_files(config, warehouse)


def _renew_files(config: Config, warehouse: Warehouse) -> None:
    from etl_audit.export.parquet import refresh_parquet
    from etl_audit.report.write import is_report, write_report

    if config.report.is_file() and is_report(config.report):
        write_report(config, warehouse, config.report)
    refresh_parquet(config, warehouse)


def report(config: Config) -> Path:
    """Write the HTML report, and refresh the files that BI tools read. Returns the report's path."""
    from etl_audit.export.parquet import refresh_parquet
    from etl_audit.report import write_report

    with config.open_warehouse(read_only=True) as warehouse:
        path = write_report(config, warehouse, config.report)
        refresh_parquet(config, warehouse)
    return path
