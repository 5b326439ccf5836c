"""A warehouse with something in every view, and the ways in which BI tools would query it."""

import datetime as dt
import json
import re
from dataclasses import replace

import sqlalchemy as sa
from lxml import etree

from etl_audit.simulate import Estate, Failures, Incident, Logging, Mishap, Package, Task, simulate, write_log
from etl_audit.simulate.saved_snapshots import SavedSnapshots
from etl_audit.simulate.write import write_tables

HOSTILE = ["</script><img src=x>", "=Code.Run()", "O'Brien & Söhne"]
SCHEMAS = {"aud": "Etl", "dim": "EtlDim", "raw": "EtlRaw"}
RDL = {"r": "http://schemas.microsoft.com/sqlserver/reporting/2016/01/reportdefinition"}
LAST_NIGHT = dt.date(2026, 2, 12)

_STAGING = Estate(
    system=HOSTILE[2],
    nights=24,
    first_night=dt.date(2026, 1, 20),
    deadline="06:00",
    packages=tuple(Package(name, (Task("Clear", 5), Task(name, 300, 9000))) for name in HOSTILE),
    logging=Logging(component_times=True),
    incidents=(Incident("spike", dt.date(2026, 2, 10), HOSTILE[1], HOSTILE[1], size=9),),
    failures=Failures(planted=(Mishap("failed", LAST_NIGHT, HOSTILE[1]),)),
)
_WAREHOUSE = replace(
    _STAGING, phase="Warehouse", start=dt.time(5), packages=2, tasks=1, incidents=(), failures=Failures()
)


def saved_snapshots():
    saved = SavedSnapshots()
    for night in range(10):
        saved.taken_utc = dt.datetime.combine(LAST_NIGHT - dt.timedelta(9 - night), dt.time(7))
        saved.table("dw.Sales", 100_000 + 1000 * night, writes=night)
        saved.index("dw.Sales", "IX_Idle", "note", 100_000, reads=0, writes=night)
        saved.table("dw.Stock", 50_000 if night < 9 else 10)
    return saved


def analyzed(project):
    """Two chained phases over two months, with a spike, and a failure and an emptied table on the last night."""
    for name, estate in {"staging": _STAGING, "warehouse": _WAREHOUSE}.items():
        simulation, url = simulate(estate), f"duckdb:///{project.folder / name}_log.duckdb"
        write_log(simulation.log, url, "sysssislog")
        project.sources[name] = {**simulation.source_settings, "url": url, "table": "sysssislog"}
    project.sources["warehouse"]["batches"][0]["after"] = "Staging"
    project.sources["dw"] = {"kind": "tables", "url": f"duckdb:///{project.folder}/snapshots.duckdb"}
    write_tables(saved_snapshots().tables(), project.sources["dw"]["url"])
    project.settings["schemas"] = SCHEMAS
    project.load()
    project.ok("analyze")
    return project


def exported(project, tool):
    folder = project.folder / tool
    project.ok("export", tool, "--out", folder)
    return folder


def documents(folder, pattern="*.json"):
    return {path: json.loads(path.read_bytes()) for path in sorted(folder.rglob(pattern))}


def values_under(document, key):
    """Every value of a key, at any depth of a JSON document."""
    if isinstance(document, dict):
        for name, value in document.items():
            yield from [value] if name == key else ()
            yield from values_under(value, key)
    elif isinstance(document, list):
        for value in document:
            yield from values_under(value, key)


class Rdl:
    """Runs a report's queries as SSRS would: defaults in their order, then each data set."""

    def __init__(self, path):
        self.root = etree.parse(path).getroot()
        self.data_sets = {each.get("Name"): each for each in self.all("r:DataSets/r:DataSet")}
        self.parameters = {each.get("Name"): each for each in self.all("r:ReportParameters/*")}

    def all(self, path, element=None):
        return (self.root if element is None else element).xpath(path, namespaces=RDL)

    def run(self, session, **given):
        """The rows of each data set, by field name."""
        values = {}
        for name, parameter in self.parameters.items():
            if reference := self.all("r:DefaultValue/r:DataSetReference/*/text()", parameter):
                rows = self._rows(session, reference[0], values)
                default = rows[0][reference[1]] if rows else None
            else:
                default = self.all("string(r:DefaultValue//r:Value)", parameter)
                default = int(default) if self.all("string(r:DataType)", parameter) == "Integer" else default
            values[name] = given.get(name, default)
        return {name: self._rows(session, name, values) for name in self.data_sets}

    def _rows(self, session, name, values):
        data_set = self.data_sets[name]
        bound = {}
        for parameter in self.all(".//r:QueryParameter", data_set):
            value = values[re.search(r"Parameters!(\w+)", parameter[0].text)[1]]
            bound[parameter.get("Name").lstrip("@")] = (
                int(f"{value:%Y%m%d}") if ".Year" in parameter[0].text else value
            )
        names = iter(bound)
        sql = self.all("string(.//r:CommandText)", data_set)
        sql = re.sub(r"\?", lambda _: f":{next(names)}", sql).replace("@", ":")
        result = session.connection.execute(sa.text(sql), bound)
        fields = self.all("r:Fields/r:Field", data_set)
        assert [field[0].text for field in fields] == list(result.keys()), name
        return [dict(zip((field.get("Name") for field in fields), row, strict=True)) for row in result]
