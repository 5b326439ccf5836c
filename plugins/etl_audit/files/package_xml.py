"""Parses package XML within fixed limits, and keeps only its control flow and the tables that each task writes."""

from dataclasses import dataclass, field
from typing import IO

from lxml import etree

from etl_audit.errors import AuditError
from etl_audit.files.package_writes import Writes

MAX_XML_BYTES = 128 * 2**20
MAX_TAG_BYTES = 8 * 2**20
MAX_DEPTH = 200
MAX_ELEMENTS = 1_000_000
MAX_KEPT_ELEMENTS = 100_000
_KEPT_TEXT_CHARS = 10_000

# Everything else, such as data flows, scripts and variables, is passed over unseen.
_KEPT = {
    "Executable", "Executables", "EventHandler", "EventHandlers",
    "PrecedenceConstraint", "PrecedenceConstraints", "ConnectionManager", "ConnectionManagers",
    "ObjectData", "ExecutePackageTask", "PackageName", "Connection",
    "Properties", "Property", "PropertyExpression", "EncryptedData",
}  # fmt: skip


@dataclass(slots=True)
class Node:
    """An element, without namespaces. Its attributes and its Property children are both in ``values``."""

    tag: str
    values: dict[str, str]
    text: str = ""
    children: list["Node"] = field(default_factory=list)
    writes: set[str] = field(default_factory=set)

    def get(self, name: str) -> str:
        return self.values.get(name, "")

    def all(self, tag: str) -> list["Node"]:
        """Children of one kind: direct ones (2005, 2008) and those in a plural wrapper (2012 on)."""
        wrapped = [inner for child in self.children if child.tag == f"{tag}s" for inner in child.children]
        return [child for child in self.children + wrapped if child.tag == tag]

    def find(self, *tags: str) -> "Node":
        """The first descendant along these tags, or an empty node."""
        node = self
        for tag in tags:
            node = next((child for child in node.children if child.tag == tag), Node("", {}))
        return node


def parse_xml(stream: IO[bytes], size: int, label: str) -> Node:
    if size > MAX_XML_BYTES:
        raise over_limit(label, f"{MAX_XML_BYTES // 2**20} MB of XML")
    builder = _Builder(label)
    parser = etree.XMLParser(target=builder, resolve_entities=False, no_network=True, load_dtd=False)
    try:
        while chunk := stream.read(2**16):
            # The parser holds a tag until it is whole, and then unpacks all its attributes at once.
            builder.pending_bytes += len(chunk)
            if builder.pending_bytes > MAX_TAG_BYTES:
                raise over_limit(label, f"{MAX_TAG_BYTES // 2**20} MB in one XML tag or text")
            parser.feed(chunk)
        parser.close()
    except etree.XMLSyntaxError as error:
        # The parser's own words can quote the file, and so a password.
        raise AuditError(
            f"{label} is not an SSIS package: it is not well-formed XML at line {error.lineno or 1}. "
            "Save it again from Visual Studio, or take it out of package_files."
        ) from None
    return builder.document.children[0]


def over_limit(label: str, limit: str) -> AuditError:
    return AuditError(f"{label} is over the limit of {limit}. Take it out of package_files.")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


class _Builder:
    """An lxml parser target. No whole tree is built, so memory does not follow the file's size."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.document = Node("", {})
        self.open: list[Node | None] = [self.document]
        self.text = ""
        self.writes = Writes()
        self.pending_bytes = 0
        self.elements = 0
        self.kept = 0

    def doctype(self, *_: object) -> None:
        raise AuditError(
            f"{self.label} is not an SSIS package: it has a DOCTYPE. Take it out of package_files."
        )

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.pending_bytes = 0
        self.elements += 1
        if self.elements > MAX_ELEMENTS:
            raise over_limit(self.label, f"{MAX_ELEMENTS:,} XML elements")
        if len(self.open) > MAX_DEPTH:
            raise over_limit(self.label, f"{MAX_DEPTH} levels of XML nesting")
        self.text = ""
        parent = self.open[-1]
        tag, attributes = _local(tag), {_local(name): text for name, text in attributes.items()}
        self.writes.start(tag, attributes)
        if parent is self.document or (parent and tag in _KEPT):
            self.open.append(Node(tag, attributes))
            # Attributes count too, since they take as much memory.
            self.kept += 1 + len(attributes) // 10
            if self.kept > MAX_KEPT_ELEMENTS:
                raise over_limit(self.label, f"{MAX_KEPT_ELEMENTS:,} control-flow elements")
        else:
            self.open.append(None)

    def data(self, text: str) -> None:
        self.writes.data(text)
        if self.open[-1] and len(self.text) < _KEPT_TEXT_CHARS:
            self.text += text

    def end(self, _: str) -> None:
        node, parent = self.open.pop(), self.open[-1]
        self.writes.end()
        if node and parent:
            node.text = self.text
            if node.tag == "ObjectData":
                node.writes, self.writes = self.writes.tables, Writes()
            if node.tag == "Property" and parent is not self.document:
                parent.values[node.get("Name")] = node.text
            else:
                parent.children.append(node)
        self.text = ""

    def close(self) -> None:
        """lxml requires this of a target."""
