# Each iteration is a span of its own, and a message goes to the one that was open.
source: {kind: sysssislog}
until: sources/sysssislog/spans
given:
  table_event: |
    row_time | event         | source | message
    01:00    | OnPreExecute  | Copy   |
    01:01    | OnPostExecute | Copy   |
    01:02    | OnPreExecute  | Copy   |
    01:03    | OnWarning     | Copy   | truncated
    01:04    | OnPostExecute | Copy   |
    01:05    | OnPreExecute  | Copy   |
    01:06    | OnPostExecute | Copy   |
want:
  spans: |
    name | start_utc | end_utc | messages
    Copy | 01:00     | 01:01   |
    Copy | 01:02     | 01:04   | truncated
    Copy | 01:05     | 01:06   |
