"""``demo``."""

from pathlib import Path
from typing import Annotated

import typer

from etl_audit.commands.console import say, show
from etl_audit.commands.nightly import run_night


def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder")] = Path("demo"),
    load: Annotated[bool, typer.Option(help="--no-load only writes the logs and the configuration.")] = True,
) -> None:
    """Simulate an estate, then configure, load, analyze and report on it."""
    from etl_audit.config import load_config
    from etl_audit.simulate.demo_folder import write_demo

    say(f"Simulating a year of nights in {folder}")
    config_file = write_demo(folder)
    configuration = f"Configuration: {config_file}"
    if load:
        run_night(load_config(config_file), lambda report: show(f"{configuration}\nReport: {report}"))
    else:
        show(configuration)
