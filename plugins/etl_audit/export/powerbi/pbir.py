"""Pages and visuals as PBIR. A field is written ``Table.Column``, or is the name of a measure."""

from dataclasses import dataclass, field
from typing import Any

from etl_audit.export.model import MEASURES
from etl_audit.export.powerbi.tmdl import TIMELINE_MEASURES

Json = dict[str, Any]

# Power BI Desktop keeps a base theme's file in every project. Its colours here suit colour-blind readers.
THEME: Json = {
    "name": "CY24SU10",
    "dataColors": ["#0072B2", "#7F7F7F", "#D55E00", "#000000", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"],
}
THEME_FILE = f"BaseThemes/{THEME['name']}.json"
_WIDTH, _HEIGHT, _GAP, _SLICER_HEIGHT = 1280, 720, 8, 80
_MEASURE_TABLES = {name: table.name for name, (table, _) in MEASURES.items()}
_MEASURE_TABLES |= dict.fromkeys(TIMELINE_MEASURES, "Timeline")
_HEADINGS = {
    "BatchName": "Batch",
    "BatchRunName": "Batch run",
    "ComponentName": "Component",
    "ComponentPhase": "Phase",
    "Datekey": "Began",
    "ErrorMessage": "Error",
    "ETLPhase": "Phase",
    "LastError": "Error",
    "LastLoadUtc": "Last load (UTC)",
    "LastRuns": "Runs compared",
    "LoadMonth": "Month",
    "MonthNumberDesc": "Month",
    "NewestRunUtc": "Newest run (UTC)",
    "PackageTitle": "Package",
    "RunLevel": "Level",
    "RunName": "Run",
    "SourceSystem": "System",
    "StartTime": "Start",
    "EndTime": "End",
    "StepTitle": "Step",
}


@dataclass(frozen=True)
class Visual:
    """``sort`` is a field, after a minus for falling order. ``top`` is a field, a count and a measure."""

    kind: str
    title: str
    roles: dict[str, list[str]]
    sort: str = ""
    where: dict[str, str | int] = field(default_factory=dict)
    top: tuple[str, int, str] | None = None
    objects: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Page:
    """The rows of visuals share the page below the slicers. ``drill`` is the field that leads to the page."""

    title: str
    slicers: list[Visual]
    rows: list[list[Visual]]
    drill: str = ""

    @property
    def name(self) -> str:
        return self.title.title().replace(" ", "")


def document(schema: str, **content: Any) -> Json:
    return {"$schema": f"https://developer.microsoft.com/json-schemas/fabric/{schema}/schema.json", **content}


def _literal(value: str | int) -> Json:
    if isinstance(value, bool):
        return {"Literal": {"Value": str(value).lower()}}
    return {"Literal": {"Value": f"{value}L" if isinstance(value, int) else f"'{value}'"}}


def settings(of_measure: str = "", **values: str | int) -> Json:
    """One entry of a visual's formatting, for the whole visual or for one measure's marks."""
    properties: Json = {name: {"expr": _literal(value)} for name, value in values.items()}
    for name, value in values.items():
        if str(value).startswith("#"):
            properties[name] = {"solid": {"color": properties[name]}}
        elif type(value) is int:
            properties[name] = {"expr": {"Literal": {"Value": f"{value}D"}}}
    selector = {"selector": {"metadata": ".".join(_parts(of_measure))}} if of_measure else {}
    return {"properties": properties, **selector}


def slicer(name: str, mode: str = "Dropdown", chosen: str | int | None = None) -> Visual:
    objects = {"data": [settings(mode=mode)]}
    if chosen is not None:
        objects["selection"] = [settings(strictSingleSelect=True)]
        objects["general"] = [{"properties": {"filter": {"filter": _equals(name, chosen)}}}]
    return Visual("slicer", "", {"Values": [name]}, objects=objects)


def report_documents(pages: tuple[Page, ...]) -> dict[str, Json]:
    theme = {
        "name": THEME["name"],
        "reportVersionAtImport": {"visual": "1.8.97", "report": "2.0.97", "page": "1.3.97"},
        "type": "SharedResources",
    }
    theme_file = {"name": THEME["name"], "path": THEME_FILE, "type": "BaseTheme"}
    shared = {"name": "SharedResources", "type": "SharedResources", "items": [theme_file]}
    documents = {
        "version.json": _definition("versionMetadata/1.0.0", version="2.0.0"),
        "report.json": _definition(
            "report/3.0.0", themeCollection={"baseTheme": theme}, resourcePackages=[shared]
        ),
        "pages/pages.json": _definition(
            "pagesMetadata/1.0.0", pageOrder=[page.name for page in pages], activePageName=pages[0].name
        ),
    }
    for page in pages:
        documents[f"pages/{page.name}/page.json"] = _page(page)
        for number, (visual, place) in enumerate(_layout(page)):
            name = f"{page.name}{number + 1}"
            position = {**place, "z": number, "tabOrder": number}
            documents[f"pages/{page.name}/visuals/{name}/visual.json"] = _visual(name, visual, position)
    return documents


def _definition(schema: str, **content: Any) -> Json:
    """Give the oldest version of the schema that serves: Power BI Desktop refuses one that is newer than itself."""
    return document(f"item/report/definition/{schema}", **content)


def _page(page: Page) -> Json:
    content: Json = {
        "displayName": page.title,
        "displayOption": "FitToPage",
        "height": _HEIGHT,
        "width": _WIDTH,
    }
    if page.drill:
        bound, target = f"{page.name}Drill", _field(page.drill)
        content["filterConfig"] = {
            "filters": [{"name": bound, "field": target, "type": "Categorical", "howCreated": "Drillthrough"}]
        }
        content["pageBinding"] = {
            "name": f"{page.name}Binding",
            "type": "Drillthrough",
            "parameters": [{"name": f"{page.name}Parameter", "boundFilter": bound, "fieldExpr": target}],
            "acceptsFilterContext": "None",
        }
    return _definition("page/2.0.0", name=page.name, **content)


def _layout(page: Page) -> list[tuple[Visual, dict[str, int]]]:
    row_height = (_HEIGHT - _SLICER_HEIGHT - 2 * _GAP) // len(page.rows) - _GAP
    placed, top = [], _GAP
    for row, height in [(page.slicers, _SLICER_HEIGHT), *((row, row_height) for row in page.rows)]:
        pitch = (_WIDTH - _GAP) // len(row)
        for number, visual in enumerate(row):
            placed.append(
                (visual, {"x": _GAP + number * pitch, "y": top, "width": pitch - _GAP, "height": height})
            )
        top += height + _GAP
    return placed


def _visual(name: str, visual: Visual, position: dict[str, int]) -> Json:
    query: Json = {
        "queryState": {
            role: {"projections": [_projection(each) for each in fields]}
            for role, fields in visual.roles.items()
        }
    }
    if visual.sort:
        direction = "Descending" if visual.sort.startswith("-") else "Ascending"
        query["sortDefinition"] = {
            "sort": [{"field": _field(visual.sort.lstrip("-")), "direction": direction}]
        }
    body: Json = {"visualType": visual.kind, "query": query, "drillFilterOtherVisuals": True}
    if visual.objects:
        body["objects"] = visual.objects
    if visual.title:
        body["visualContainerObjects"] = {
            "title": [settings(show=True, text=visual.title)],
            "general": [settings(altText=visual.title)],
        }
    conditions = [(column, "Categorical", _equals(column, value)) for column, value in visual.where.items()]
    if visual.top:
        conditions.append((visual.top[0], "TopN", _top(*visual.top)))
    filters = [
        {"name": f"{name}Filter{number}", "field": _field(column), "type": kind, "filter": condition}
        for number, (column, kind, condition) in enumerate(conditions, start=1)
    ]
    filtered = {"filterConfig": {"filters": filters}} if filters else {}
    return _definition("visualContainer/2.0.0", name=name, position=position, visual=body, **filtered)


def _parts(name: str) -> tuple[str, str]:
    table, _, member = name.rpartition(".")
    return table or _MEASURE_TABLES[member], member


def _field(name: str, alias: str = "") -> Json:
    """Inside a filter, a field names its table by an alias."""
    table, member = _parts(name)
    source = {"Source": alias} if alias else {"Entity": table}
    return {"Column" if "." in name else "Measure": {"Expression": {"SourceRef": source}, "Property": member}}


def _projection(name: str) -> Json:
    table, member = _parts(name)
    heading = {"displayName": _HEADINGS[member]} if member in _HEADINGS else {}
    return {"field": _field(name), "queryRef": f"{table}.{member}", "nativeQueryRef": member, **heading}


def _from(name: str, alias: str) -> Json:
    return {"Name": alias, "Entity": _parts(name)[0], "Type": 0}


def _equals(column: str, value: str | int) -> Json:
    condition = {"In": {"Expressions": [_field(column, "t")], "Values": [[_literal(value)]]}}
    return {"Version": 2, "From": [_from(column, "t")], "Where": [{"Condition": condition}]}


def _top(column: str, count: int, measure: str) -> Json:
    ranked = {
        "Version": 2,
        "From": [_from(column, "t"), _from(measure, "m")],
        "Select": [{**_field(column, "t"), "Name": "field"}],
        "OrderBy": [{"Direction": 2, "Expression": _field(measure, "m")}],
        "Top": count,
    }
    condition = {"In": {"Expressions": [_field(column, "t")], "Table": {"SourceRef": {"Source": "subquery"}}}}
    return {
        "Version": 2,
        "From": [
            {"Name": "subquery", "Expression": {"Subquery": {"Query": ranked}}, "Type": 2},
            _from(column, "t"),
        ],
        "Where": [{"Condition": condition}],
    }
