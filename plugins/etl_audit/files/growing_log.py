"""Reads what was added to a text log. In any doubt it reads the whole file, which is always right."""

import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa

from etl_audit.errors import AuditError
from etl_audit.files.bad_lines import BadLines
from etl_audit.files.find import unreadable
from etl_audit.files.log_file import LogFile
from etl_audit.files.ssis_log import Earlier, read_ssis_log

_BLOCK_BYTES = 2**20


def read_new_events(file: LogFile) -> Iterator[pa.Table]:
    """At least the events after the file's bookmark. It moves once they are all read."""
    path, bookmark = file.path, file.bookmark
    settings = {"date_order": file.date_order, "encoding": file.encoding}
    try:
        earlier, size = Earlier(**bookmark.get("earlier", {})), path.stat().st_size
        checksum, _ = _checksum(path, 0, earlier.size, 0)
        if checksum != bookmark.get("checksum") or settings != {
            name: bookmark.get(name) for name in settings
        }:
            bookmark.clear()
            earlier, checksum = Earlier(), 0
        if size and earlier.size == size:
            return
        checksum, ends_line = _checksum(path, earlier.size, size, checksum)
        try:
            yield from read_ssis_log(file, earlier)
        except AuditError:
            if not earlier.size:
                raise
            bookmark.clear()
            earlier, file.bad_lines = Earlier(), BadLines(path)
            yield from read_ssis_log(file, earlier)
        # If it grew meanwhile, there is no saying where the reading ended.
        if ends_line and path.stat().st_size == size:
            bookmark.update(settings, checksum=checksum, earlier=asdict(earlier) | {"size": size})
    except OSError as error:
        raise unreadable(path, error) from None


def _checksum(path: Path, start: int, end: int, checksum: int) -> tuple[int, bool]:
    """Carries a checksum on over these bytes, and says whether they end a line."""
    with path.open("rb") as file:
        file.seek(start)
        block = b""
        for place in range(start, end, _BLOCK_BYTES):
            block = file.read(min(_BLOCK_BYTES, end - place))
            checksum = zlib.crc32(block, checksum)
    # In UTF-16, a line feed without the zero after it is half a letter.
    return checksum, block.endswith((b"\n", b"\n\0")) and not block.endswith(b"\0\n")
