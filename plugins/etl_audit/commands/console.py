"""What all commands share: the --config option, messages and progress on standard error, one-line errors."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etl_audit.redact import redact

if TYPE_CHECKING:
    from etl_audit.config import Config

ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", "-c", metavar="FILE", help="Default: $ETL_AUDIT_CONFIG, else ./etl-audit.yml"),
]
_REPORT_ON_EACH_SOURCE = ("load", "backfill", "nightly", "check", "status")


def read_config(context: typer.Context, path: Path | None) -> "Config":
    """The configuration named after the command, or before it, or found by default."""
    from etl_audit.config import load_config

    config = load_config(path or context.obj)
    if context.info_name not in _REPORT_ON_EACH_SOURCE:
        for name, fault in config.faults.items():
            say(f"Source {name} is not kept up to date: {fault}")
    return config


def printable(text: str) -> str:
    """Log text without the control characters that would drive a terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def show(text: str = "") -> None:
    """A result, on standard output."""
    print(printable(text), flush=True)


def say(text: str) -> None:
    """A message, on standard error."""
    print(printable(redact(text)), file=sys.stderr)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def show_messages() -> None:
    logger = logging.getLogger("etl_audit")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Messages()]
    logger.propagate = False


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """One bar per piece of work, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda work, done: None
        return
    from rich.console import Console
    from rich.progress import Progress, TaskID

    with ExitStack() as stack:
        bars = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
        tasks: dict[str, TaskID] = {}

        def update(work: str, done: float) -> None:
            if work not in tasks:
                tasks[work] = bars.add_task(work, total=1.0)
            bars.update(tasks[work], completed=done)

        yield update
