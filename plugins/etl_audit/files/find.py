"""Turns the paths and patterns in a configuration into files. Cheap to import."""

import glob
import os
import stat
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from etl_audit.errors import AuditError

PACKAGE_SUFFIXES = (".dtsx", ".ispac")


class LostSecondsError(AuditError):
    """A file's times have lost their seconds. Where they are written as :00, ``span`` is the first and the last."""

    def __init__(self, message: str, span: tuple[datetime, datetime] | None = None) -> None:
        super().__init__(message)
        self.span = span


class EmptyFileError(AuditError):
    """A file with no text. It is named, but fails no load: a log starts out that way."""


def find_package_files(paths: Sequence[Path], passed_over: dict[Path, str]) -> list[Path]:
    """The files named, and every .dtsx and .ispac in the folders named, each once and sorted.

    A path that gives none is added to ``passed_over``, with the reason.
    """
    found: list[Path] = []
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - never raises
            inside = list(_packages_under(path, passed_over))
            if not inside:
                reason = f"{path} holds no .dtsx or .ispac file. Correct it in package_files."
                passed_over.setdefault(path, reason)
            found += inside
        elif os.path.exists(path):  # noqa: PTH110 - never raises
            found.append(path)
        else:
            passed_over[path] = f"{path} cannot be found. Correct it in package_files, or remove it."
    return _each_once(found)


def find_log_files(patterns: Sequence[str], base: Path) -> list[Path]:
    """The files that match any pattern, each once and sorted. Relative patterns start from base."""
    found: dict[object, Path] = {}
    paths = []
    for pattern in patterns:
        # A name such as "Load [UK].log" is a file before it is a pattern.
        if os.path.isfile(base / pattern):  # noqa: PTH113 - Path.is_file raises on some patterns
            paths.append(base / pattern)
        else:
            names = glob.glob(pattern, root_dir=base, recursive=True)  # noqa: PTH207 - may be absolute
            # Excel keeps a file named ~$... beside a workbook that is open.
            paths += (path for name in names if not (path := base / name).name.startswith("~$"))
    for path in sorted(paths, key=lambda path: path.parts):
        try:
            status = path.stat()
        except OSError:
            found[path] = path  # reading it will say what is wrong
        else:
            if stat.S_ISREG(status.st_mode):
                # Far cheaper than resolving each of thousands of paths. Some shares give no numbers.
                found.setdefault(
                    (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
                    if status.st_ino
                    else path,
                    path,
                )
    return list(found.values())


def unreadable(path: Path, error: OSError) -> AuditError:
    return AuditError(
        f"Cannot read {path}: {error.strerror or error}. Check the path and this account's right to read it."
    )


def as_text(name: Path | str) -> str:
    """For storing: a file's name can hold bytes that are no text."""
    return str(name).encode(errors="replace").decode()


def _packages_under(folder: Path, passed_over: dict[Path, str]) -> Iterator[Path]:
    def pass_over(error: OSError) -> None:
        passed_over[Path(error.filename)] = str(unreadable(Path(error.filename), error))

    for parent, folders, names in os.walk(folder, onerror=pass_over):
        # Visual Studio keeps stale build copies in obj/. macOS leaves "._" files beside real ones.
        folders[:] = [name for name in folders if name.lower() != "obj"]
        for name in names:
            if name.lower().endswith(PACKAGE_SUFFIXES) and not name.startswith("._"):
                yield Path(parent, name)


def _each_once(files: list[Path]) -> list[Path]:
    return sorted({os.path.realpath(file): file for file in sorted(files)}.values())
