"""Writes a file for people to read in one step, so that a reader never sees half of it."""

import uuid
from collections.abc import Callable
from pathlib import Path

from etl_audit.db.explain import explained
from etl_audit.errors import AuditError


def replace_file(
    path: Path, content: bytes, what: str, is_ours: Callable[[Path], bool], named_by: str
) -> Path:
    """Only a file that ``is_ours`` is replaced, and ``what`` says what that is. Returns the absolute path."""
    path = path.absolute()
    unfinished = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    with explained(f"File {path}", f"Close it, or name a file that you can write to with {named_by}."):
        if path.is_dir():
            raise AuditError(f"{path} is a folder. Name a file in it.")
        if path.exists() and path.stat().st_size and not is_ours(path):
            raise AuditError(f"{path} exists and is not {what}. Name another file, or delete that one.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            unfinished.write_bytes(content)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    return path
