"""One file of a source, and what came of reading it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from etl_audit.errors import AuditError, TransientError
from etl_audit.files.bad_lines import BadLines

DateOrder = Literal["dmy", "mdy"]
# A smaller file is read whole and together with others. A bookmark for each of thousands would swell the watermark.
LARGE_BYTES = 1_000_000


@dataclass(eq=False)
class LogFile:
    path: Path
    date_order: DateOrder | None = None
    encoding: str | None = None  # of text that is not Unicode
    # The reader's own note of how far it has read: anything that JSON can hold, and empty at first.
    bookmark: dict[str, Any] = field(default_factory=dict)
    is_large: bool = False

    bad_lines: BadLines = field(init=False)
    error: AuditError | None = None
    # Some letters that were taken for Windows-1252, for want of an encoding.
    assumed_letters: str = ""

    def __post_init__(self) -> None:
        self.bad_lines = BadLines(self.path)

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Keeps a fault of this file in ``error``, so that the other files are still read."""
        try:
            yield
        except TransientError:
            raise  # the fault of this machine, not of the file
        except AuditError as error:
            # These would keep the file's text in memory.
            error.__context__ = None
            self.error = error.with_traceback(None)
