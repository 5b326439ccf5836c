# The parent column names the row of the calling task. The parent is that task's run.
source: {kind: run_log, table: Runs, columns: {package: Name, start: Began, end: Ended, parent: Parent}}
until: sources/run_log/parents
given:
  run_row: |
    row_id | package | task     | parent | start_time | end_time
    1      | Master  |          |        | 01:00      | 02:00
    2      | Master  | Run Load |        | 01:10      | 01:30
    3      | Load    |          | 2      | 01:11      | 01:29
want:
  runs: |
    name   | parent
    Master |
    Load   | Master
