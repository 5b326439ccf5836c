"""A whole report in RDL 2016: its data sets, its parameters, and its items one below the other."""

from dataclasses import dataclass

import pyarrow as pa

from etl_audit.export.column_types import DECLARED, query_types
from etl_audit.export.server import Server
from etl_audit.export.ssrs.items import (
    DESIGNER,
    GREY,
    WIDTH_PT,
    Chart,
    E,
    Element,
    Grid,
    leaves,
    points,
    textbox,
)
from etl_audit.export.ssrs.queries import PARAMETER, bound_query, query_text
from etl_audit.warehouse.schemas import Schemas

DATA_SOURCE = "EtlAudit"
_PARAMETERS_ACROSS = 3
_TYPE_NAMES = {
    pa.string(): "System.String",
    pa.int32(): "System.Int32",
    pa.int64(): "System.Int64",
    pa.float64(): "System.Double",
    pa.date32(): "System.DateTime",
    pa.timestamp("us"): "System.DateTime",
}


@dataclass(frozen=True)
class Parameter:
    """With a ``query``, its default is the first row's ``value`` field, and ``label`` makes it a list.

    Without one, ``value`` is the default. Keys are strings, since an Integer has 32 bits.
    """

    name: str
    prompt: str
    value: str
    query: str = ""
    label: str = ""
    choices: tuple[str, ...] = ()
    kind: str = "String"

    def xml(self) -> Element:
        default = self._reference() if self.query else E.Values(E.Value(self.value))
        valid = []
        if self.label:
            valid = [E.ValidValues(self._reference(E.LabelField(self.label)))]
        elif self.choices:
            listed = (E.ParameterValue(*leaves(Value=choice, Label=choice)) for choice in self.choices)
            valid = [E.ValidValues(E.ParameterValues(*listed))]
        return E.ReportParameter(
            E.DataType(self.kind), E.DefaultValue(default), E.Prompt(self.prompt), *valid, Name=self.name
        )

    def _reference(self, *more: Element) -> Element:
        return E.DataSetReference(*leaves(DataSetName=self.query, ValueField=self.value), *more)


@dataclass(frozen=True)
class Report:
    name: str
    subtitle: str
    parameters: list[Parameter]
    items: list[Grid | Chart]

    def xml(self, server: Server, schemas: Schemas) -> Element:
        queries = dict.fromkeys(filter(None, (part.query for part in self.parameters + self.items)))
        margins = dict.fromkeys(("LeftMargin", "RightMargin", "TopMargin", "BottomMargin"), "0.4in")
        page = E.Page(*leaves(PageHeight="8.5in", PageWidth="11in", InteractiveHeight="0in", **margins))
        return E.Report(
            E.AutoRefresh("0"),
            E.DataSources(E.DataSource(E.DataSourceReference(DATA_SOURCE), Name=DATA_SOURCE)),
            E.DataSets(*(_data_set(name, server, schemas) for name in queries)),
            E.ReportSections(E.ReportSection(self._body(), E.Width(points(WIDTH_PT)), page)),
            E.ReportParameters(*(parameter.xml() for parameter in self.parameters)),
            self._parameter_layout(),
            E.Language("=User!Language"),
        )

    def _body(self) -> Element:
        stack = [
            (textbox("Title", self.name, FontSize="18pt", FontWeight="Bold"), 30),
            (textbox("Subtitle", self.subtitle, FontSize="10pt", Color=GREY), 18),
        ]
        for number, item in enumerate(self.items, start=1):
            heading = textbox(f"Heading{number}", item.title, FontSize="11pt", FontWeight="Bold")
            stack += [(heading, 20), (item.xml(f"{type(item).__name__}{number}"), item.height)]
        top = 0
        for element, height in stack:
            element.extend(leaves(Top=points(top), Left="0pt", Height=points(height), Width=points(WIDTH_PT)))
            top += height + 8
        return E.Body(E.ReportItems(*(element for element, _ in stack)), E.Height(points(top)))

    def _parameter_layout(self) -> Element:
        cells = []
        for number, parameter in enumerate(self.parameters):
            row, column = divmod(number, _PARAMETERS_ACROSS)
            place = leaves(ColumnIndex=str(column), RowIndex=str(row), ParameterName=parameter.name)
            cells.append(E.CellDefinition(*place))
        size = leaves(NumberOfColumns=str(_PARAMETERS_ACROSS), NumberOfRows=str(row + 1))
        return E.ReportParametersLayout(E.GridLayoutDefinition(*size, E.CellDefinitions(*cells)))


def _data_set(name: str, server: Server, schemas: Schemas) -> Element:
    sql, values = bound_query(query_text(name, schemas), server.dialect)
    bound = [E.QueryParameter(E.Value(value), Name=parameter) for parameter, value in values.items()]
    fields = (
        E.Field(
            E.DataField(server.stored_name(column)),
            E(f"{{{DESIGNER}}}TypeName", _TYPE_NAMES[kind]),
            Name=column,
        )
        for column, kind in query_types(PARAMETER.sub("NULL", query_text(name, DECLARED))).items()
    )
    query = E.Query(
        E.DataSourceName(DATA_SOURCE), *([E.QueryParameters(*bound)] if bound else []), E.CommandText(sql)
    )
    return E.DataSet(query, E.Fields(*fields), Name=name)
