"""``move`` and ``forget``."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from etl_audit.commands.console import ConfigOption, progress_bars, read_config, show
from etl_audit.commands.load import DATE_FORMATS
from etl_audit.errors import AuditError, ConfigError

if TYPE_CHECKING:
    from etl_audit.config import Config


def move(
    context: typer.Context,
    to: Annotated[str, typer.Option(metavar="URL", help="The new warehouse, which must hold no history yet")],
    config: ConfigOption = None,
) -> None:
    """Copy all history to another warehouse, and verify the copy."""
    from etl_audit.db.address import parse_url
    from etl_audit.warehouse.copying import copy_warehouse
    from etl_audit.warehouse.store import Warehouse

    settings = read_config(context, config)
    target = Warehouse(parse_url(to), settings.schemas)
    with progress_bars() as progress:
        rows = copy_warehouse(settings.open_warehouse(read_only=True), target, progress)
    show(
        f"Copied and verified {rows:,} rows. The old warehouse is unchanged; now set warehouse: to the new URL."
    )


def forget(
    context: typer.Context,
    source: Annotated[str, typer.Argument(help="With no dates, one that is no longer in the configuration")],
    first: Annotated[
        datetime | None,
        typer.Option("--from", formats=DATE_FORMATS, metavar="DATE", help="The first load date"),
    ] = None,
    last: Annotated[
        datetime | None, typer.Option("--to", formats=DATE_FORMATS, metavar="DATE", help="Included")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask")] = False,
    config: ConfigOption = None,
) -> None:
    """Delete some nights of a source after a bad load, or a removed source's history, for good."""
    settings = read_config(context, config)
    if first and last:
        _forget_nights(settings, source, first.date(), last.date(), yes)
    elif first or last:
        raise ConfigError("Give both --from and --to.")
    elif source in settings.source_names:
        raise ConfigError(
            f"Source {source} is in the configuration. Remove it there first, or give --from and --to."
        )
    else:
        from etl_audit.derive.run import forget_source
        from etl_audit.extract.forget import forget_never_loaded

        with settings.open_warehouse() as warehouse:
            if source not in forget_never_loaded(warehouse, settings.source_names):
                forget_source(warehouse, settings, source)
        show(f"Deleted the history of {source}.")


def _forget_nights(settings: "Config", name: str, first: date, last: date, yes: bool) -> None:
    from etl_audit.extract.forget import LoadDates
    from etl_audit.loading import forget_load_dates, forget_snapshots

    (name,) = settings.select_names([name])
    is_log = name not in settings.databases
    risk = "Only what the log still has can be loaded again" if is_log else "They cannot be taken again"

    def confirm(what_would_go: str) -> bool:
        show(what_would_go)
        return yes or typer.confirm(f"Delete them? {risk}", err=True)

    if is_log and forget_load_dates(settings, LoadDates(settings.source(name), first, last), confirm):
        show(
            "Deleted them. The next load reads what the log has for those nights; then run etl-audit analyze."
        )
    elif not is_log and forget_snapshots(settings, name, first, last, confirm):
        show("Deleted them.")
    else:
        raise AuditError("Nothing was deleted.")
