"""Reads a log that is kept in files. A file is read when it has changed; rows already held are dropped."""

import codecs
import hashlib
import logging
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BeforeValidator

from etl_audit.db.workspace import Workspace
from etl_audit.errors import AuditError, ConfigError
from etl_audit.files import log_file
from etl_audit.files.find import EmptyFileError, LostSecondsError, as_text, find_log_files, unreadable
from etl_audit.files.log_file import DateOrder, LogFile
from etl_audit.settings import one_or_many
from etl_audit.sources.base import Source
from etl_audit.sources.pieces import Rows
from etl_audit.sources.reading import Chunk, Held, Reader, Watermark
from etl_audit.sqlfiles import read_sql

log = logging.getLogger(__name__)

# Raise this when a release finds other rows in the same file: the next load then reads every file again.
READER_VERSION = 2
# Small files are read and stored in groups of up to this size.
GROUP_FILES, GROUP_BYTES = 1_000, 16 * 2**20
_EXAMPLES = 5


def _encoding(name: Any) -> str:
    try:
        b"a\xff".decode(str(name), "replace")
    except (LookupError, ValueError):
        raise ValueError(
            f"{name} is not an encoding. Write it like windows-1252, cp1251 or shift_jis"
        ) from None
    return codecs.lookup(str(name)).name


class TableOrFiles(Source):
    """A kind whose log can be in files instead of a database."""

    # SQL, on the columns that `read_files` gives, that is equal wherever two files hold the same row.
    file_key: ClassVar[str]

    files: Annotated[tuple[str, ...], BeforeValidator(one_or_many)] = ()
    date_order: Annotated[DateOrder, BeforeValidator(lambda order: str(order).strip().lower())] | None = None
    encoding: Annotated[str, BeforeValidator(_encoding)] | None = None

    def places(self) -> dict[str, object]:
        return {**super().places(), "files": self.files}

    def reader(self) -> AbstractContextManager[Reader]:
        if self.files:
            return nullcontext(FileReader(self, find_log_files(self.files, self.folder)))
        return self.table_reader()

    @abstractmethod
    def table_reader(self) -> AbstractContextManager[Reader]:
        """Connect, and find the tables and columns."""

    @abstractmethod
    def read_files(self, files: Sequence[LogFile]) -> Iterable[tuple[LogFile, pa.Table]]:
        """Each file's rows, with a ``row_time``. A large file comes alone, and may give several blocks."""

    @abstractmethod
    def feed_rows(self, workspace: Workspace, rows: pa.Table) -> Rows:
        """By feed, the rows that ``read_files`` gave for some files."""

    def file_settings(self) -> str:
        """Those that change which rows a file gives."""
        return self.model_dump_json(include={"date_order", "encoding", *self.read_settings})


@dataclass
class FileReader:
    """A file that cannot be read is passed over, and tried again at each load."""

    source: TableOrFiles
    files: Sequence[Path]
    _errors: dict[str, AuditError] = field(default_factory=dict)
    _sizes: dict[str, int] = field(default_factory=dict)
    _assumed: dict[str, str] = field(default_factory=dict)  # by letters, the first file that has them

    def new_rows(self, watermark: Watermark, held: Held) -> Iterator[Chunk]:
        if watermark.get("version") != READER_VERSION:
            watermark = {}
        states, known = self._states(), set(watermark.get("read", "").split())
        finished = {name for name, state in states.items() if state in known}
        bookmarks = {name: mark for name, mark in watermark.get("bookmarks", {}).items() if name in states}
        changed = {name: dict(bookmarks.get(name, {})) for name in states if name not in finished}
        for files, done in self._groups(changed):
            yield from self._read(files, datetime.min, datetime.max, done[0])
            bookmarks |= {str(file.path): file.bookmark for file in files if not file.error}
            finished |= {str(file.path) for file in files if not file.error}
            read = " ".join(state for name, state in states.items() if name in finished)
            marks = {name: mark for name, mark in bookmarks.items() if mark}
            yield Chunk({}, {"version": READER_VERSION, "read": read, "bookmarks": marks}, done[1])
        yield from self._finish(mark for name, mark in bookmarks.items() if name in finished)

    def newest_rows(self) -> Iterator[Chunk]:
        """Every file, because any of them can be unreadable."""
        return self.rows_between(datetime.min, datetime.max)

    def rows_between(self, start: datetime, end: datetime) -> Iterator[Chunk]:
        bookmarks: dict[str, dict[str, Any]] = {name: {} for name in self._states()}
        for files, done in self._groups(bookmarks):
            yield from self._read(files, start, end, done[0])
        yield from self._finish(bookmarks.values())

    def _states(self) -> dict[str, str]:
        """For each file, a short text that changes with it. The watermark holds thousands of them."""
        states, settings = {}, self.source.file_settings()
        for path in self.files:
            name = str(path)
            try:
                status = path.stat()
            except OSError as error:
                self._errors[name] = unreadable(path, error)
                continue
            state = f"{name!a} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {settings}"
            states[name], self._sizes[name] = (
                hashlib.blake2b(state.encode(), digest_size=7).hexdigest(),
                status.st_size,
            )
        return states

    def _groups(
        self, bookmarks: Mapping[str, dict[str, Any]]
    ) -> Iterator[tuple[list[LogFile], tuple[float, float]]]:
        """These files in groups, each with the share that is done before and after it."""
        files: list[LogFile] = []
        names, size = list(bookmarks), 0
        for count, name in enumerate(names, 1):
            files.append(LogFile(Path(name), self.source.date_order, self.source.encoding, bookmarks[name]))
            files[-1].is_large = self._sizes[name] >= log_file.LARGE_BYTES
            size += self._sizes[name]
            is_full = files[-1].is_large or len(files) >= GROUP_FILES or size >= GROUP_BYTES
            if is_full or count == len(names) or self._sizes[names[count]] >= log_file.LARGE_BYTES:
                yield files, ((count - len(files)) / len(names), count / len(names))
                files, size = [], 0

    def _read(self, files: list[LogFile], start: datetime, end: datetime, done: float) -> Iterator[Chunk]:
        during = (pc.field("row_time") >= start) & (pc.field("row_time") < end)
        if not files[0].is_large:
            for file in files:
                file.bookmark.clear()
        with Workspace() as workspace:
            tables = (rows for _, rows in self.source.read_files(files) if len(rows))
            for rows in tables if len(files) == 1 else self._in_rounds(workspace, list(tables)):
                rows = rows if (start, end) == (datetime.min, datetime.max) else rows.filter(during)
                if len(rows):
                    yield Chunk(self.source.feed_rows(workspace, rows), done=done)
        for file in files:
            self._take_note(file)

    def _in_rounds(self, workspace: Workspace, tables: list[pa.Table]) -> Iterator[pa.Table]:
        """The files' rows in few tables. Files that share a row are stored in turn, so that it counts once."""
        if not tables:
            return
        rows = pa.concat_tables(tables).combine_chunks()
        file_of_row = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        workspace.put("block", rows.append_column("file", pa.array(file_of_row)))
        rounds = np.zeros(len(tables), np.int64)
        for file, earlier in workspace.db.execute(
            read_sql("files/shared_rows").format(key=self.source.file_key)
        ).fetchall():
            rounds[file] = max(rounds[file], rounds[earlier] + 1)
        for number in range(rounds.max() + 1):
            yield rows.filter(rounds[file_of_row] == number)

    def _take_note(self, file: LogFile) -> None:
        if isinstance(file.error, LostSecondsError) and file.error.span:
            file.error = AuditError(f"{file.error}{self._how_to_forget(*file.error.span)}")
        if file.error:
            self._errors[str(file.path)] = file.error
            return
        if file.bad_lines:
            file.bookmark["passed_over"] = file.bad_lines.reason()
        if file.assumed_letters:
            self._assumed.setdefault(file.assumed_letters, as_text(file.path))

    def _warn_of_assumed_letters(self) -> None:
        examples = [f"{letters!r} in {path}" for letters, path in self._assumed.items()]
        more = f"; and {len(examples) - _EXAMPLES:,} more" if len(examples) > _EXAMPLES else ""
        log.warning(
            "Source %s: Text that is not Unicode is read as Windows-1252, which gives letters such as %s. "
            "If those are right, set encoding: windows-1252. If not, set the files' own, such as "
            "encoding: windows-1250, and remove the runs with wrong names with etl-audit forget.",
            self.source.name,
            "; ".join(examples[:_EXAMPLES]) + more,
        )

    def _how_to_forget(self, first: datetime, last: datetime) -> str:
        """The first release loaded such files, and their runs have the wrong times."""
        source = self.source
        name = f'"{source.name}"' if " " in source.name else source.name
        return (
            " If an earlier release loaded it, also run: "
            f"etl-audit forget {name} --from {source.load_date(first)} --to {source.load_date(last)}"
        )

    def _finish(self, bookmarks: Iterable[dict[str, Any]]) -> Iterator[Chunk]:
        if self._assumed:
            self._warn_of_assumed_letters()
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
