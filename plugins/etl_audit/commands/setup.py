"""``init`` and ``check``."""

from typing import Annotated

import typer

from etl_audit.commands.console import ConfigOption, read_config, say, show
from etl_audit.errors import AuditError


def init(
    context: typer.Context,
    url: Annotated[
        str | None, typer.Argument(metavar="URL", help="A database in which to look for logs")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Of the log's times. Default: this machine's")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write a commented configuration. Given a database, find its logs and propose batches."""
    import tzlocal

    from etl_audit.config import config_path
    from etl_audit.db.explain import explained
    from etl_audit.settings import zone_named
    from etl_audit.setup.propose import configuration_text, find_sources

    path = config_path(config or context.obj)
    if path.exists():
        raise AuditError(
            f"{path} exists, and stays as it is. Name a new file with --config, and copy from that."
        )
    try:
        zone = zone_named(timezone or tzlocal.get_localzone_name() or "UTC")
    except (ValueError, LookupError) as error:
        raise typer.BadParameter(str(error), param_hint="--timezone") from None
    sources = find_sources(url, zone, path) if url else None
    with explained(f"Writing {path}", "Choose a folder that you can write to."):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(configuration_text(sources, zone), encoding="utf-8")

    for name, settings in (sources or {}).items():
        ends = (dict.fromkeys((batch["first"], batch["last"])) for batch in settings.get("batches", ()))
        batches = "".join(f"; batch {' to '.join(names)}" for names in ends)
        show(f"Found {name} ({settings['kind']}{batches})")
    show(f"Wrote {path}")
    if not timezone:
        say(f"The time zone is this machine's, {zone}. Change it if the logs are written in another.")
    say("Next: look it over, then run etl-audit check and etl-audit load.")


def check(context: typer.Context, config: ConfigOption = None) -> None:
    """Try each connection, permission, column, time zone and package name. Writes nothing."""
    from etl_audit.setup.check import Check
    from etl_audit.sources.base import Remark

    settings = read_config(context, config)
    trial = Check(settings)

    def tell(part: str, remarks: list[Remark]) -> bool:
        problems = [remark.text for remark in remarks if remark.is_problem]
        show(f"{part}: {'FAILED' if problems else 'ok'}")
        for remark in remarks:
            if not remark.is_problem:
                show(f"  {remark.text}")
        for problem in problems:
            say(problem if problem.startswith(part) else f"{part}: {problem}")
        return not problems

    passed = [tell("Warehouse", trial.warehouse())]
    passed += [tell(f"Source {name}", trial.source(source)) for name, source in settings.sources.items()]
    for part, remarks in (("Schedule", trial.schedule()), ("Report", trial.report()), ("Mute", trial.mute())):
        if remarks:
            passed.append(tell(part, remarks))
    if settings.alerts:
        passed.append(tell("Alerts", trial.alerts()))
    if not all(passed):
        raise typer.Exit(1)
