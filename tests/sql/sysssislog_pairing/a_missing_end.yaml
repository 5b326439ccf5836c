# An end closes the latest open start. So the first iteration has no end, and does not take that of the second.
source: {kind: sysssislog}
until: sources/sysssislog/spans
given:
  table_event: |
    row_time | event         | source
    01:00    | OnPreExecute  | Copy
    01:02    | OnPreExecute  | Copy
    01:03    | OnPostExecute | Copy
    01:04    | OnPreExecute  | Copy
    01:05    | OnPostExecute | Copy
want:
  spans: |
    name | start_utc | end_utc
    Copy | 01:00     |
    Copy | 01:02     | 01:03
    Copy | 01:04     | 01:05
