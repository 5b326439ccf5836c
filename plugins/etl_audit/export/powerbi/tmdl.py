"""The model as TMDL, in which tabs give the nesting."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from etl_audit.export.column_types import table_types
from etl_audit.export.folder import Files
from etl_audit.export.model import DATE, TABLES, Measure, Table
from etl_audit.export.parquet import parquet_name
from etl_audit.export.server import Server
from etl_audit.warehouse.schemas import Schemas

_TYPES = {
    pa.string(): ("string", ""),
    pa.int32(): ("int64", "0"),
    pa.int64(): ("int64", "0"),
    pa.float64(): ("double", "#,0.0"),
    pa.date32(): ("dateTime", "yyyy-mm-dd"),
    pa.timestamp("us"): ("dateTime", "yyyy-mm-dd hh:nn:ss"),
}
_CONNECTORS = {"mssql": "Sql.Database", "postgresql": "PostgreSQL.Database"}

# Power BI has no timeline chart, so bars are stacked on an invisible one that reaches to their start.
_OF_ONE_BATCH = "IF(HASONEVALUE('Batch run'[PhaseBatchKey]) && NOT ISEMPTY('Timeline'), {})"
TIMELINE_MEASURES = {
    "Starts after minutes": _OF_ONE_BATCH.format(
        "DATEDIFF(MIN('Batch run'[FirstSeenUtc]), MIN('Timeline'[FirstSeenUtc]), SECOND) / 60"
    ),
    "Minutes on the critical path": _OF_ONE_BATCH.format(
        "CALCULATE([Run minutes], 'Timeline'[IsCritical] = 1)"
    ),
    "Other minutes": _OF_ONE_BATCH.format("CALCULATE([Run minutes], 'Timeline'[IsCritical] = 0)"),
}

_MODEL = """model Model
\tculture: en-US
\tdefaultPowerBIDataSourceVersion: powerBI_V3
\tsourceQueryCulture: en-US

annotation __PBI_TimeIntelligenceEnabled = 0

"""


def model_files(place: Server | Path, schemas: Schemas) -> Files:
    """The place is a server, or a folder of Parquet files."""
    if isinstance(place, Path):
        parameters = {"ParquetFolder": str(place)}
    else:
        parameters = {"ServerName": place.address, "DatabaseName": place.database}
    return {
        "database.tmdl": "database\n\tcompatibilityLevel: 1600\n",
        "model.tmdl": _MODEL + "".join(f"ref table '{name}'\n" for name in TABLES),
        "expressions.tmdl": "\n".join(
            f"expression {name} = {_m_text(value)} "
            'meta [IsParameterQuery=true, Type="Text", IsParameterQueryRequired=true]\n'
            for name, value in parameters.items()
        ),
        "relationships.tmdl": "\n".join(
            f"relationship '{table.name} to {dimension.name}'\n"
            f"\tfromColumn: '{table.name}'.{column}\n\ttoColumn: '{dimension.name}'.{dimension.key}\n"
            for table in TABLES.values()
            for column, dimension in table.joins
        ),
        **{
            f"tables/{table.name}.tmdl": "\n".join(_table(table, _m_source(table, place, schemas)))
            for table in TABLES.values()
        },
    }


def _m_text(text: str) -> str:
    escaped = text.replace("#(", "#(#)(").replace('"', '""').replace("\r", "#(cr)").replace("\n", "#(lf)")
    return f'"{escaped}"'


def _m_source(table: Table, place: Server | Path, schemas: Schemas) -> str:
    if isinstance(place, Path):
        file = _m_text("\\" + parquet_name(table))
        return f"Parquet.Document(File.Contents(ParquetFolder & {file}))"
    return (
        f"{_CONNECTORS[place.dialect]}(ServerName, DatabaseName, [Query = {_m_text(table.query(schemas))}])"
    )


def _block(head: str, *properties: str) -> str:
    return f"\t{head}\n" + "".join(f"\t\t{line}\n" for line in properties if line)


def _table(table: Table, source: str) -> Iterator[str]:
    yield f"/// {table.description}\ntable '{table.name}'\n" + (
        "\tdataCategory: Time\n" if table is DATE else ""
    )
    for measure in table.measures:
        yield _block(f"measure '{measure.name}' = {_dax(table, measure)}", f"formatString: {measure.format}")
    for name, dax in TIMELINE_MEASURES.items() if table.name == "Timeline" else ():
        yield _block(f"measure '{name}' = {dax}", "formatString: #,0.0")
    for name, kind in table_types(table).items():
        yield _column(table, name, kind)
    if table.hierarchy:
        levels = (
            f"level {level}\n\t\t\tcolumn: {column}" for level, column in table.hierarchy.levels.items()
        )
        yield _block(f"hierarchy {table.hierarchy.name}", *levels)
    yield _block(
        f"partition '{table.name}' = m",
        "mode: import",
        "source =",
        *(f"\t\t{line}" for line in ("let", f"    Source = {source}", "in", "    Source")),
    )


def _column(table: Table, name: str, kind: pa.DataType) -> str:
    data_type, format_string = _TYPES[kind]
    return _block(
        f"column {name}",
        f"dataType: {data_type}",
        "isKey" if table is DATE and kind == pa.date32() else "",
        "" if name in table.attributes else "isHidden",
        f"formatString: {format_string}" if format_string else "",
        "summarizeBy: none",
        f"sourceColumn: {name}",
        "sortByColumn: WeekdayNumber" if name == "WeekdayName" else "",
        "annotation UnderlyingDateTimeDataType = Date" if kind == pa.date32() else "",
    )


def _dax(table: Table, measure: Measure) -> str:
    function = {"AVG": "AVERAGE"}.get(measure.rule, measure.rule)
    value = f"{function}('{table.name}'[{measure.column}])"
    if measure.per != 1:
        divisor = f"SUM('{table.name}'[{measure.per}])" if isinstance(measure.per, str) else measure.per
        value = f"DIVIDE({value}, {divisor})"
    return f"IF(DISTINCTCOUNT('{table.name}'[Source]) = 1, {value})" if measure.one_source else value
