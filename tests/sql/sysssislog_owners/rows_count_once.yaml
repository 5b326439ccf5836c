# SSIS repeats the data flow's message for the container and the package around it. Only the first counts.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source   | message
    01:00    | PackageStart  | Load     |
    01:01    | OnPreExecute  | Sequence |
    01:02    | OnPreExecute  | Flow     |
    01:03    | OnInformation | Flow     | "Sales" wrote 500 rows.
    01:03    | OnInformation | Sequence | "Sales" wrote 500 rows.
    01:03    | OnInformation | Load     | "Sales" wrote 500 rows.
    01:04    | OnPostExecute | Flow     |
    01:05    | OnPostExecute | Sequence |
    01:06    | PackageEnd    | Load     |
want:
  runs: |
    name | rows_written
    Load | 500
  tasks: |
    name     | rows_written
    Sequence |
    Flow     | 500
