# The parent column can hold the caller's id, its execution or its name.
source: {kind: run_log, table: Runs, columns: {package: Name, start: Began, end: Ended, parent: Parent}}
until: sources/run_log/parents
given:
  run_row: |
    row_id | package | execution | parent      | start_time | end_time
    71     | Master  | abc       |             | 01:00      | 02:00
    72     | Sales   |           | 71          | 01:10      | 01:20
    73     | Stock   |           | abc         | 01:20      | 01:30
    74     | Staff   |           | master.dtsx | 01:30      | 01:40
want:
  runs: |
    name   | parent
    Master |
    Sales  | Master
    Stock  | Master
    Staff  | Master
