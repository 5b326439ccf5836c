"""The physical, logical and presentation layers as SMML: one JSON document per object."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from etl_audit.export.column_types import table_types
from etl_audit.export.model import BATCH_RUN, DATE, MODEL_NAME, STEP, Hierarchy, Table, is_hash
from etl_audit.export.model import TABLES as ALL_TABLES
from etl_audit.export.server import Server
from etl_audit.warehouse.schemas import Schemas
from etl_audit.warehouse.tables.base import Message

Json = dict[str, Any]

# Oracle's consistency check refuses a logical table that joins no other.
TABLES = [table for table in ALL_TABLES.values() if table.key or table.joins]
# The BI Server could round a 64-bit key. So keys serve only the database's joins; names tell members apart.
LOGICAL_KEYS = {
    DATE.name: ["DayNumberDesc"],
    STEP.name: ["BatchName", "PackageItem", "TaskName"],
    BATCH_RUN.name: ["BatchRunName"],
}
_TYPES = {
    pa.string(): "VARCHAR",
    pa.int32(): "INT",
    pa.int64(): "DOUBLE",
    pa.float64(): "DOUBLE",
    pa.date32(): "DATE",
    pa.timestamp("us"): "DATETIME",
}
_TOTAL = "Total"


class LogicalColumn(NamedTuple):
    """A formula whose %1 and %2 stand for ``parts``: physical columns, or logical ones if it is derived."""

    name: str
    formula: str
    parts: list[str]
    rule: str = ""
    is_derived: bool = False
    is_shown: bool = True

    @property
    def text(self) -> str:
        text = self.formula
        for number, part in enumerate(self.parts, start=1):
            text = text.replace(f"%{number}", f'"{part}"')
        return text


def logical_columns(table: Table) -> Iterator[LogicalColumn]:
    yield from (LogicalColumn(name, "%1", [name]) for name in table.attributes)
    sources = f"{table.name} source count"
    if any(measure.one_source for measure in table.measures):
        yield LogicalColumn(sources, "%1", ["Source"], "COUNT_DISTINCT", is_shown=False)
    for measure in table.measures:
        scaled = f"%1 / {measure.per}.0" if isinstance(measure.per, int) and measure.per != 1 else "%1"
        plain = LogicalColumn(measure.name, scaled, [measure.column], measure.rule)
        if isinstance(measure.per, str):
            formula, second = "CASE WHEN %2 <> 0 THEN %1 / %2 END", f"{measure.name} divisor"
            yield LogicalColumn(second, "%1", [measure.per], "SUM", is_shown=False)
        elif measure.one_source:
            formula, second = "CASE WHEN %2 = 1 THEN %1 END", sources
        else:
            yield plain
            continue
        yield plain._replace(name=f"{measure.name} sum", is_shown=False)
        yield LogicalColumn(measure.name, formula, [f"{measure.name} sum", second], is_derived=True)


@dataclass(frozen=True)
class SubjectArea:
    """One fact and its dimensions.

    A prompt names dimensions only. With no implicit fact, the BI Server joins them through whichever fact it
    finds cheapest, and so might list only the members that have a finding or an error.
    """

    fact: Table

    @property
    def name(self) -> str:
        return f"{MODEL_NAME} - {self.fact.name}"

    @property
    def tables(self) -> list[Table]:
        return [*(dimension for _, dimension in self.fact.joins), self.fact]

    @property
    def implicit_fact(self) -> str:
        return next(column.name for column in logical_columns(self.fact) if column.rule)


SUBJECT_AREAS = [SubjectArea(table) for table in TABLES if table.joins]


def level_keys(table: Table) -> dict[str, list[str]]:
    """A date's names are unique by themselves; a task's name only within its package and batch."""
    levels = table.hierarchy.levels if table.hierarchy else {}
    columns = list(levels.values())
    return {level: columns[at if table is DATE else 0 : at + 1] for at, level in enumerate(levels)}


def _reference(kind: str, *path: str) -> str:
    return f"{kind}:{'.'.join((MODEL_NAME, *path))}"


@dataclass(frozen=True)
class SemanticModel:
    server: Server
    schemas: Schemas

    def physical_path(self, table: Table) -> tuple[str, str]:
        """The batches' view is both a fact and a dimension, which takes an alias."""
        name = table.name if table is BATCH_RUN else self.server.stored_name(table.source)
        return self.server.stored_name(table.schema(self.schemas)), name

    def documents(self) -> Iterator[tuple[str, Json]]:
        yield f"physical/{MODEL_NAME}", {"database": self._database()}
        for schema in dict.fromkeys(self.physical_path(table)[0] for table in TABLES):
            yield f"physical/{MODEL_NAME}/{schema}", {"schema": {"name": schema}}
        yield f"logical/{MODEL_NAME}", {"businessModel": {"name": MODEL_NAME, "disable": False}}
        for table in TABLES:
            path = "/".join(self.physical_path(table))
            yield f"physical/{MODEL_NAME}/{path}", {"physicalTable": self._physical_table(table)}
            yield f"logical/{MODEL_NAME}/{table.name}", {"logicalTable": self._logical_table(table)}
        for area in SUBJECT_AREAS:
            yield f"presentation/{area.name}", {"subjectArea": _subject_area(area)}
            for table in area.tables:
                yield (
                    f"presentation/{area.name}/{table.name}",
                    {"presentationTable": _presentation_table(table)},
                )

    def _database(self) -> Json:
        pool = {
            "name": f"{MODEL_NAME} pool",
            "connection": f"'system'.'{MODEL_NAME}'",
            "maxConnections": 10,
            "requiresFullyQualifiedTableNames": True,
            "connectionTimeout": 5,
            "connectionTimeoutUnit": "MINUTES",
            "multithreaded": True,
            "supportParams": True,
            "isolationLevel": "default",
        }
        kind = "SQL_SERVER" if self.server.dialect == "mssql" else "DEFAULT"
        return {"name": MODEL_NAME, "databaseType": kind, "connectionPools": [pool]}

    def _table_reference(self, table: Table) -> str:
        return _reference("physicalTable", *self.physical_path(table))

    def _column_reference(self, table: Table, column: str) -> str:
        return _reference("physicalColumn", *self.physical_path(table), self.server.stored_name(column))

    def _physical_table(self, table: Table) -> Json:
        sharing = [each for each in TABLES if each.source == table.source]
        document: Json = {"name": self.physical_path(table)[1]}
        if table.key:
            document["additionalKeys"] = [[self.server.stored_name(table.key)]]
        if table is BATCH_RUN:
            return {
                **document,
                "sourceTable": self._table_reference(sharing[-1]),
                "overrideSourceCacheSetting": False,
            }
        types = {name: kind for each in sharing for name, kind in table_types(each).items()}
        columns = [
            {
                "name": self.server.stored_name(name),
                "dataType": "NUMERIC" if is_hash(name) else _TYPES[kind],
                "length": Message.length if kind == pa.string() and not is_hash(name) else 0,
                "nullable": True,
            }
            for name, kind in types.items()
        ]
        joins = [
            {
                "rightTable": self._table_reference(dimension),
                "useJoinExpression": False,
                "joinConditions": [
                    {
                        "leftColumn": self._column_reference(table, column),
                        "rightColumn": self._column_reference(dimension, dimension.key),
                    }
                ],
                "joinType": "INNER",
                "cardinality": "MANY_TO_ONE",
            }
            for column, dimension in table.joins
        ]
        # A cached answer would hide last night's load.
        caching = {"enable": False}
        return {
            **document,
            "sourceType": "TABLE",
            "physicalColumns": columns,
            "joins": joins,
            "caching": caching,
        }

    def _logical_table(self, table: Table) -> Json:
        source = {
            "name": self.physical_path(table)[1],
            "tableMapping": {"tables": [self._table_reference(table)]},
        }
        document: Json = {
            "name": table.name,
            "description": table.description,
            "type": "DIMENSION" if table.key else "FACT",
            "logicalColumns": [self._logical_column(table, column) for column in logical_columns(table)],
            "logicalTableSources": [source],
            "joins": [
                {
                    "rightTable": _reference("logicalTable", dimension.name),
                    "joinType": "INNER",
                    "cardinality": "MANY_TO_ONE",
                    "drivingTable": "None",
                }
                for _, dimension in table.joins
            ],
        }
        if table.key:
            document["primaryKey"] = LOGICAL_KEYS[table.name]
        if table.hierarchy:
            document["hierarchyType"] = "TIME" if table is DATE else "LEVEL_BASED"
            document["levelBasedHierarchy"] = _levels(table, table.hierarchy)
        return document

    def _logical_column(self, table: Table, column: LogicalColumn) -> Json:
        source: Json
        if column.is_derived:
            parts = [_reference("logicalColumn", table.name, part) for part in column.parts]
            formula = {"expressionTemplate": column.formula, "expressionObjects": parts}
            source = {"derivedFrom": "LOGICAL_COLUMNS", "logicalExpression": formula}
        else:
            parts = [self._column_reference(table, part) for part in column.parts]
            formula = {"expressionTemplate": column.formula, "expressionObjects": parts}
            mapping = {"logicalTableSource": self.physical_path(table)[1], "physicalExpression": formula}
            source = {"derivedFrom": "PHYSICAL_COLUMNS", "physicalMappings": [mapping]}
        kind = "DOUBLE" if column.rule or column.is_derived else _TYPES[table_types(table)[column.name]]
        rule = {"aggregation": {"rule": column.rule}} if column.rule else {}
        return {
            "name": column.name,
            "dataType": kind,
            "writeable": False,
            "logicalColumnSource": source,
            **rule,
        }


def _levels(table: Table, hierarchy: Hierarchy) -> Json:
    levels = [
        {
            "name": level,
            "primaryKey": key,
            "displayKey": key[-1],
            **({"chronologicalKey": key} if table is DATE else {}),
        }
        for level, key in level_keys(table).items()
    ]
    return {
        "defaultRootLevel": _TOTAL,
        # A batch's own row has no package, and a package's no task.
        "ragged": table is STEP,
        "skipped": False,
        "logicalLevels": [{"name": _TOTAL, "grandTotalLevel": True, "numberOfElements": 1}, *levels],
        "logicalHierarchies": [{"name": hierarchy.name, "levels": [_TOTAL, *hierarchy.levels]}],
    }


def _subject_area(area: SubjectArea) -> Json:
    return {
        "name": area.name,
        "description": area.fact.description,
        "sourceBusinessModel": _reference("businessModel"),
        "implicitFactColumn": _reference("logicalColumn", area.fact.name, area.implicit_fact),
        "tableOrder": [
            {"name": f"presentationTable:{area.name}.{table.name}", "children": []} for table in area.tables
        ],
    }


def _presentation_table(table: Table) -> Json:
    document: Json = {
        "name": table.name,
        "description": table.description,
        "presentationColumns": [
            {"name": column.name, "sourceLogicalColumn": _reference("logicalColumn", table.name, column.name)}
            for column in logical_columns(table)
            if column.is_shown
        ],
    }
    if table.hierarchy:
        levels = [
            {"name": level, "sourceLogicalLevel": _reference("logicalLevel", table.name, level)}
            for level in (_TOTAL, *table.hierarchy.levels)
        ]
        source = _reference("logicalTable", table.name)
        document["hierarchies"] = [
            {"name": table.hierarchy.name, "sourceLogicalTable": source, "levels": levels}
        ]
    return document
