"""``status``."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from etl_audit.commands.console import ConfigOption, read_config, say, show
from etl_audit.commands.why import JsonOption, as_json_text

if TYPE_CHECKING:
    from etl_audit.analyze.status import Status

NEEDS_A_LOOK = 3


def status(
    context: typer.Context,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 3 if anything needs a look.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Show each source's last load, how each batch's last night went, and the findings that need a look."""
    from etl_audit.analyze.status import SourceStatus, Status, read_status
    from etl_audit.clock import utc_now
    from etl_audit.warehouse.versions import NotLoadedError

    settings = read_config(context, config)
    try:
        with settings.open_warehouse(read_only=True) as warehouse, warehouse.snapshot() as session:
            found = read_status(settings, session)
    except NotLoadedError as error:
        say(str(error))
        sources = [SourceStatus(name, fault=settings.faults.get(name)) for name in settings.source_names]
        found = Status(utc_now(), sources, [], [], needs_attention=True)
    show(as_json_text(asdict(found)) if as_json else _as_text(found))
    if strict and found.needs_attention:
        raise typer.Exit(NEEDS_A_LOOK)


def _as_text(found: "Status") -> str:
    lines = ["Sources"]
    for source in found.sources:
        first, *remarks = source.lines()
        lines += [
            f"{'!' if source.needs_attention else ' '} {source.source}: {first}",
            *(f"    {remark}" for remark in remarks),
        ]
    names = [f"{batch.phase} {batch.system}" for batch in found.batches]
    width = max(map(len, names), default=0)
    lines += ["", "Batches (local times; ! needs a look)"] if names else []
    for name, batch in zip(names, found.batches, strict=True):
        mark = "!" if batch.needs_attention else " "
        lines.append(f"{mark} {name:<{width}}  {batch.date or ''!s:<10}  {batch.state:<11}  {batch.summary}")
    lines += ["", "Open findings (etl-audit ack ID quiets one)"] if found.findings else []
    lines += (f"! {each['id']}  {each['severity']:<8}  {each['summary']}" for each in found.findings)
    return "\n".join(lines)
