"""Keeps what a source's package files say in the warehouse, and parses them only when they change."""

import hashlib
from pathlib import Path

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.files.find import as_text, find_package_files
from etl_audit.sources.base import Source
from etl_audit.warehouse.passed_over import set_passed_over
from etl_audit.warehouse.raw import write_parquet
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import package_files

# The columns that shape facts.
_DESIGN = "COLUMNS(lambda name: name NOT IN ('build', 'places', 'writes'))"
# Raise this when more is taken from the same files, so that they are parsed again.
_PARSER_VERSION = "2"


def refresh_package_files(session: Session, workspace: Workspace, source: Source) -> None:
    ours = package_files.c.Source == source.name
    if not source.package_files:
        session.delete(package_files, ours)
        set_passed_over(session, source.name, "package files", ())
        return
    passed_over: dict[Path, str] = {}
    files = find_package_files(source.package_files, passed_over)
    digest = _digest(files, passed_over)
    if digest == session.value(sa.select(package_files.c.FilesDigest).where(ours)):
        return
    import pyarrow.parquet as pq

    from etl_audit.files.packages import read_package_files

    held = session.value(sa.select(package_files.c.Content).where(ours))
    before = pq.ParquetFile(pa.BufferReader(held)).read() if held else None
    workspace.put("parsed", read_package_files(files, passed_over, before))
    set_passed_over(session, source.name, "package files", map(as_text, passed_over.values()))
    path = workspace.folder / "parsed.parquet"
    write_parquet(workspace, "FROM parsed", path)
    content_digest = workspace.value(
        f"SELECT md5(coalesce(list(design)::VARCHAR, '')) FROM (SELECT {_DESIGN} FROM parsed) design"
    )
    values = {"FilesDigest": digest, "ContentDigest": content_digest, "Content": path.read_bytes()}
    session.replace(package_files, source.name, **values)


def _digest(files: list[Path], passed_over: dict[Path, str]) -> str:
    """By content, because each Airflow worker's copy of a file has its own times."""
    parts = [_PARSER_VERSION, *passed_over.values()]
    for path in files:
        try:
            with path.open("rb") as file:
                parts.append(f"{path} {hashlib.file_digest(file, 'sha256').hexdigest()}")
        except OSError as error:
            parts.append(f"{path} {error}")
    return hashlib.sha256(as_text("\n".join(parts)).encode()).hexdigest()


def show_package_files(session: Session, workspace: Workspace, source: str | None = None) -> None:
    """Fill the table ``package_file`` for one source, or for all."""
    workspace.run("derive/package_file")
    query = sa.select(package_files.c.Source, package_files.c.Content)
    for name, content in session.rows(query.where(package_files.c.Source == source) if source else query):
        path = workspace.folder / "package_file.parquet"
        path.write_bytes(content)
        workspace.db.execute(
            f"INSERT INTO package_file BY NAME SELECT ? AS source, {_DESIGN} FROM read_parquet(?)",
            [name, str(path)],
        )
