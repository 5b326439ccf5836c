"""``why``."""

import json
from datetime import date, datetime
from typing import Annotated, Any

import typer

from etl_audit.commands.console import ConfigOption, read_config, show
from etl_audit.commands.load import DATE_FORMATS
from etl_audit.errors import ConfigError

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON in place of text.")]


def why(
    context: typer.Context,
    phase: Annotated[str | None, typer.Option(metavar="NAME", help="Only batches of this phase.")] = None,
    system: Annotated[str | None, typer.Option(metavar="NAME", help="Only batches of this system.")] = None,
    day: Annotated[
        datetime | None,
        typer.Option("--date", formats=DATE_FORMATS, metavar="DATE", help="A load date, like 2026-10-16."),
    ] = None,
    month: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m", "%Y%m", "%Y/%m"],
            metavar="YYYY-MM",
            help="Compare this month with the one before.",
        ),
    ] = None,
    batch: Annotated[
        str | None, typer.Option(metavar="KEY", help="One of a date's several runs, as the report names it.")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Explain where a batch's delay came from: by default for the night that matters most."""
    from etl_audit.analyze.why.answer import about_a_batch, about_a_month, with_worse_news
    from etl_audit.analyze.why.choose import question

    given = [name for name, value in (("--date", day), ("--month", month), ("--batch", batch)) if value]
    if len(given) > 1:
        raise ConfigError(f"{' and '.join(given)} ask different questions. Give one of them.")
    settings = read_config(context, config)
    with settings.open_warehouse(read_only=True) as warehouse, warehouse.snapshot() as session:
        asked = question(session, phase, system)
        answer = (
            about_a_month(asked, month.date())
            if month
            else about_a_batch(asked, day.date() if day else None, batch)
        )
        if not (day or month or phase or system):
            answer = with_worse_news(session, answer)
    show(as_json_text(answer.as_json()) if as_json else answer.as_text())


def as_json_text(data: Any) -> str:
    def iso(value: date) -> str:
        return value.isoformat()

    return json.dumps(data, indent=2, default=iso)
