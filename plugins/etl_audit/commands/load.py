"""``load`` and ``backfill``."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from etl_audit.commands.console import ConfigOption, progress_bars, read_config, say, show

if TYPE_CHECKING:
    from etl_audit.config import Config
    from etl_audit.extract.attempts import Attempt

SourceOption = Annotated[
    list[str] | None, typer.Option("--source", metavar="NAME", help="Only this source. Can be repeated.")
]
DATE_FORMATS = ["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d"]


def load(context: typer.Context, source: SourceOption = None, config: ConfigOption = None) -> None:
    """Take what is new from each log."""
    from etl_audit import loading

    settings = read_config(context, config)
    with progress_bars() as progress:
        attempts = loading.load(settings, source or (), progress)
    _finish(settings, attempts)


def backfill(
    context: typer.Context,
    first: Annotated[
        datetime, typer.Option("--from", formats=DATE_FORMATS, metavar="DATE", help="Like 2026-10-01")
    ],
    last: Annotated[datetime, typer.Option("--to", formats=DATE_FORMATS, metavar="DATE", help="Included")],
    source: SourceOption = None,
    config: ConfigOption = None,
) -> None:
    """Read the nights of these load dates again and merge them. Deletes nothing."""
    from etl_audit import loading

    settings = read_config(context, config)
    with progress_bars() as progress:
        attempts = loading.backfill(settings, first.date(), last.date(), source or (), progress)
    _finish(settings, attempts)


def _finish(settings: "Config", attempts: "list[Attempt]") -> None:
    if any(attempt.has_erased_text for attempt in attempts):
        from etl_audit.nightly import renew_files

        renew_files(settings)
    show_attempts(attempts)


def show_attempts(attempts: "list[Attempt]", new_runs: Mapping[str, str] | None = None) -> None:
    """One line per source, and one on its new runs if those are given. Ends the command if one failed."""
    for attempt in attempts:
        if attempt.error:
            say(str(attempt.error))
        else:
            show(f"{attempt.source}: {attempt.rows_added:,} new rows")
            if new_runs:
                show(new_runs[attempt.source])
    if codes := [attempt.error.exit_code for attempt in attempts if attempt.error]:
        raise typer.Exit(min(codes))
