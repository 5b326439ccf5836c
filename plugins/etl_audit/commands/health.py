"""``health``."""

import typer

from etl_audit.commands.console import ConfigOption, read_config, show
from etl_audit.commands.load import SourceOption
from etl_audit.commands.why import JsonOption, as_json_text
from etl_audit.errors import AuditError, ConfigError


def health(
    context: typer.Context,
    source: SourceOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Show what grows fastest, unused indexes, stale statistics, and statements that got slower."""
    from etl_audit.analyze.health.answer import health_of

    settings = read_config(context, config)
    names = [name for name in settings.select_names(source or ()) if name in settings.databases]
    if not names:
        raise ConfigError(
            "health needs a source of kind: tables, whose url names the database that the ETL writes."
        )
    with settings.open_warehouse(read_only=True) as warehouse, warehouse.snapshot() as session:
        found = [each for name in names if (each := health_of(session, name))]
    if not found:
        raise AuditError(f"There is no snapshot of {', '.join(names)} yet. Run etl-audit load.")
    if as_json:
        show(as_json_text({"sources": [each.as_json() for each in found]}))
    else:
        show("\n\n".join("\n".join(each.lines()) for each in found))
