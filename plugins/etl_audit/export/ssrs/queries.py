"""The reports' queries: one file of include/sql/export/ssrs each, with parameters written ``@Name``."""

import re

from etl_audit.export.model import MEASURES
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse.schemas import Schemas

PARAMETER = re.compile(r"@(\w+)")


def query_text(name: str, schemas: Schemas) -> str:
    measures = {measure.name: measure.sql for _, measure in MEASURES.values()}
    return read_sql(f"export/ssrs/{name}").format(aud=schemas.aud, dim=schemas.dim, measure=measures)


def bound_query(sql: str, dialect: str) -> tuple[str, dict[str, str]]:
    """The text for SSRS's data provider, and the expression for each of its parameters."""
    used = PARAMETER.findall(sql)
    if dialect == "mssql":
        return sql, {f"@{name}": _value(name) for name in used}
    # ODBC binds by position, so each use is a parameter of its own.
    return PARAMETER.sub("?", sql), {f"Parameter{at}": _value(name) for at, name in enumerate(used, start=1)}


def _value(name: str) -> str:
    if name in ("FromKey", "ToKey"):
        # Not Format(), which follows the reader's calendar.
        date = f"CDate(Parameters!{name.removesuffix('Key')}Date.Value)"
        return f"={date}.Year * 10000 + {date}.Month * 100 + {date}.Day"
    return f"=Parameters!{name}.Value"
