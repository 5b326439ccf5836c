# All three have the execution that the children name as their parent. That means Master, and not Sales, which is the
# latest to have started with it.
source: {kind: run_log, table: Runs, columns: {package: Name, start: Began, end: Ended, parent: Parent}}
until: sources/run_log/parents
given:
  run_row: |
    package | execution | parent | start_time | end_time
    Master  | abc       |        | 01:00      | 02:00
    Sales   | abc       | abc    | 01:10      | 01:50
    Stock   | abc       | abc    | 01:20      | 01:30
want:
  runs: |
    name   | parent
    Master |
    Sales  | Master
    Stock  | Master
