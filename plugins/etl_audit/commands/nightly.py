"""``nightly``."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etl_audit.commands.analyze import show_changes
from etl_audit.commands.console import ConfigOption, progress_bars, read_config, say, show
from etl_audit.commands.load import show_attempts
from etl_audit.errors import AuditError

if TYPE_CHECKING:
    from etl_audit.config import Config


def nightly(
    context: typer.Context,
    on_worker: Annotated[
        bool,
        typer.Option("--on-worker", help="Another machine may take the next run: refuse a DuckDB warehouse."),
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Load, analyze and report, as the nightly DAG does. For an Agent job or cron."""
    settings = read_config(context, config)
    if on_worker:
        settings.refuse_a_warehouse_per_worker(settings.warehouse.resolve().drivername)
    run_night(settings, lambda report: show(f"Report: {report}"))


def run_night(config: "Config", tell: Callable[[Path], None]) -> None:
    """Each step runs even if one before it failed. Any failure then ends the command."""
    from etl_audit import loading
    from etl_audit.nightly import analyze, noting_new_runs, report

    def load() -> None:
        with noting_new_runs(config, config.source_names) as new_runs, progress_bars() as progress:
            attempts = loading.load(config, (), progress)
        show_attempts(attempts, new_runs)

    codes = []
    for step in (load, lambda: analyze(config, show_changes), lambda: tell(report(config))):
        try:
            step()
        except AuditError as error:
            say(str(error))
            codes.append(error.exit_code)
        except typer.Exit as stop:
            codes.append(stop.exit_code)
    if codes:
        raise typer.Exit(codes[0])
