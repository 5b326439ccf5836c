"""A real ETL on PostgreSQL for 40 short nights, with three changes to its tables. Does the product name each?

    scripts/with-postgres python benchmarks/real_etl.py [--rows 600000]

Each step is a real statement, timed by the clock and logged to a run table with its date shifted. A slowdown must cost
30 s to be a finding, so this takes about twenty minutes. A faster machine needs more --rows.
"""

import argparse
import contextlib
import datetime as dt
import io
import json
import time
from pathlib import Path
from unittest import mock

import psycopg

from etl_audit import clock
from etl_audit.commands.cli import main as etl_audit
from harness import configure, execute, scratch

FIRST, NIGHTS = dt.datetime(2026, 3, 2, 1), 40
SET_UP = """
CREATE EXTENSION pg_stat_statements;
CREATE TABLE run_log (id serial PRIMARY KEY, package text, started timestamp, ended timestamp, row_count int);
CREATE SCHEMA dw;
CREATE TABLE dw.orders (id bigint, night int, note text);
CREATE TABLE dw.order_audit (id bigint, digest text);
CREATE TABLE dw.balances AS SELECT n AS id, random() AS amount, 0 AS place FROM generate_series(1, {rows} / 100) n;
CREATE TABLE dw.customers AS SELECT n AS id, 0 AS visits FROM generate_series(1, {rows}) n;
CREATE INDEX customers_id ON dw.customers (id);
CREATE TABLE dw.products AS SELECT n AS id, 0 AS sold FROM generate_series(1, {rows} / 10) n;
CREATE TABLE dw.clicks (id bigint, page text);
CREATE FUNCTION dw.audit_order() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO dw.order_audit VALUES (NEW.id, md5(repeat(NEW.note, 200))); RETURN NEW; END $$;
"""
STEPS = {
    "LoadOrders": "INSERT INTO dw.orders SELECT n, {night}, md5(n::text) FROM generate_series(1, {rows}) n",
    # Ranking by a subquery takes nine times as long on three times the rows.
    "MergeBalances": """MERGE INTO dw.balances b USING (
            SELECT id, (SELECT count(*) FROM dw.balances other WHERE other.amount > own.amount) AS place
            FROM dw.balances own ORDER BY place, id LIMIT 100
        ) s ON b.id = s.id WHEN MATCHED THEN UPDATE SET place = s.place""",
    "UpdateCustomers": """UPDATE dw.customers c
        SET visits = (SELECT count(*) FROM dw.customers near WHERE near.id = c.id + 1) WHERE id <= 600""",
    "MergeProducts": """MERGE INTO dw.products p USING generate_series(1, {rows} / 10) n ON p.id = n
        WHEN MATCHED THEN UPDATE SET sold = sold + 1""",
    "LoadClicks": "INSERT INTO dw.clicks SELECT n, 'home' FROM generate_series(1, {rows} / 3) n",
}
DURATIONS = """SELECT package, string_agg(round(extract(epoch FROM ended - started), 1)::text, ' ' ORDER BY started)
    FROM run_log GROUP BY package"""
# By night: the step that it slows, the statements, and what its finding must say.
CHANGES = {
    33: (
        "LoadOrders",
        """CREATE INDEX orders_note ON dw.orders (note);
        CREATE TRIGGER audited BEFORE INSERT ON dw.orders FOR EACH ROW EXECUTE FUNCTION dw.audit_order()""",
        ("an index on dw.orders (orders_note) was added", "a trigger on dw.orders (audited) was added"),
    ),
    34: (
        "MergeBalances",
        "INSERT INTO dw.balances SELECT -n, random(), 0 FROM generate_series(1, {rows} / 50) n",
        ("dw.balances went from",),
    ),
    35: (
        "UpdateCustomers",
        "DROP INDEX dw.customers_id",
        ("an index on dw.customers (customers_id) was dropped",),
    ),
}


def run_night(url: str, night: int, rows: int) -> None:
    started = FIRST + dt.timedelta(night)
    with psycopg.connect(url, autocommit=True) as connection:
        if night in CHANGES:
            connection.execute(CHANGES[night][1].format(rows=rows))
        connection.execute("TRUNCATE dw.orders, dw.order_audit")
        for name, statement in STEPS.items():
            began = time.perf_counter()
            total = connection.execute(statement.format(night=night, rows=rows)).rowcount
            ended = started + dt.timedelta(seconds=time.perf_counter() - began)
            connection.execute(
                "INSERT INTO run_log VALUES (DEFAULT, %s, %s, %s, %s)", (name, started, ended, total)
            )
            started = ended
        connection.execute("SELECT pg_stat_force_next_flush()")
        connection.execute("VACUUM ANALYZE dw.orders, dw.balances, dw.customers, dw.products, dw.clicks")


def command(folder: Path, night: int, *arguments: str) -> str:
    """As on the morning after that night."""

    class Morning(dt.datetime):
        @classmethod
        def now(cls, tz: dt.tzinfo | None = None) -> dt.datetime:
            return (FIRST + dt.timedelta(night, hours=6)).replace(tzinfo=tz)

    printed = io.StringIO()
    with mock.patch.object(clock, "datetime", Morning), contextlib.redirect_stdout(printed):
        try:
            etl_audit(["--config", str(folder / "etl-audit.yml"), *arguments])
        except SystemExit as stop:
            if stop.code:
                raise
    return printed.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=600_000)
    options = parser.parse_args()
    with scratch() as (folder, new_database):
        url = new_database()
        execute(url, SET_UP.format(rows=options.rows))
        columns = {"package": "package", "start": "started", "end": "ended", "rows": "row_count"}
        batch = {"phase": "Night", "first": "LoadOrders", "last": "LoadClicks", "notice": "1m"}
        log = {
            "kind": "run_log",
            "table": "run_log",
            "timezone": "UTC",
            "columns": columns,
            "batches": [batch],
        }
        configure(folder, {"log": {**log, "url": url}, "dw": {"kind": "tables", "url": url}})
        for night in range(NIGHTS):
            run_night(url, night, options.rows)
            command(folder, night, "load")
            command(folder, night, "analyze")
        findings = json.loads(command(folder, NIGHTS - 1, "findings", "--all", "--json"))["findings"]
        print(command(folder, NIGHTS - 1, "health"))
        with psycopg.connect(url) as connection:
            print(*connection.execute(DURATIONS), sep="\n")
    for night, (step, _, phrases) in CHANGES.items():
        told = " ".join(
            each["summary"] for each in findings if (each["package"], each["kind"]) == (step, "step")
        )
        is_named = all(phrase in told for phrase in (*phrases, f"on {FIRST + dt.timedelta(night):%Y-%m-%d}"))
        print(f"{step}: {'named' if is_named else 'MISSED'}. {told}")
    slowed = {step for step, *_ in CHANGES.values()}
    others = [f"{each['severity']}: {each['summary']}" for each in findings if each["package"] not in slowed]
    print(f"Findings elsewhere, of any severity: {len(others)}", *others, sep="\n")


if __name__ == "__main__":
    main()
