"""A Visual Studio report project: a shared data source and the reports."""

import uuid

from lxml import etree
from lxml.builder import E, ElementMaker

from etl_audit.config import Config
from etl_audit.export.folder import Files
from etl_audit.export.model import MODEL_NAME
from etl_audit.export.server import Server, server_of
from etl_audit.export.ssrs.items import Element
from etl_audit.export.ssrs.rdl import DATA_SOURCE
from etl_audit.export.ssrs.reports import REPORTS

START_FILE = f"{MODEL_NAME}.rptproj"
_MSBUILD = "http://schemas.microsoft.com/developer/msbuild/2003"


def files(config: Config) -> Files:
    server = server_of(config.warehouse.resolve(), "SSRS")
    documents = {
        START_FILE: _project(),
        f"{DATA_SOURCE}.rds": _data_source(server),
        **{f"{report.name}.rdl": report.xml(server, config.schemas) for report in REPORTS},
    }
    return {
        name: etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True).decode()
        for name, root in documents.items()
    }


def _data_source(server: Server) -> Element:
    if server.dialect == "mssql":
        extension, login = "SQL", E.IntegratedSecurity("true")
        connection = f"Data Source={_quoted(server.address)};Initial Catalog={_quoted(server.database)}"
    else:
        extension, login = "ODBC", E.Prompt("The PostgreSQL login for the audit warehouse:")
        connection = (
            f"Driver={{PostgreSQL Unicode(x64)}};Server={server.host};Port={server.port or 5432};"
            f"Database={_braced(server.database)}"
        )
    return E.RptDataSource(
        E.ConnectionProperties(E.Extension(extension), E.ConnectString(connection), login),
        E.DataSourceID(str(uuid.uuid5(uuid.NAMESPACE_OID, "etl-audit data source"))),
        Name=DATA_SOURCE,
    )


def _quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"' if set(value) & set(";'\"") else value


def _braced(value: str) -> str:
    return "{" + value.replace("}", "}}") + "}" if set(value) & set(";{}") else value


def _project() -> Element:
    build = ElementMaker(namespace=_MSBUILD, nsmap={None: _MSBUILD})
    configurations = (
        build.PropertyGroup(
            build.FullPath(name),
            build.OutputPath(f"bin\\{name}"),
            build.ErrorLevel("2"),
            build.OverwriteDatasets("False"),
            build.OverwriteDataSources("False"),
            build.TargetServerVersion("SSRS2016"),
            build.TargetReportFolder(MODEL_NAME),
            build.TargetDatasetFolder("Datasets"),
            build.TargetDatasourceFolder("Data Sources"),
            build.TargetReportPartFolder("Report Parts"),
            build.TargetServerURL("http://localhost/reportserver"),
            Condition=f" '$(Configuration)' == '{name}' ",
        )
        for name in ("Debug", "Release")
    )
    targets = r"$(MSBuildExtensionsPath)\Reporting Services\Microsoft.ReportingServices.MSBuilder.targets"
    return build.Project(
        *configurations,
        build.ItemGroup(build.DataSource(Include=f"{DATA_SOURCE}.rds")),
        build.ItemGroup(*(build.Report(Include=f"{report.name}.rdl") for report in REPORTS)),
        build.Import(Project=targets),
        ToolsVersion="15.0",
    )
