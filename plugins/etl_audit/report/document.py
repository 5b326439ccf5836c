"""Puts figures, styles and scripts together as one page that needs nothing else."""

import base64
import gzip
import hashlib
import html
from collections.abc import Sequence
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
    "words", "elements", "data", "place", "charts", "cycles", "months", "findings", "timeline",
    "view_night", "view_batches", "view_top", "view_tasks", "view_batch", "view_growth", "main",
)  # fmt: skip
# Higher levels take three times as long on digits, and save a twentieth.
_GZIP_LEVEL = 4


def report_page(figures: Figures) -> str:
    own = '"use strict";\n' + "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
    return _page(
        "report.html",
        scripts={"own": own, "charts": _chart_library()},
        facts=figures.facts,
        tables={name: _packed(table) for name, table in figures.tables.items()},
    )


def empty_page(sources: Sequence[dict[str, Any]] = ()) -> str:
    return _page("empty.html", sources=sources)


def message_page(title: str, message: str, *, retry_sec: int | None = None) -> str:
    return _page("message.html", title=title, message=message, retry_sec=retry_sec)


def with_notice(page: str, notice: str) -> str:
    """A finished page with a line of text under its header."""
    return page.replace("<!--notice-->", f'<p class="notice warn banner">{html.escape(notice)}</p>', 1)


def _page(template: str, scripts: dict[str, str] | None = None, **values: Any) -> str:
    texts = (scripts or {}).values()
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in texts)
    allowed = " ".join(f"'sha256-{each}'" for each in hashes) or "'none'"
    templates = jinja2.Environment(loader=jinja2.FunctionLoader(_asset), autoescape=True)
    return templates.get_template(template).render(
        signature=SIGNATURE, allowed_scripts=allowed, scripts=scripts, styles=_asset("report.css"), **values
    )


def _packed(table: pa.Table) -> str:
    """A list per column, as gzipped JSON in base64. The page unpacks a table when a view first needs it."""
    text = pydantic.TypeAdapter(Any).dump_json(table.to_pydict())  # twice as fast as json
    return base64.b64encode(gzip.compress(text, _GZIP_LEVEL, mtime=0)).decode()


def _asset(name: str) -> str:
    return files("etl_audit.report").joinpath("assets", name).read_text(encoding="utf-8")


def _chart_library() -> str:
    """plotly.js, as the plotly package ships it. The package itself is not imported."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise AuditError("The report's charts come from the plotly package. Run pip install plotly.")
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
