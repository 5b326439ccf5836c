"""Reads .dtsx and .ispac files into one flat table of packages and their tasks."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

import pyarrow as pa

from etl_audit.errors import AuditError
from etl_audit.files.dtsx import MAX_NAME_CHARS, Package, read_package, refuse_encrypted
from etl_audit.files.find import unreadable
from etl_audit.files.package_xml import Node, over_limit, parse_xml

MAX_PROJECT_BYTES = 2**30
MAX_PROJECT_PACKAGES = 10_000
MAX_PROJECT_TASKS = 100_000

PACKAGE_SCHEMA = pa.schema(
    {
        "package_name": pa.string(),
        "package_id": pa.string(),
        "project": pa.string(),
        "file_name": pa.string(),
        "task_name": pa.string(),
        "task_id": pa.string(),
        "task_type": pa.string(),
        "task_path": pa.string(),
        "parent_task_id": pa.string(),
        "in_handler": pa.bool_(),
        "disabled": pa.bool_(),
        "child_package": pa.string(),
        "follows": pa.list_(pa.string()),
    }
)


@dataclass(slots=True)
class _Copy:
    """A package as one file holds it."""

    package: Package
    file_name: str
    home: Path  # its folder, or its .ispac
    project: str | None = None


def read_package_files(files: Sequence[Path]) -> pa.Table:
    """One row per package, followed by one per executable in it. Packages are in order of name."""
    by_identity: dict[tuple[str, str], list[_Copy]] = defaultdict(list)
    by_file_name: dict[str, list[_Copy]] = defaultdict(list)
    for file in sorted(files):
        for copy in _read_file(file):
            by_identity[copy.package.name.casefold(), copy.package.id].append(copy)
            by_file_name[copy.file_name.casefold()].append(copy)
    tables = [_package_rows(copies, by_file_name) for _, copies in sorted(by_identity.items())]
    return pa.concat_tables([PACKAGE_SCHEMA.empty_table(), *tables]).combine_chunks()


def _package_rows(copies: list[_Copy], by_file_name: dict[str, list[_Copy]]) -> pa.Table:
    newest = max(copies, key=lambda copy: (copy.package.build, copy.project is not None))
    head = {
        "package_name": newest.package.name,
        "package_id": newest.package.id,
        "project": next((copy.project for copy in [newest, *copies] if copy.project), None),
        "file_name": newest.file_name,
    }
    rows = [head]
    for task in newest.package.tasks:
        child = task.child_package
        if child:
            child = _child_name(child, newest.home, by_file_name.get(child.casefold(), []))
        rows.append({**head, **asdict(task), "child_package": child})
    return pa.Table.from_pylist(rows, PACKAGE_SCHEMA)


def _child_name(file_name: str, caller_home: Path, candidates: list[_Copy]) -> str:
    """The name that the child logs under. A file beside the caller wins over namesakes elsewhere."""
    beside = [copy for copy in candidates if copy.home == caller_home]
    names = {copy.package.name for copy in beside or candidates}
    return names.pop() if len(names) == 1 else file_name


def _read_file(file: Path) -> list[_Copy]:
    try:
        if file.suffix.lower() == ".ispac":
            return _read_project(file)
        with file.open("rb") as stream:
            root = parse_xml(stream, file.stat().st_size, str(file))
        return [_Copy(read_package(root, str(file)), file.stem, file.parent)]
    except OSError as error:
        raise unreadable(file, error) from None


def _read_project(file: Path) -> list[_Copy]:
    with file.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                return list(_project_copies(archive, file))
        # zipfile reports damage in all of these ways.
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError):
            raise AuditError(
                f"{file} is not a readable .ispac: its zip is broken. "
                "Build or export the project again, or take it out of package_files."
            ) from None


def _project_copies(archive: zipfile.ZipFile, file: Path) -> Iterator[_Copy]:
    entries = sorted(archive.infolist(), key=lambda entry: entry.filename)
    packages = [entry for entry in entries if entry.filename.lower().endswith(".dtsx")]
    manifests = [entry for entry in entries if unquote(entry.filename).lower() == "@project.manifest"]
    if not packages and not manifests:
        raise AuditError(f"{file} is a zip with no SSIS project in it. Take it out of package_files.")
    if len(packages) > MAX_PROJECT_PACKAGES:
        raise over_limit(str(file), f"{MAX_PROJECT_PACKAGES:,} packages")
    # zipfile never unpacks more than an entry declares.
    if sum(entry.file_size for entry in packages) > MAX_PROJECT_BYTES:
        raise over_limit(str(file), f"{MAX_PROJECT_BYTES // 2**20:,} MB unpacked")

    project = file.stem
    if manifests:
        manifest = _parse_entry(archive, manifests[0], f"{file} (its manifest)")
        refuse_encrypted(manifest, str(file))
        project = manifest.find("Properties").get("Name").strip()[:MAX_NAME_CHARS] or project
    tasks = 0
    for entry in packages:
        name = PureWindowsPath(unquote(entry.filename))
        label = f"{file} ({name.name})"
        package = read_package(_parse_entry(archive, entry, label), label)
        tasks += len(package.tasks)
        if tasks > MAX_PROJECT_TASKS:
            raise over_limit(str(file), f"{MAX_PROJECT_TASKS:,} tasks")
        yield _Copy(package, name.stem[:MAX_NAME_CHARS], file, project)


def _parse_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, label: str) -> Node:
    # Other methods are unpacked without a bound on memory, and SSIS never writes them.
    has_password = entry.flag_bits & 1
    if has_password or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise AuditError(
            f"{label} is zipped with a password or a method that SSIS does not use. Build the project again."
        )
    with archive.open(entry) as stream:
        return parse_xml(stream, entry.file_size, label)
