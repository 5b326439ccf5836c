"""Puts figures, styles and scripts together as one page that needs nothing else."""

import base64
import gzip
import hashlib
import html
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
import pydantic

from etl_audit.errors import AuditError
from etl_audit.report.figures import Figures

SIGNATURE = '<meta name="generator" content="etl-audit">'
# They share one scope, in this order.
SCRIPTS = (
    "words", "elements", "tables", "data", "frame", "place", "commands", "charts", "cycles", "months",
    "findings", "errors", "incidents", "timeline", "estimate", "delays",
    "view_night", "view_batches", "view_top", "view_tasks", "view_batch", "view_growth", "view_plan",
    "view_compare", "view_tables", "view_search", "filters", "main",
)  # fmt: skip
# Higher levels take three times as long on digits, and save a twentieth.
_GZIP_LEVEL = 4
_JSON: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(Any)  # twice as fast as json


def report_page(figures: Figures) -> str:
    own = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
    library, library_allowance = _chart_library()
    return _page(
        "report.html",
        allowed_scripts=f"{_allowance(own.encode())} {library_allowance}",
        script=own,
        chart_library=library,
        facts=_JSON.dump_python(figures.facts, mode="json"),
        tables={name: _packed(_as_json(table)) for name, table in figures.tables.items()},
    )


def empty_page(sources: Sequence[dict[str, Any]] = ()) -> str:
    return _page("empty.html", sources=sources)


def message_page(title: str, message: str, *, retry_sec: int | None = None) -> str:
    return _page("message.html", title=title, message=message, retry_sec=retry_sec)


def with_notice(page: str, notice: str) -> str:
    """A finished page with a line of text under its header."""
    return page.replace("<!--notice-->", f'<p class="notice warn banner">{html.escape(notice)}</p>', 1)


def _page(template: str, allowed_scripts: str = "'none'", **values: Any) -> str:
    templates = jinja2.Environment(loader=jinja2.FunctionLoader(_asset), autoescape=True)
    return templates.get_template(template).render(
        signature=SIGNATURE, allowed_scripts=allowed_scripts, styles=_asset("report.css"), **values
    )


def _allowance(script: bytes) -> str:
    """How a content security policy names a script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'"


def _as_json(table: pa.Table) -> bytes:
    """A list per column."""
    return _JSON.dump_json({name: _as_list(table[name]) for name in table.column_names})


def _as_list(column: pa.ChunkedArray) -> list[Any]:
    """By way of NumPy, numbers take a fraction of the time."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return list(column.to_pylist())
    values = column.fill_null(0).to_numpy().astype(object)
    values[column.is_null().to_numpy()] = None
    return list(values)


def _packed(content: bytes) -> str:
    """The page unpacks each part when a view first needs it."""
    return base64.b64encode(gzip.compress(content, _GZIP_LEVEL, mtime=0)).decode()


def _asset(name: str) -> str:
    return files("etl_audit.report").joinpath("assets", name).read_text(encoding="utf-8")


@cache
def _chart_library() -> tuple[str, str]:
    """plotly.js, packed, and its allowance. The plotly package itself is not imported."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise AuditError("The report's charts come from the plotly package. Run pip install plotly.")
    script = (Path(package.origin).parent / "package_data" / "plotly.min.js").read_bytes()
    return _packed(script), _allowance(script)
