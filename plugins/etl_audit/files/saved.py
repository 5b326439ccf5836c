"""The one way into a log file. However it was saved, its rows come out as lines of delimited text."""

import itertools
from collections.abc import Collection, Iterator

from etl_audit.errors import AuditError
from etl_audit.files.find import unreadable
from etl_audit.files.fixed_width import as_delimited, find_columns
from etl_audit.files.log_file import LogFile
from etl_audit.files.text import Lines, read_lines

_ZIP = b"PK\x03\x04"
_AS_TABLE = "Save it as .xlsx or CSV, with no password."
_UNPACK = "Unpack it, and name the files inside."
# Other formats by their first bytes: what each is, and the remedy.
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": ("an Excel 97-2003 or password-protected workbook", _AS_TABLE),
    b"\x1f\x8b": ("a gzip archive", _UNPACK),
    b"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    b"Rar!\x1a": ("a RAR archive", _UNPACK),
    b"%PDF-": ("a PDF document", "Export the log as CSV or .xlsx."),
    b"ElfFile\0": ("a Windows event log", "Have SSIS log to a text file, an XML file or SQL Server as well."),
    b"PAR1": ("a Parquet file", "Save it as CSV, or read it with a duckdb url and a query."),
    b"SQLite format 3": ("a SQLite database", "Name it with url: sqlite:///FILE in place of files."),
}


def read_saved(file: LogFile, headings: Collection[str]) -> tuple[Lines, Iterator[Lines]]:
    """The first block of lines, and all the blocks from that one on. The headings show where a table starts."""
    try:
        with file.path.open("rb") as stream:
            start = stream.read(16)
    except OSError as error:
        raise unreadable(file.path, error) from None
    for mark, (what, remedy) in _OTHER_FORMATS.items():
        if start.startswith(mark):
            raise AuditError(f"{file.path} is {what}, which cannot be read. {remedy}")
    if start.startswith(_ZIP):
        from etl_audit.files.workbook import read_workbook

        sheets = read_workbook(file.path, headings)
        return sheets, iter([sheets])
    first, blocks = _peek(read_lines(file))
    columns = find_columns(first.text, headings)
    return _peek(as_delimited(blocks, columns)) if columns else (first, blocks)


def _peek(blocks: Iterator[Lines]) -> tuple[Lines, Iterator[Lines]]:
    first = next(blocks)
    return first, itertools.chain([first], blocks)
