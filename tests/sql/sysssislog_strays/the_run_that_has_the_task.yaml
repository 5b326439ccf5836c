# The error has no executionid, and two runs are open. Stock has the task Count, so it is Stock's, although Sales is
# older.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source | executionid | message
    01:00    | PackageStart  | Sales  | sales       |
    01:01    | PackageStart  | Stock  | stock       |
    01:02    | OnPreExecute  | Count  | stock       |
    01:03    | OnError       | Count  |             | Overflow
    01:04    | OnPostExecute | Count  | stock       |
    01:05    | PackageEnd    | Stock  | stock       |
    01:06    | PackageEnd    | Sales  | sales       |
want:
  runs: |
    name  | status    | error
    Sales | Succeeded |
    Stock | Failed    | Overflow
