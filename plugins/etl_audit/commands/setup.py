"""``init`` and ``check``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etl_audit.commands.console import ConfigOption, read_config, say, show
from etl_audit.errors import AuditError

if TYPE_CHECKING:
    from etl_audit.setup.propose import Estate

_MOST_LINES = 25


def init(
    context: typer.Context,
    urls: Annotated[
        list[str] | None,
        typer.Argument(metavar="URL...", help="Databases, or servers, in which to look for logs"),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of the log's times. Default: this machine's")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Find the logs in some databases, and write a configuration or add to it. With no URL, write an example."""
    import tzlocal

    from etl_audit.config import config_path
    from etl_audit.settings import zone_named
    from etl_audit.setup.propose import Estate
    from etl_audit.setup.writing import add_sources, write_new

    path = config_path(config or context.obj)
    if path.exists() and not urls:
        raise AuditError(
            f"{path} exists, and stays as it is. Name a database to add, or a new file with --config."
        )
    try:
        zone = zone_named(timezone or tzlocal.get_localzone_name() or "UTC")
    except (ValueError, LookupError) as error:
        raise typer.BadParameter(str(error), param_hint="--timezone") from None
    if urls:
        estate = Estate(urls, zone, path)
        if not estate.config:
            write_new(path, estate.sources, zone, estate.holidays)
        elif estate.sources:
            add_sources(path, estate.sources)
        _tell_of(estate, path)
    else:
        write_new(path, None, zone)
        show(f"Wrote {path}")
    if not timezone:
        say(f"The time zone is this machine's, {zone}. Change it if the logs are written in another.")
    say("Next: look it over, then run etl-audit check and etl-audit load.")


def _tell_of(estate: "Estate", path: Path) -> None:
    for log in estate.logs:
        show(f"Found {log.name} ({log.summary()})")
    for name in estate.databases:
        show(f"Found {name} (tables; a snapshot of their sizes and indexes at each load)")
    if known := ", ".join(dict.fromkeys(estate.finder.known)):
        show(f"Already in the file: {known}")
    _show_list("Left out:", estate.finder.left_out)
    show(
        f"Wrote {path}" if not estate.config else f"Added to {path}" if estate.sources else "Nothing to add."
    )
    _show_list("Look at:", list(estate.doubts()))
    for advice in estate.secrets:
        say(advice)
    for failure in estate.finder.failures:
        say(str(failure))
    if estate.finder.failures:
        raise typer.Exit(1)


def _show_list(heading: str, lines: list[str]) -> None:
    if lines:
        show(heading)
        for line in lines[:_MOST_LINES]:
            show(f"  {line}")
        if len(lines) > _MOST_LINES:
            show(f"  And {len(lines) - _MOST_LINES:,} more.")


def check(context: typer.Context, config: ConfigOption = None) -> None:
    """Try each connection, permission, column, time zone and package name. Writes nothing."""
    from etl_audit.setup.check import Check
    from etl_audit.sources.base import Remark

    settings = read_config(context, config)
    trial = Check(settings)

    def tell(part: str, remarks: list[Remark]) -> bool:
        problems = [remark.text for remark in remarks if remark.is_problem]
        warnings = sum(remark.misleads for remark in remarks)
        verdict = f"ok, but see the {'lines' if warnings > 1 else 'line'} marked !" if warnings else "ok"
        show(f"{part}: {'FAILED' if problems else verdict}")
        for remark in remarks:
            if not remark.is_problem:
                show(f"{'!' if remark.misleads else ' '} {remark.text}")
        for problem in problems:
            say(problem if problem.startswith(part) else f"{part}: {problem}")
        return not problems

    passed = [tell("Warehouse", trial.warehouse())]
    passed += [tell(f"Source {name}", trial.source(source)) for name, source in settings.sources.items()]
    passed += [tell(f"Source {name}", trial.database(each)) for name, each in settings.databases.items()]
    passed += [tell(f"Source {name}", [Remark(fault, True)]) for name, fault in settings.faults.items()]
    for part, remarks in (("Schedule", trial.schedule()), ("Report", trial.report()), ("Mute", trial.mute())):
        if remarks:
            passed.append(tell(part, remarks))
    if settings.alerts:
        passed.append(tell("Alerts", trial.alerts()))
    if not all(passed):
        raise typer.Exit(1)
