"""The ``etl-audit`` command. Each command imports what it needs when it runs, so that all start fast."""

import io
import sys
from typing import Annotated

import typer

from etl_audit.commands import (
    analyze,
    demo,
    export,
    health,
    history,
    load,
    nightly,
    planning,
    report,
    setup,
    status,
    why,
)
from etl_audit.commands.console import ConfigOption, say, show, show_messages
from etl_audit.errors import AuditError

app = typer.Typer(
    name="etl-audit",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

COMMANDS = (
    demo.demo,
    setup.init,
    setup.check,
    load.load,
    load.backfill,
    status.status,
    analyze.analyze,
    analyze.findings,
    analyze.ack,
    why.why,
    planning.tune,
    planning.forecast,
    planning.compare,
    health.health,
    report.report,
    nightly.nightly,
    export.export,
    history.move,
    history.forget,
)
for command in COMMANDS:
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"etl-audit {version('etl-audit')}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    config: ConfigOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Loads ETL logs into an audit star schema, and says what got slower, since when and why."""
    context.obj = config
    show_messages()


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows console cannot show every package name
    try:
        app(arguments, prog_name="etl-audit")
    except AuditError as error:
        say(str(error))
        sys.exit(error.exit_code)
    except RuntimeError as error:
        # DuckDB's form of Ctrl-C.
        if not isinstance(error.__cause__, KeyboardInterrupt):
            raise
        sys.exit(130)
