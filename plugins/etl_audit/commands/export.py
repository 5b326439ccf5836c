"""``export``."""

from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from etl_audit.commands.console import ConfigOption, read_config, say, show
from etl_audit.errors import AuditError, ConfigError

if TYPE_CHECKING:
    from etl_audit.config import Config

_NAMED = 10


class Tool(StrEnum):
    powerbi = "powerbi"
    ssrs = "ssrs"
    obiee = "obiee"
    parquet = "parquet"
    xlsx = "xlsx"


def export(
    context: typer.Context,
    tool: Annotated[
        Tool, typer.Argument(case_sensitive=False, help="parquet refreshes the files that Power BI reads.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A folder, or for xlsx a file. What you have edited is kept."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write reports and a model for Power BI, SSRS or OBIEE, or a workbook for Excel."""
    from etl_audit.export.folder import write_export

    if tool is Tool.parquet:
        if out:
            raise ConfigError("The Parquet files lie beside the warehouse. Leave out --out.")
        return _refresh_parquet(read_config(context, config))
    if tool is Tool.xlsx:
        from etl_audit.export.xlsx import write_workbook

        if not out:
            raise ConfigError("Name the workbook: etl-audit export xlsx --out audit.xlsx")
        return show(str(write_workbook(read_config(context, config), out)))
    if not out:
        raise ConfigError(f"Name a folder for the files: etl-audit export {tool} --out DIR")
    exporter = import_module(f"etl_audit.export.{tool}")
    kept = write_export(out, tool, exporter.files(read_config(context, config)))
    if kept:
        more = f" and {len(kept) - _NAMED} more" if len(kept) > _NAMED else ""
        say(
            f"Kept your own {', '.join(kept[:_NAMED])}{more}. "
            "For the new version of a file, delete it and export again, or export to another folder."
        )
    show(str((out / exporter.START_FILE).absolute()))


def _refresh_parquet(config: "Config") -> None:
    from etl_audit.export.parquet import refresh_parquet

    with config.open_warehouse(read_only=True) as warehouse:
        folder = refresh_parquet(config, warehouse)
    if folder is None:
        raise AuditError(
            "There are no Parquet files to refresh: only a DuckDB warehouse has them, "
            "after etl-audit export powerbi --out DIR."
        )
    show(str(folder))
