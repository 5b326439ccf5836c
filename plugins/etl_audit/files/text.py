"""Turns a file's bytes into lines of text."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.errors import ConfigError
from etl_audit.files.find import EmptyFileError, unreadable
from etl_audit.files.half_letters import without_half_letters
from etl_audit.files.log_file import LogFile

MAX_LINE_CHARS = 8_000_000
BLOCK_CHARS = 4_000_000
_ENDS_OF_LONG_LINE = 10_000

# Reading drops these two characters, so they are free to mark where text is missing from a line.
CUT_MARK, LONG_MARK = "\0", "\x1a"
MARKS = CUT_MARK + LONG_MARK
TOO_LONG = f"longer than the limit of {MAX_LINE_CHARS:,} characters"
# Every line end is read as \n, so \r is free to stand for one within a cell.
BREAK_IN_CELL = "\r"

_NOT_UTF8 = re.compile("[\udc80-\udcff]+")
_WORD_NOT_ASCII = re.compile("[^\0-\x7f]{4,}")
_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x19]")


@dataclass(frozen=True)
class Lines:
    """Consecutive lines of a file, without their line ends."""

    text: pa.StringArray
    first_number: int
    is_last: bool
    ends_mid_line: bool


def read_lines(file: LogFile, from_byte: int = 0) -> Iterator[Lines]:
    """A file's lines in blocks. There is always a last block, though it may be empty.

    Of a line over the limit only the two ends are kept, with LONG_MARK between them.
    """
    number, rest = 1, ""
    for chunk, is_last in _read_text(file, from_byte):
        # Joining files leaves marks between them, and a crash leaves zeros.
        chunk = _with_assumed_letters(file, chunk).replace("\ufeff", "").replace("\x1a", "").replace("\0", "")
        if is_last and (from_byte, number, rest) == (0, 1, "") and not chunk.strip():
            raise EmptyFileError(
                f"{file.path} is empty. Remove it, unless a log is about to be written there."
            )
        # Only a line that began in an earlier block can be longer than a block.
        end_of_rest, line_end, chunk = chunk.partition("\n")
        rest += end_of_rest
        if len(rest) > MAX_LINE_CHARS:
            rest = rest[:_ENDS_OF_LONG_LINE] + LONG_MARK + rest[-_ENDS_OF_LONG_LINE:]
        lines = pc.split_pattern(pa.array([rest + line_end + chunk], pa.string()), "\n").flatten()
        rest = lines[-1].as_py()
        ends_mid_line = is_last and rest != ""
        lines = lines if ends_mid_line else lines[:-1]
        if len(lines) or is_last:
            yield Lines(lines, number, is_last, ends_mid_line)
        number += len(lines)


def _read_text(file: LogFile, from_byte: int) -> Iterator[tuple[str, bool]]:
    """Blocks of text with plain line ends, and whether each is the last."""
    try:
        with file.path.open("rb") as stream:
            start = stream.read(BLOCK_CHARS // 8)
            file.encoding = _declared_code_page(start) or file.encoding
            encoding = _encoding(start, file.encoding)
            stream.seek(from_byte)
            blocks: Iterator[bytes] = iter(partial(stream.read, BLOCK_CHARS // 8), b"")
            if encoding.startswith("utf-16"):
                blocks = without_half_letters(blocks, encoding)
            errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
            letters = codecs.getincrementaldecoder(encoding)(errors)
            decoder = io.IncrementalNewlineDecoder(letters, translate=True)
            parts: list[str] = []
            for block in blocks:
                parts.append(decoder.decode(block))
                if sum(map(len, parts)) >= BLOCK_CHARS:
                    yield "".join(parts), False
                    parts = []
            # A file that is being written can end in half a letter.
            parts.append(decoder.decode(b"", final=True).replace("\N{REPLACEMENT CHARACTER}", ""))
            yield "".join(parts), True
    except OSError as error:
        raise unreadable(file.path, error) from None


def _declared_code_page(start: bytes) -> str | None:
    """In an XML declaration. One that names Unicode says no more than the bytes, and is often out of date."""
    declared = re.match(
        rb"""<\?xml[^>]*encoding=["']((?:windows|iso|shift|gb|big|euc|koi)[\w-]*)""", start, re.I
    )
    try:
        return codecs.lookup(declared[1].decode()).name if declared else None
    except LookupError:
        return None


def _encoding(start: bytes, setting: str | None) -> str:
    """The setting counts only where the first bytes do not show Unicode, so one source can have files of both."""
    encoding: str = json.detect_encoding(start[:4])
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if start.startswith(codecs.BOM_LE) else "-be")
    if encoding != "utf-8" or not setting or setting.startswith(("utf", "cp1252")):
        return encoding
    text = start.decode(errors="replace")[:-1]
    return setting if text.isascii() or "\N{REPLACEMENT CHARACTER}" in text else encoding


def _with_assumed_letters(file: LogFile, text: str) -> str:
    """Nothing in a file names its code page, and detection libraries take short French for Russian.

    So it is Windows' usual one, and the load says so. Only stray bytes are, as a cut or joined file is still UTF-8.
    """

    def letters(stray: re.Match[str]) -> str:
        assumed = stray[0].encode(errors="surrogateescape").decode(file.encoding or "cp1252", "replace")
        if not file.encoding and len(file.assumed_letters) < 12:
            file.assumed_letters = "".join(dict.fromkeys(file.assumed_letters + assumed))[:12]
        return assumed

    if text.isascii():
        return text
    if not file.encoding and _is_another_script(text):
        raise ConfigError(
            f"{file.path} is in neither Unicode nor Windows-1252. Set encoding on the source to its code page, "
            "such as windows-1251 or shift_jis, or save it as UTF-8."
        )
    return _NOT_UTF8.sub(letters, text)


def _is_another_script(text: str) -> bool:
    """Western accents stand among plain letters. Cyrillic, Greek or Japanese give whole words of such bytes."""
    words = " ".join(_WORD_NOT_ASCII.findall(text)) if _NOT_UTF8.search(text) else ""
    return len(set("".join(_NOT_UTF8.findall(words)))) >= 8 and not _NOT_TEXT.search(text)
