# Two runs are open, but only Stock on the computer that logged the task.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source | executionid | computer
    01:00    | PackageStart  | Sales  | sales       | ETL01
    01:01    | PackageStart  | Stock  | stock       | ETL02
    01:02    | OnPreExecute  | Count  |             | ETL02
    01:04    | OnPostExecute | Count  |             | ETL02
    01:05    | PackageEnd    | Stock  | stock       | ETL02
    01:06    | PackageEnd    | Sales  | sales       | ETL01
want:
  tasks: |
    name  | package | is_unowned | start_utc | end_utc
    Count | Stock   | false      | 01:02     | 01:04
