# The run failed, and logs nothing of why. Its last task counts as failed. Another task followed Truncate, so that
# succeeded.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source   | datacode
    01:00    | PackageStart  | Load     | 0
    01:01    | OnPreExecute  | Truncate | 0
    01:02    | OnPostExecute | Truncate | 0
    01:03    | OnPreExecute  | Copy     | 0
    01:04    | OnPostExecute | Copy     | 0
    01:05    | PackageEnd    | Load     | 1
want:
  tasks: |
    name     | status
    Truncate | Succeeded
    Copy     | Failed
