# Each child takes the run of Master that was going on at its start. None was at 03:00.
source: {kind: run_log, table: Runs, columns: {package: Name, start: Began, end: Ended, parent: Parent}}
until: sources/run_log/parents
given:
  run_row: |
    package | parent | start_time | end_time
    Master  |        | 01:00      | 02:00
    Load    | master | 01:10      | 01:20
    Load    | master | 03:00      | 03:10
    Master  |        | 05:00      |
    Load    | master | 05:10      | 05:20
want:
  runs: |
    name   | start_utc | parent_start
    Master | 01:00     |
    Load   | 01:10     | 01:00
    Load   | 03:00     |
    Master | 05:00     |
    Load   | 05:10     | 05:00
