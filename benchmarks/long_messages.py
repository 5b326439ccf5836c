"""Peak memory and processor time of loads whose rows hold long messages, from PostgreSQL.

    python benchmarks/long_messages.py [--rows 1000000] [--pause 60] [--warehouse duckdb] [KIND]...

Every message is another text of 4,000 characters that hardly compresses. In the SSIS kinds one execution logs them
all, so that no cut by time or by run helps. In the others, twenty jobs fail every --pause seconds.
"""

import argparse
from collections.abc import Iterator

from etl_audit.simulate.kinds import log_class
from etl_audit.simulate.write import write_tables
from harness import Timing, configure, etl_audit, execute, scratch

# Hashes in hexadecimal digits, of which one stands for a space.
TEXT = """(SELECT left(replace(encode(string_agg(sha512(int8send(n * 32::bigint + part)), ''), 'hex'), 'f', ' '), 4000)
    FROM generate_series(0, 31) part)"""
ROWS = "generate_series(1, {rows}) n"
MOMENT = "timestamp '2026-01-02' + n / 20 * interval '{pause} s'"
# Statements that add the rows to a simulated night.
LONG_ROWS = {
    "sysssislog": f"""
        INSERT INTO dbo.sysssislog (id, event, computer, operator, source, sourceid, executionid, starttime, endtime,
            datacode, message)
        SELECT n - 9000000, CASE n % 2 WHEN 0 THEN 'OnWarning' ELSE 'OnError' END, computer, operator, source, sourceid,
            executionid, starttime + n * interval '10 us', endtime, -1, {TEXT}
        FROM dbo.sysssislog, {ROWS} WHERE id = 3""",
    "ssisdb": f"""
        INSERT INTO catalog.event_messages (event_message_id, operation_id, message_time, message_type, message,
            package_name, execution_path)
        SELECT 1000 + n, operation_id, message_time + n * interval '10 us', 110 + n % 2 * 10, {TEXT}, package_name,
            execution_path
        FROM (SELECT * FROM catalog.event_messages LIMIT 1) first, {ROWS}""",
    "agent": f"""
        INSERT INTO dbo.sysjobhistory (instance_id, job_id, step_id, step_name, run_status, run_date, run_time,
            run_duration, message)
        SELECT 1000 + n, md5((n % 20)::text)::uuid, 1, 'Poll', 0,
            to_char({MOMENT}, 'YYYYMMDD')::int, to_char({MOMENT}, 'HH24MISS')::int, 0, {TEXT}
        FROM {ROWS}""",
    "run_log": f"""
        INSERT INTO dbo.DWLog (LogId, PackageName, PackageStartDate, PackageEndDate, ProcessName)
        SELECT 1000 + n, 'Poll' || n % 20, {MOMENT}, {MOMENT} + interval '5 s', {TEXT}
        FROM {ROWS}""",
    "informatica": f"""
        INSERT INTO infa.REP_SESS_LOG (WORKFLOW_RUN_ID, WORKFLOW_NAME, SESSION_NAME, ACTUAL_START, SESSION_TIMESTAMP,
            RUN_STATUS_CODE, FIRST_ERROR_MSG)
        SELECT 1000 + n, 'wf_Poll' || n % 20, 's_Poll', {MOMENT}, {MOMENT} + interval '5 s', 3, {TEXT}
        FROM {ROWS}""",
}
# What the simulated tables lack.
PREPARATION = {
    # SSISDB's primary key. Without it the source scans all messages for each piece.
    "ssisdb": "CREATE INDEX ON catalog.event_messages (event_message_id)",
    "informatica": "ALTER TABLE infa.REP_SESS_LOG ALTER FIRST_ERROR_MSG TYPE text",
    "sysssislog": "ALTER TABLE dbo.sysssislog ALTER message TYPE text",
    "run_log": "ALTER TABLE dbo.DWLog ALTER ProcessName TYPE text",
}
SETTINGS = {"run_log": {"columns": {"error": "ProcessName"}}}


def measure(kind: str, rows: int, pause: float, warehouse: str) -> Iterator[Timing]:
    log = log_class(kind)(nights=1)
    with scratch() as (folder, new_database):
        url = new_database()
        write_tables(log.tables(), url)
        # The default method takes long to find that it cannot compress these.
        long_rows = "SET default_toast_compression = lz4;" + LONG_ROWS[kind].format(rows=rows, pause=pause)
        for statement in filter(None, (PREPARATION.get(kind), long_rows, "ANALYZE")):
            execute(url, statement)
        source = {**log.settings, **SETTINGS.get(kind, {}), "url": url}
        target = "duckdb:///audit.duckdb" if warehouse == "duckdb" else new_database()
        for change in ({}, {}, {"error_text": False}):
            yield etl_audit(configure(folder, {"log": source | change}, target), "load")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"default: {', '.join(LONG_ROWS)}")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--pause", type=float, default=60)
    parser.add_argument("--warehouse", choices=("duckdb", "postgresql"), default="duckdb")
    options = parser.parse_args()
    print("| Kind | First load | Next load | Load after `error_text: false` |\n| --- | --- | --- | --- |")
    for kind in options.kinds or LONG_ROWS:
        print(f"| `{kind}` |", end="")
        for timing in measure(kind, options.rows, options.pause, options.warehouse):
            print(f" {timing.megabytes:.0f} MB, {timing.cpu_seconds:.0f} s |", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
