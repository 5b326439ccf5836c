"""Every statement that the catalog's and the Agent's readers send to SQL Server is valid T-SQL."""

import sqlite3
from contextlib import closing
from datetime import date, datetime

import pyarrow as pa
import pytest

from etl_audit.db.source_database import SourceDatabase
from etl_audit.simulate.kinds import log_class
from etl_audit.simulate.write import LogTable, write_tables
from etl_audit.sources.agent_reader import AgentReader
from etl_audit.sources.reading import Held
from etl_audit.sources.ssisdb_reader import CatalogReader, varying_parameters
from support.catalog import PARAMETERS
from support.tsql import syntax_errors

SINCE = datetime(2025, 1, 1)


@pytest.mark.validators
@pytest.mark.parametrize("zones", [{}, {date.min: "Europe/London"}])
def test_microsofts_parser_accepts_them(zones, tmp_path):
    """SQLite reads [names] too, so it answers the statements well enough for the readers to go on."""
    tables = [table for kind in ("ssisdb", "agent") for table in log_class(kind)(nights=2).tables()]
    parameters = pa.Table.from_pylist([dict(zip(PARAMETERS, (1, 30, "Table", "Sales", 0), strict=True))])
    name = "catalog.execution_parameter_values"
    tables = [*(table for table in tables if table.name != name), LogTable(name, PARAMETERS, parameters)]
    write_tables(tables, f"sqlite:///{tmp_path}/log.db")
    sent = []
    with closing(sqlite3.connect(tmp_path / "log.db")) as connection:
        for function in ("IS_MEMBER", "IS_SRVROLEMEMBER"):
            connection.create_function(function, 1, lambda role: 1)
        connection.row_factory = sqlite3.Row

        def fetch(sql):
            sent.append(sql)
            answer = connection.execute(sql.replace("(N'", "('"))
            rows = answer.fetchall()
            yield pa.table({name: [row[name] for row in rows] for name, *_ in answer.description})

        db = SourceDatabase("mssql", "test", fetch)
        db.table_names = [("main", table.name.partition(".")[2]) for table in tables]
        catalog, agent = (
            CatalogReader(db, "main", zones, SINCE, ["Table's"]),
            AgentReader(db, "main", SINCE, bool),
        )
        catalog.hidden_rows()
        varying_parameters(db, "main")
        agent.kept_history()
        for reader in (catalog, agent):
            *_, last = reader.new_rows({}, Held())
            list(reader.new_rows(last.watermark, Held(newest=SINCE)))
            list(reader.rows_between(SINCE, datetime(2027, 1, 1)))

    for part in ("IS_MEMBER", "rows_sent", "first_missing", "sysjobsteps] ", "cut off", "parameter_value"):
        assert any(part in sql for sql in sent)
    assert [(sql, errors) for sql in sent if (errors := syntax_errors(sql))] == []
