"""Notes the tables that a task writes, from the parts of a package's XML that are otherwise passed over."""

from etl_audit.sql_text import table_name, written_tables

_MOST_TEXT_CHARS = 100_000
# The properties of a data flow's components that name a table: OLE DB, ADO.NET, SQL Server and ODBC destinations.
_TABLE_PROPERTIES = ("OpenRowset", "TableOrViewName", "BulkInsertTableName", "TableName")


class Writes:
    """Gets the elements within an ObjectData in order, by their names without namespaces."""

    def __init__(self) -> None:
        self.tables: set[str] = set()
        self._property = self._text = self._component_table = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._property, self._text = attributes.get("name", "") if tag == "property" else "", ""
        if tag == "SqlTaskData":
            self._add_statement(attributes.get("SqlStatementSource", ""))
        elif tag == "BulkInsertTaskData":
            self.tables.add(table_name(attributes.get("DestinationTableName", "")))
        elif tag == "component":
            self._component_table = ""
        elif tag == "input" and self._component_table:  # a source names a table too, but has no input
            self.tables.add(self._component_table)

    def data(self, text: str) -> None:
        if self._property and len(self._text) < _MOST_TEXT_CHARS:
            self._text += text

    def end(self) -> None:
        if self._property in _TABLE_PROPERTIES:
            self._component_table = table_name(self._text) or self._component_table
        elif self._property == "SqlCommand":
            self._add_statement(self._text)
        self._property = ""

    def _add_statement(self, statement: str) -> None:
        self.tables.update(written_tables(statement[:_MOST_TEXT_CHARS]))
