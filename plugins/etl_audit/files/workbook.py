"""Reads an Excel workbook as CSV, one line for each row."""

import re
import warnings
import zipfile
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from etl_audit.errors import AuditError
from etl_audit.files.delimited import HEADER_WITHIN_LINES, find_header
from etl_audit.files.find import EmptyFileError
from etl_audit.files.text import BREAK_IN_CELL, Lines
from etl_audit.lazy_pandas import import_pandas

MAX_UNPACKED_MB = 100


def read_workbook(path: Path, headings: Collection[str]) -> Lines:
    """Every visible sheet that has the headings, in the columns of the first. If none has, the first sheet.

    A sheet can be a selection from another, so a row that an earlier sheet has is left blank.
    """
    sheets = [sheet for sheet in _sheets(path) if not sheet.empty]
    if not sheets:
        raise EmptyFileError(f"{path} is empty. Remove it, or paste the log into it.")
    lines: list[str] = []
    columns: list[str] = []
    for sheet in sheets:
        if not (header := find_header(_as_csv(sheet[:HEADER_WITHIN_LINES]), headings)):
            continue
        _refuse_swapped_dates(path, sheet[header.index + 1 :])
        if columns:
            sheet = sheet[header.index + 1 :]
            if header.columns != columns:
                if not set(columns) & set(headings) <= set(header.columns) or sheet.shape[1] == 1:
                    raise AuditError(
                        f"The sheets of {path} have different columns. Save each as a file of its own."
                    )
                places = [header.columns.index(name) if name in header.columns else -1 for name in columns]
                sheet = sheet.reindex(columns=places, fill_value="")
        columns = columns or header.columns
        earlier = set(lines)
        lines += ["" if line in earlier else line for line in _as_csv(sheet)]
    return Lines(pa.array(lines or _as_csv(sheets[0]), pa.string()), 1, is_last=True, ends_mid_line=False)


def _sheets(path: Path) -> list[Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            sizes = {part.filename: part.file_size for part in archive.infolist()}
        if "xl/workbook.xml" not in sizes:
            raise AuditError(
                f"{path} is a zip archive, and no .xlsx workbook. Unpack it or, if it is a spreadsheet, "
                "save it as .xlsx or CSV."
            )
        if sum(sizes.values()) > MAX_UNPACKED_MB * 2**20:
            raise AuditError(
                f"{path} holds over {MAX_UNPACKED_MB} MB, the limit for a workbook. Save it as CSV."
            )
        # openpyxl warns of every style and extension that it does not know.
        with (
            warnings.catch_warnings(action="ignore"),
            import_pandas().ExcelFile(path, engine="openpyxl") as book,
        ):
            visible = [sheet.title for sheet in book.book.worksheets if sheet.sheet_state == "visible"]
            return [book.parse(name, header=None, dtype=object, na_filter=False) for name in visible]
    except AuditError:
        raise
    except Exception:  # a damaged part can make openpyxl raise almost anything
        raise AuditError(
            f"{path} is a damaged workbook, or is still being saved. Save it again as .xlsx."
        ) from None


def _refuse_swapped_dates(path: Path, sheet: Any) -> None:
    """Under the other date order, Excel turns days up to 12 into months, and leaves the later ones as text."""
    for _, column in sheet.items():
        days = {cell.day for cell in column if isinstance(cell, datetime)}
        if days and max(days) <= 12:
            texts = (
                re.match(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d", cell) for cell in column if isinstance(cell, str)
            )
            if any(text and max(map(int, text.groups())) > 12 for text in texts):
                raise AuditError(
                    f"{path} has dates up to the 12th as dates and later ones as text, so Excel has swapped day and "
                    "month. Load the file that it was made from, or import that again with its own date order."
                )


def _as_csv(sheet: Any) -> list[str]:
    cells = sheet.fillna("").astype(str).replace(r"(_x000D_|\r)*\n|_x000D_", BREAK_IN_CELL, regex=True)
    # Excel puts each whole line into one cell where it does not expect the file's separator.
    if cells.shape[1] == 1:
        return list(cells.iloc[:, 0])
    text: str = cells.to_csv(header=False, index=False, lineterminator="\r\n")
    return text.split("\r\n")[:-1]
