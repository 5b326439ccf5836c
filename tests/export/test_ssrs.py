"""What SSRS demands of a report beyond its XSD."""

import re

import pytest
from lxml import etree

from support.bi import Rdl, exported
from support.tsql import TOOLS


@pytest.fixture(scope="module")
def folder(estate):
    return exported(estate, "ssrs")


@pytest.fixture(scope="module")
def reports(folder):
    found = {path.stem: Rdl(path) for path in folder.glob("*.rdl")}
    assert len(found) == 8
    return found


def test_the_project_lists_its_files_and_the_reports_share_its_data_source(folder, reports):
    listed = etree.parse(folder / "ETL Audit.rptproj").xpath("//@Include")
    assert sorted(listed) == sorted(path.name for path in folder.glob("*.rd?"))
    shared = etree.parse(folder / "EtlAudit.rds").getroot().get("Name")
    for report in reports.values():
        assert report.all("//r:DataSourceReference/text()") == [shared]
        assert set(report.all("//r:DataSourceName/text()")) == set(report.all("//r:DataSource/@Name"))


def test_each_report_has_parameters_a_chart_and_a_drill_through_and_fits_its_page(reports):
    for name, report in reports.items():
        assert report.all("//r:Chart") and report.parameters
        assert report.all("//r:Drillthrough") or name == "Warehouse health", "tables lead to no batch"
        assert report.all("//r:CellDefinition/r:ParameterName/text()") == list(report.parameters)
        (width,) = report.all("//r:ReportSection/r:Width/text()")
        assert int(width.removesuffix("pt")) <= (11 - 2 * 0.4) * 72
        names = report.all("(//r:Textbox | //r:Tablix | //r:Chart | //r:Group | //r:DataSet)/@Name")
        assert len(set(names)) == len(names)


def test_every_field_and_parameter_that_is_used_exists(reports):
    for report in reports.values():
        fields = {name: set(report.all(".//r:Field/@Name", each)) for name, each in report.data_sets.items()}
        for item in report.all("//r:Body/r:ReportItems/*"):
            used = set(re.findall(r"Fields!(\w+)", " ".join(item.itertext())))
            assert used <= fields.get(report.all("string(r:DataSetName)", item), set()), item.get("Name")
        for data_set, *used in (report.all("*/text()", each) for each in report.all("//r:DataSetReference")):
            assert set(used) <= fields[data_set]
        assert set(re.findall(r"Parameters!(\w+)", " ".join(report.root.itertext()))) == set(
            report.parameters
        )


def test_a_drill_through_passes_what_its_target_takes(reports):
    for report in reports.values():
        for link in report.all("//r:Drillthrough"):
            target = reports[report.all("string(r:ReportName)", link)]
            passed = set(report.all(".//r:Parameter/@Name", link))
            assert {"Phase", "System", "Source", "FromDate", "ToDate"} <= passed <= set(target.parameters)


def test_keys_travel_as_text_and_no_value_is_read_as_markup(reports):
    for report in reports.values():
        for field in report.all("//r:Field"):
            assert field[1].text == "System.String" or not field.get("Name").endswith("Key")
        assert not report.all("//r:MarkupType | //r:Code | //r:CommandText[starts-with(., '=')]")


@pytest.mark.parametrize(
    ("url", "connection"),
    [
        (
            "mssql+pyodbc://@127.0.0.1:1444/Audit?driver=FreeTDS",
            "Data Source=127.0.0.1,1444;Initial Catalog=Audit",
        ),
        (
            "mssql+pyodbc:///?odbc_connect=PWD%3D{a;Server%3Db};SERVER%3Dlocalhost\\ETL;Database%3D{A;B}",
            'Data Source=localhost\\ETL;Initial Catalog="A;B"',
        ),
        ("mssql+pyodbc://@SomeDsn", "Data Source=YOUR_SERVER;Initial Catalog=YOUR_DATABASE"),
        (
            "postgresql://etl@127.0.0.1/audit",
            "Driver={PostgreSQL Unicode(x64)};Server=127.0.0.1;Port=5432;Database=audit",
        ),
    ],
)
def test_the_data_source_names_the_warehouse(on_server, url, connection):
    data_source = etree.parse(exported(on_server(url), "ssrs") / "EtlAudit.rds")
    assert data_source.findtext(".//ConnectString") == connection


def test_an_empty_warehouse_gives_a_report_that_says_what_to_do(on_server):
    project = on_server("duckdb:///audit.duckdb")
    with project.config.open_warehouse():
        pass
    report = Rdl(exported(project, "ssrs") / "Last night.rdl")
    with project.session() as session:
        assert report.run(session)["LatestBatches"] == []
    assert "etl-audit load" in report.all("string(//r:Tablix[r:DataSetName='LatestBatches']/r:NoRowsMessage)")


@pytest.mark.validators
@pytest.mark.parametrize("url", ["mssql://127.0.0.1/Audit", "postgresql://127.0.0.1/audit"])
def test_microsofts_xsd_accepts_each_report(on_server, url):
    schema = etree.XMLSchema(etree.parse(TOOLS / "python/pbirb_mcp/schemas/reportdefinition.xsd"))
    paths = list(exported(on_server(url), "ssrs").glob("*.rdl"))
    assert len(paths) == 8
    for path in paths:
        schema.assertValid(etree.parse(path))
