"""Reads a log that is kept in files. A file is read when it has changed; rows already held are dropped."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import pyarrow as pa
from pydantic import BeforeValidator

from etl_audit.errors import AuditError, ConfigError, TransientError
from etl_audit.files.find import EmptyFileError, LostSecondsError, as_text, find_log_files, unreadable
from etl_audit.settings import one_or_many
from etl_audit.sources.base import Source
from etl_audit.sources.reading import Chunk, Cursor, Held, Reader

# A kind's own note of how far it has read one file: anything that JSON can hold, and empty at first.
# Under "passed_over" it tells of the file's bad lines.
Bookmark = dict[str, Any]

# Raise this when a release finds other rows in the same file: the next load then reads every file again.
READER_VERSION = 2


class TableOrFiles(Source):
    """A kind whose log can be in files instead of a database."""

    files: Annotated[tuple[str, ...], BeforeValidator(one_or_many)] = ()
    date_order: Literal["dmy", "mdy"] | None = None

    def places(self) -> dict[str, object]:
        return {**super().places(), "files": self.files}

    def reader(self) -> AbstractContextManager[Reader]:
        if self.files:
            return nullcontext(FileReader(self, find_log_files(self.files, self.folder)))
        return self.table_reader()

    @abstractmethod
    def table_reader(self) -> AbstractContextManager[Reader]:
        """Connect, and find the tables and columns."""

    def read_file(
        self, path: Path, start: datetime, end: datetime, bookmark: Bookmark
    ) -> Iterable[Mapping[str, pa.Table]]:
        """A file's rows between two local times, by feed and block by block. It may use and move the bookmark."""
        raise ConfigError("This kind reads no files.")


@dataclass
class FileReader:
    """A file that cannot be read is passed over, and tried again at each load."""

    source: TableOrFiles
    files: Sequence[Path]
    _errors: dict[Path, AuditError] = field(default_factory=dict)

    def new_rows(self, cursor: Cursor, held: Held) -> Iterator[Chunk]:
        if cursor.get("version") != READER_VERSION:
            cursor = {}
        present = {str(path): state for path in self.files if (state := self._state(path))}
        known = cursor.get("files", {})
        finished = {name: state for name, state in present.items() if known.get(name) == state}
        changed = [name for name in present if name not in finished]
        bookmarks = {name: mark for name, mark in cursor.get("bookmarks", {}).items() if name in present}

        def place() -> Cursor:
            marks = {name: mark for name, mark in bookmarks.items() if mark}
            return {"version": READER_VERSION, "files": dict(finished), "bookmarks": marks}

        for index, name in enumerate(changed):
            path, bookmark = Path(name), dict(bookmarks.get(name, {}))
            yield from self._read(path, datetime.min, datetime.max, bookmark, index / len(changed))
            if path not in self._errors:
                finished[name], bookmarks[name] = present[name], bookmark
                yield Chunk({}, place(), (index + 1) / len(changed))
        yield from self._finish(mark for name, mark in bookmarks.items() if name in finished)

    def newest_rows(self) -> Iterator[Chunk]:
        """Every file, because any of them can be unreadable."""
        return self.rows_between(datetime.min, datetime.max)

    def rows_between(self, start: datetime, end: datetime) -> Iterator[Chunk]:
        bookmarks: list[Bookmark] = [{} for _ in self.files]
        for index, path in enumerate(self.files):
            yield from self._read(path, start, end, bookmarks[index], index / len(self.files))
        yield from self._finish(bookmarks)

    def _read(
        self, path: Path, start: datetime, end: datetime, bookmark: Bookmark, done: float
    ) -> Iterator[Chunk]:
        try:
            for rows in self.source.read_file(path, start, end, bookmark):
                yield Chunk(rows, done=done)
        except TransientError:
            raise  # the fault of this machine, not of the file
        except LostSecondsError as error:
            self._errors[path] = AuditError(
                f"{error}{self._how_to_forget(*error.span) if error.span else ''}"
            )
        except AuditError as error:
            # Its traceback would keep the file's text in memory.
            self._errors[path] = type(error)(str(error))

    def _how_to_forget(self, first: datetime, last: datetime) -> str:
        """The first release loaded such files, and their runs have the wrong times."""
        source = self.source
        name = f'"{source.name}"' if " " in source.name else source.name
        return (
            " If an earlier release loaded it, also run: "
            f"etl-audit forget {name} --from {source.load_date(first)} --to {source.load_date(last)}"
        )

    def _finish(self, bookmarks: Iterable[Bookmark]) -> Iterator[Chunk]:
        failure = self._failure()
        reasons = [str(error) for error in self._errors.values() if error is not failure]
        reasons += [mark["passed_over"] for mark in bookmarks if "passed_over" in mark]
        yield Chunk({}, passed_over=list(map(as_text, reasons)))
        if failure:
            raise failure

    def _failure(self) -> AuditError | None:
        """What fails the load: no file, a setting that a real log needs, or no file that can be read."""
        if not self.files:
            return AuditError(
                f"No file matches {', '.join(self.source.files)} (starting from {self.source.folder}). "
                "Correct the files setting."
            )
        errors = [error for error in self._errors.values() if not isinstance(error, EmptyFileError)]
        if len(self._errors) < len(self.files):
            errors = [error for error in errors if isinstance(error, ConfigError)]
        return max(errors, key=lambda error: error.exit_code, default=None)

    def _state(self, path: Path) -> str | None:
        try:
            status = path.stat()
        except OSError as error:
            self._errors[path] = unreadable(path, error)
            return None
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {self.source.date_order}"
