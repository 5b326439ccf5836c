"""Reads .dtsx and .ispac files into one flat table of packages and their tasks."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from itertools import groupby
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

import pyarrow as pa

from etl_audit.errors import AuditError
from etl_audit.files.dtsx import MAX_NAME_CHARS, Package, Task, read_package, refuse_encrypted
from etl_audit.files.find import as_text, unreadable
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
        "writes": pa.list_(pa.string()),
        # On a package's own row: what it takes to stand in for a file that can no longer be read.
        "build": pa.int64(),
        "places": pa.list_(pa.string()),
    }
)

# zipfile reports damage in all of these ways.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


@dataclass(slots=True)
class _Copy:
    """A package as one file holds it."""

    package: Package
    file_name: str
    place: Path  # its file; within an .ispac, as if that were a folder
    project: str | None = None
    is_readable: bool = True


def read_package_files(
    files: Sequence[Path], passed_over: dict[Path, str], before: pa.Table | None = None
) -> pa.Table:
    """One row per package, followed by one per executable in it. Packages are in order of name.

    What cannot be read is added to ``passed_over``. For those places, the result of the time ``before`` stands.
    """
    copies: list[_Copy] = []
    for file in sorted(files):
        with _passing_over(file, passed_over):
            copies += _read_file(file, passed_over)
    if passed_over and before is not None:
        copies += _last_good_copies(before, set(passed_over))
    by_identity: dict[tuple[str, str], list[_Copy]] = defaultdict(list)
    by_file_name: dict[str, list[_Copy]] = defaultdict(list)
    for copy in copies:
        by_identity[copy.package.name.casefold(), copy.package.id].append(copy)
        by_file_name[copy.file_name.casefold()].append(copy)
    tables = [_package_rows(copies, by_file_name) for _, copies in sorted(by_identity.items())]
    return pa.concat_tables([PACKAGE_SCHEMA.empty_table(), *tables]).combine_chunks()


@contextmanager
def _passing_over(place: Path, passed_over: dict[Path, str]) -> Iterator[None]:
    try:
        yield
    except AuditError as error:
        passed_over[place] = str(error)


def _last_good_copies(before: pa.Table, lost: set[Path]) -> Iterator[_Copy]:
    for _, rows in groupby(before.to_pylist(), lambda row: (row["package_name"], row["package_id"])):
        head, *task_rows = rows
        for place in map(Path, head.get("places", ())):
            if not lost.isdisjoint([place, *place.parents]):
                tasks = [
                    Task(**{field.name: row.get(field.name) for field in fields(Task)}) for row in task_rows
                ]
                package = Package(head["package_name"], head["package_id"], head["build"], tasks)
                yield _Copy(package, head["file_name"], place, head["project"], is_readable=False)


def _package_rows(copies: list[_Copy], by_file_name: dict[str, list[_Copy]]) -> pa.Table:
    newest = max(copies, key=lambda copy: (copy.package.build, copy.is_readable, copy.project is not None))
    head = {
        "package_name": newest.package.name,
        "package_id": newest.package.id,
        "project": next((copy.project for copy in [newest, *copies] if copy.project), None),
        "file_name": newest.file_name,
    }
    places = [as_text(copy.place) for copy in copies]
    rows = [{**head, "build": newest.package.build, "places": places}]
    for task in newest.package.tasks:
        child = task.child_package
        if child:
            child = _child_name(child, newest.place.parent, by_file_name.get(child.casefold(), []))
        rows.append({**head, **asdict(task), "child_package": child})
    return pa.Table.from_pylist(rows, PACKAGE_SCHEMA)


def _child_name(file_name: str, caller_home: Path, candidates: list[_Copy]) -> str:
    """The name that the child logs under. A file beside the caller wins over namesakes elsewhere."""
    beside = [copy for copy in candidates if copy.place.parent == caller_home]
    names = {copy.package.name for copy in beside or candidates}
    return names.pop() if len(names) == 1 else file_name


def _read_file(file: Path, passed_over: dict[Path, str]) -> list[_Copy]:
    try:
        if file.suffix.lower() == ".ispac":
            return _read_project(file, passed_over)
        with file.open("rb") as stream:
            root = parse_xml(stream, file.stat().st_size, str(file))
        return [_Copy(read_package(root, str(file)), as_text(file.stem), file)]
    except OSError as error:
        raise unreadable(file, error) from None


def _read_project(file: Path, passed_over: dict[Path, str]) -> list[_Copy]:
    with file.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                return list(_project_copies(archive, file, passed_over))
        except _ZIP_ERRORS:
            raise _broken_zip(str(file)) from None


def _broken_zip(label: str) -> AuditError:
    return AuditError(
        f"{label} cannot be unpacked: its zip is broken. "
        "Build or export the project again, or take it out of package_files."
    )


def _project_copies(archive: zipfile.ZipFile, file: Path, passed_over: dict[Path, str]) -> Iterator[_Copy]:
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

    manifest = Node("", {})
    if manifests:
        with _passing_over(file, passed_over):
            manifest = _parse_entry(archive, manifests[0], f"{file} (its manifest)")
    refuse_encrypted(manifest, str(file))
    project = manifest.find("Properties").get("Name").strip()[:MAX_NAME_CHARS] or as_text(file.stem)
    tasks = 0
    for entry in packages:
        name = PureWindowsPath(unquote(entry.filename))
        place, label = file / name.name, f"{file} ({name.name})"
        with _passing_over(place, passed_over):
            package = read_package(_parse_entry(archive, entry, label), label)
            tasks += len(package.tasks)
            yield _Copy(package, name.stem[:MAX_NAME_CHARS], place, project)
        if tasks > MAX_PROJECT_TASKS:
            raise over_limit(str(file), f"{MAX_PROJECT_TASKS:,} tasks")


def _parse_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, label: str) -> Node:
    # Other methods are unpacked without a bound on memory, and SSIS never writes them.
    has_password = entry.flag_bits & 1
    if has_password or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise AuditError(
            f"{label} is zipped with a password or a method that SSIS does not use. Build the project again."
        )
    try:
        with archive.open(entry) as stream:
            return parse_xml(stream, entry.file_size, label)
    except _ZIP_ERRORS:
        raise _broken_zip(label) from None
