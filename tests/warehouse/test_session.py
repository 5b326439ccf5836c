"""Values survive each engine's bulk paths."""

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.address import parse_url
from etl_audit.warehouse.schemas import Schemas
from etl_audit.warehouse.session import arrow_schema
from etl_audit.warehouse.store import Warehouse
from etl_audit.warehouse.tables.star import packages


def test_awkward_text_and_a_long_list(engine, new_database):
    names = ["50% 'a' \\ \"b\"\n:c ? Söhne 目标", "", "NULL", "\\N"]
    rows = [{"PackageKey": 2**62 + number, "PackageName": name} for number, name in enumerate(names)]
    with Warehouse(parse_url(new_database(engine)), Schemas()) as warehouse, warehouse.session() as session:
        session.write(packages, pa.Table.from_pylist(rows, arrow_schema(packages.c)))
        query = sa.select(*packages.c["PackageKey", "PackageName"]).order_by(packages.c.PackageKey)
        keys = packages.c.PackageKey.in_(list(range(2**62, 2**62 + 3000)))
        assert session.read(query.where(keys, packages.c.PackageName.in_(names))).to_pylist() == rows
        session.delete(packages, keys)
        assert session.rows(query) == []


def test_a_long_transaction_does_not_keep_the_rows_that_it_has_written(new_database):
    with Warehouse(parse_url(new_database("duckdb")), Schemas()) as warehouse, warehouse.session() as session:
        before = pa.total_allocated_bytes()
        for _ in range(10):
            rows = [{"PackageKey": 1, "PackageName": "x" * 500}] * 2000
            session.write(packages, pa.Table.from_pylist(rows, arrow_schema(packages.c)))
        assert pa.total_allocated_bytes() - before < 3_000_000
        assert session.value(sa.select(sa.func.count()).select_from(packages)) == 20_000
