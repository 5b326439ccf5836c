"""Times the snapshot of a PostgreSQL database with very many tables, while another session holds some of them locked.

scripts/with-postgres python benchmarks/many_tables.py [--tables 20000]
"""

import argparse

import psycopg

from harness import configure, etl_audit, execute, scratch

# Creating a table takes locks, of which one transaction can hold only so many.
_AT_ONCE = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, default=20_000)
    total = parser.parse_args().tables
    with scratch() as (folder, new_database):
        url = new_database()
        execute(url, "CREATE EXTENSION pg_stat_statements")
        for first in range(0, total, _AT_ONCE):
            numbers = range(first, min(first + _AT_ONCE, total))
            execute(
                url,
                ";".join(
                    f"CREATE TABLE t{n} (id int PRIMARY KEY); INSERT INTO t{n} VALUES (1)" for n in numbers
                ),
            )
        with psycopg.connect(url) as etl:
            etl.execute(f"LOCK TABLE {', '.join(f't{n}' for n in range(min(total, _AT_ONCE)))}")
            for name, warehouse in (("DuckDB", "duckdb:///audit.duckdb"), ("PostgreSQL", new_database())):
                project = configure(folder / name, {"dw": {"kind": "tables", "url": url}}, warehouse)
                for run in ("first load", "second load", "third load"):
                    timing = etl_audit(project, "load")
                    print(
                        f"Into {name}, {run}: {timing}, {timing.cpu_seconds:.2f} s of its own CPU", flush=True
                    )


if __name__ == "__main__":
    main()
