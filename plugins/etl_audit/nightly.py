"""What follows a load. The DAGs and the commands take the same steps."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from etl_audit.config import Config
from etl_audit.warehouse.store import Warehouse

if TYPE_CHECKING:
    from etl_audit.analyze.life_cycle.carry_on import Outcome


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
