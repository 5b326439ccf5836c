"""Writes the report's file."""

from pathlib import Path

from etl_audit.config import Config
from etl_audit.output_file import replace_file
from etl_audit.report.document import SIGNATURE, empty_page, report_page
from etl_audit.report.figures import read_figures
from etl_audit.warehouse.store import Warehouse
from etl_audit.warehouse.versions import NotLoadedError


def render(config: Config, warehouse: Warehouse) -> str:
    with warehouse.snapshot() as session:
        figures = read_figures(config, session)
    return report_page(figures) if figures.tables else empty_page(figures.facts["sources"])


def render_of(config: Config) -> str:
    """Like ``render``, but opens the warehouse, which need not exist yet."""
    try:
        with config.open_warehouse(read_only=True) as warehouse:
            return render(config, warehouse)
    except NotLoadedError:
        return empty_page()


def write_report(config: Config, warehouse: Warehouse, path: Path) -> Path:
    """Replace the file in one step, so that a reader never sees half of it. Returns its absolute path."""
    return _save(render(config, warehouse), path)


def write_report_of(config: Config, path: Path) -> Path:
    return _save(render_of(config), path)


def _save(page: str, path: Path) -> Path:
    # As bytes: the page's policy names its scripts by hash, so line ends must stay as they are.
    return replace_file(path, page.encode(), "a report", is_report, "--out or the report setting")


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(1000)
