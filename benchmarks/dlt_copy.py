"""The alternative: dlt copies new rows, in its fastest way. SQL can then run on the copy.

python benchmarks/dlt_copy.py SOURCE FOLDER TABLE[:ID_COLUMN]... [--into URL] [--sql FILE]

SOURCE is a PostgreSQL URL, which connectorx reads, or an ODBC connection string, which arrow-odbc reads. The copy goes to
DuckDB, or into a PostgreSQL. The time that the SQL took is left in FOLDER/sql_seconds.
"""

import argparse
import sys
import time
from pathlib import Path

# dlt imports Airflow wherever it finds it, which would cost it seconds in this environment.
sys.modules["airflow"] = None

import dlt  # noqa: E402

IDS_PER_STATEMENT = 250_000


def past_the_last(id_column: str):
    # An open range needs no de-duplication, which makes dlt faster.
    return dlt.sources.incremental(id_column, range_start="open") if id_column else None


def by_connectorx(url: str, name: str, id_column: str):
    from dlt.sources.sql_database import sql_table

    schema, _, table = name.rpartition(".")
    return sql_table(
        url.replace("postgresql://", "postgresql+psycopg://"),
        table,
        schema or None,
        backend="connectorx",
        backend_kwargs={"conn": url},
        incremental=past_the_last(id_column),
    )


def by_odbc(connection_string: str, name: str, id_column: str):
    """dlt's own sql_table would take the rows one by one through pyodbc."""
    import arrow_odbc

    taken = past_the_last(id_column)

    @dlt.resource(name=name.rpartition(".")[2])
    def rows(taken=taken):
        connection = arrow_odbc.connect(connection_string)
        (last,) = next(connection.read_arrow_batches(f"SELECT max({id_column}) FROM {name}"))[0].to_pylist()
        # In ranges, because PostgreSQL's driver holds a statement's whole result in memory.
        for after in range(taken.start_value or 0, last, IDS_PER_STATEMENT):
            ids = f"{id_column} > {after} AND {id_column} <= {after + IDS_PER_STATEMENT}"
            yield from connection.read_arrow_batches(
                f"SELECT * FROM {name} WHERE {ids}", max_bytes_per_batch=2**25, max_binary_size=1024
            )

    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--into")
    parser.add_argument("--sql", type=Path)
    options = parser.parse_args()

    options.folder.mkdir(parents=True, exist_ok=True)
    read = by_connectorx if "://" in options.source else by_odbc
    resources = [read(options.source, *entry.partition(":")[::2]) for entry in options.tables]
    file = str(options.folder / "copy.duckdb")
    destination = dlt.destinations.postgres(options.into) if options.into else dlt.destinations.duckdb(file)
    pipeline = dlt.pipeline("copy", str(options.folder / "dlt"), destination=destination, dataset_name="logs")
    # Into PostgreSQL this goes through ADBC, in half the time of CSV.
    pipeline.run(resources, loader_file_format="parquet")
    if options.sql:
        began = time.perf_counter()
        with pipeline.sql_client() as client:
            client.native_connection.cursor().execute(options.sql.read_text())
        (options.folder / "sql_seconds").write_text(str(time.perf_counter() - began))


if __name__ == "__main__":
    main()
