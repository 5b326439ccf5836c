"""Reads one package's tasks from its XML, in any format from SSIS 2005 on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PureWindowsPath
from uuid import UUID

from etl_audit.errors import AuditError
from etl_audit.files.package_xml import Node, over_limit
from etl_audit.files.task_types import task_type_name

MAX_NAME_CHARS = 2_000
_ENCRYPT_ALL = {"3", "4", "EncryptAllWithPassword", "EncryptAllWithUserKey"}


@dataclass(slots=True)
class Task:
    task_name: str
    task_id: str
    task_type: str
    task_path: str
    parent_task_id: str | None
    in_handler: bool
    disabled: bool
    child_package: str | None  # as the task names it: a file's name without .dtsx
    follows: list[str]
    writes: list[str]  # as sql_text.table_name gives them


@dataclass(slots=True)
class Package:
    name: str
    id: str
    build: int
    tasks: list[Task]


def read_package(root: Node, label: str) -> Package:
    refuse_encrypted(root, label)
    if root.tag != "Executable":
        raise AuditError(
            f"{label} is not an SSIS package: its XML does not start with DTS:Executable. "
            "Take it out of package_files."
        )
    reader = _Reader(root, label)
    build = root.get("VersionBuild").strip()[:9]
    return Package(
        name=reader.name(root),
        id=reader.guid(root),
        build=int(build) if build.isdecimal() else 0,
        tasks=list(reader.tasks(root, "Package", None, in_handler=False, disabled=False)),
    )


def refuse_encrypted(root: Node, label: str) -> None:
    hidden = root.get("ProtectionLevel") in _ENCRYPT_ALL and not root.all("Executable")
    if hidden or root.tag == "EncryptedData" or root.all("EncryptedData") or _is_true(root.get("Encrypted")):
        raise AuditError(
            f"{label} is encrypted, so its tasks cannot be read. Save a copy with ProtectionLevel "
            "DontSaveSensitive, or take it out of package_files: the log alone is enough."
        )


def _is_true(value: str) -> bool:
    return value.strip().lower() in ("true", "-1", "1")


def _expression(node: Node, name: str) -> str | None:
    return next((item.text for item in node.all("PropertyExpression") if item.get("Name") == name), None)


class _Reader:
    def __init__(self, root: Node, label: str) -> None:
        self.label = label
        self.connections = {
            connection.get(key).lower(): connection
            for connection in root.all("ConnectionManager")
            for key in ("ObjectName", "refId", "DTSID")
            if connection.get(key)
        }

    def tasks(
        self, owner: Node, path: str, parent_id: str | None, *, in_handler: bool, disabled: bool
    ) -> Iterator[Task]:
        """What a package, container, task or event handler holds, depth first."""
        predecessors = self.predecessors(owner)
        for node in owner.all("Executable"):
            task_id = self.guid(node)
            task = Task(
                task_name=self.name(node),
                task_id=task_id,
                task_type=task_type_name(
                    self.bounded(node.get("ExecutableType") or node.get("CreationName"))
                ),
                task_path=self.bounded(f"{path}\\{self.name(node)}"),
                parent_task_id=parent_id,
                in_handler=in_handler,
                disabled=disabled or _is_true(node.get("Disabled")),
                child_package=self.child(node),
                follows=sorted(predecessors.pop(task_id, ())),
                writes=sorted(filter(None, node.find("ObjectData").writes)),
            )
            yield task
            yield from self.tasks(
                node, task.task_path, task_id, in_handler=in_handler, disabled=task.disabled
            )
        for handler in owner.all("EventHandler"):
            handler_path = f"{path}.EventHandlers[{handler.get('EventName') or handler.get('CreationName')}]"
            off = disabled or _is_true(handler.get("Disabled"))
            yield from self.tasks(
                handler, self.bounded(handler_path), parent_id, in_handler=True, disabled=off
            )

    def predecessors(self, owner: Node) -> dict[str, set[str]]:
        ids = {
            node.get(key).lower(): self.guid(node)
            for node in owner.all("Executable")
            for key in ("refId", "DTSID")
            if node.get(key)
        }
        found = defaultdict(set)
        for constraint in owner.all("PrecedenceConstraint"):
            # Before 2012, a constraint's ends are two stubs inside it.
            stubs = {_is_true(stub.get("IsFrom")): stub.get("IDREF") for stub in constraint.all("Executable")}
            before = ids.get(stubs.get(True, constraint.get("From")).lower())
            after = ids.get(stubs.get(False, constraint.get("To")).lower())
            if before and after:
                found[after].add(before)
        return found

    def child(self, task: Node) -> str | None:
        call = task.find("ObjectData", "ExecutePackageTask")
        location = call.find("PackageName").text.strip()
        expression = _expression(task, "PackageName")
        connection = self.connections.get(call.find("Connection").text.strip().lower())
        if connection and connection.get("CreationName").upper() == "FILE":
            location = connection.find("ObjectData", "ConnectionManager").get("ConnectionString").strip()
            expression = _expression(connection, "ConnectionString")
            if not location.lower().endswith(".dtsx"):
                return None
        name = PureWindowsPath(self.bounded(location)).name
        name = name[:-5] if name.lower().endswith(".dtsx") else name
        # An expression that does not spell the name out picks the child at run time.
        if expression is not None and name.lower() not in expression[-MAX_NAME_CHARS:].lower():
            return None
        return name or None

    def name(self, node: Node) -> str:
        if not node.get("ObjectName"):
            raise self.damaged("ObjectName")
        return self.bounded(node.get("ObjectName"))

    def guid(self, node: Node) -> str:
        try:
            return str(UUID(node.get("DTSID").strip()))
        except ValueError:
            raise self.damaged("DTSID") from None

    def bounded(self, text: str) -> str:
        if len(text) > MAX_NAME_CHARS:
            raise over_limit(self.label, f"{MAX_NAME_CHARS:,} characters in a name or path")
        return text

    def damaged(self, missing: str) -> AuditError:
        return AuditError(
            f"{self.label} is damaged: the package or one of its tasks has no valid {missing}. "
            "Save it again from Visual Studio, or take it out of package_files."
        )
