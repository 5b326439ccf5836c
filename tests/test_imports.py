"""Imports run one way, from commands and DAGs down to storage."""

import ast
from pathlib import Path

import etl_audit

PACKAGE = Path(etl_audit.__file__).parent
# A part imports only from the lines below its own.
LAYERS = (
    "__main__",
    "commands airflow",
    "nightly setup simulate",
    "report export alerts",
    "analyze loading",
    "health",
    "derive extract",
    "config",
    "chains",
    "sources",
    "warehouse files output_file",
    "db",
    "errors patterns",
    "clock redact settings sqlfiles __init__",
    "days lazy_pandas quoting sql_text",
)
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer.split()}


def imports():
    """Each file, its part of the package, and a dotted name that it imports, even inside a function."""
    for path in PACKAGE.rglob("*.py"):
        file = path.relative_to(PACKAGE)
        part = file.parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield file.as_posix(), part, prefix + alias.name


def test_imports_run_one_way():
    own = [
        (file, part, name.split(".")[1]) for file, part, name in imports() if name.startswith("etl_audit.")
    ]
    assert own
    assert [(file, used) for file, part, used in own if used != part and DEPTH[used] <= DEPTH[part]] == []
