"""A workbook for Excel, with one sheet per file of include/sql/export/xlsx."""

import io
import logging
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from openpyxl import load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font

from etl_audit.config import Config
from etl_audit.errors import ConfigError
from etl_audit.lazy_pandas import import_pandas
from etl_audit.output_file import replace_file
from etl_audit.sqlfiles import read_sql

log = logging.getLogger(__name__)

SHEETS = {"Findings": "findings", "Batches": "batches", "Growth": "growth", "Top packages": "top_packages"}
# Nearly three years of a nightly job. One that runs every minute would fill the sheet.
RUNS_PER_BATCH = 1000
MOST_ROWS = 50_000
_AUTHOR = "etl-audit"
_WIDEST = 60


def write_workbook(config: Config, path: Path) -> Path:
    if path.suffix.lower() != ".xlsx":
        raise ConfigError(
            f"Excel opens a workbook only under a name that ends in .xlsx, such as {path.stem}.xlsx."
        )
    pandas, content = import_pandas(), io.BytesIO()
    with pandas.ExcelWriter(content, engine="openpyxl", datetime_format="yyyy-mm-dd hh:mm:ss") as writer:
        for name, (headings, rows) in _read_sheets(config).items():
            pandas.DataFrame(rows, columns=headings).to_excel(
                writer, sheet_name=name, index=False, freeze_panes=(1, 0)
            )
            _finish(writer.sheets[name])
        writer.book.properties.creator = _AUTHOR
    return replace_file(path, content.getvalue(), "an unedited export", _is_unedited, "--out")


def _read_sheets(config: Config) -> dict[str, tuple[list[str], list[list[Any]]]]:
    sheets = {}
    with config.open_warehouse(read_only=True) as warehouse, warehouse.snapshot() as session:
        for name, file in SHEETS.items():
            schemas = config.schemas
            sql = read_sql(f"export/xlsx/{file}").format(
                aud=schemas.aud, dim=schemas.dim, runs_per_batch=RUNS_PER_BATCH
            )
            with session.execute(sa.text(sql)) as result:
                headings, rows = list(result.keys()), result.fetchmany(MOST_ROWS + 1)
            if len(rows) > MOST_ROWS:
                log.warning("The sheet %s has only its first %s rows.", name, f"{MOST_ROWS:,}")
            sheets[name] = headings, [list(map(_storable, row)) for row in rows[:MOST_ROWS]]
    return sheets


def _storable(value: Any) -> Any:
    """A workbook is XML, which has no control characters."""
    return ILLEGAL_CHARACTERS_RE.sub(" ", value) if isinstance(value, str) else value


def _finish(sheet: Any) -> None:
    sheet.auto_filter.ref = sheet.dimensions
    for heading, *cells in sheet.iter_cols():
        heading.font = Font(bold=True)
        for cell in cells:
            if cell.value == "":
                cell.value = None
            elif isinstance(cell.value, str):
                # openpyxl takes =Name for a formula and #N/A for an error. With the prefix, Excel does not when edited.
                cell.data_type = "s"
                if cell.value.startswith(("=", "+", "-", "@")):
                    cell.quotePrefix = True
            elif isinstance(cell.value, float):
                cell.number_format = (
                    "#,##0" if heading.value.lower().endswith(("rows", "runs", "attempt")) else "#,##0.0"
                )
        longest = max(
            (len(str(cell.value)) for cell in cells if not isinstance(cell.value, float)), default=0
        )
        sheet.column_dimensions[heading.column_letter].width = min(
            max(longest, len(heading.value), 9) + 3, _WIDEST
        )


def _is_unedited(path: Path) -> bool:
    """Excel notes who saved a workbook last."""
    with suppress(zipfile.BadZipFile, KeyError), path.open("rb") as file:
        properties = load_workbook(file, read_only=True).properties
        return bool(properties.creator == _AUTHOR and not properties.lastModifiedBy)
    return False
