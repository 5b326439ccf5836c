# The second end finds no open start, so its span has none. That span takes what was logged since the first one ended.
source: {kind: sysssislog}
until: sources/sysssislog/spans
given:
  table_event: |
    row_time | event         | source | message
    01:00    | OnPreExecute  | Copy   |
    01:01    | OnPostExecute | Copy   |
    01:03    | OnWarning     | Copy   | truncated
    01:05    | OnPostExecute | Copy   |
want:
  spans: |
    name | start_utc | end_utc | messages
    Copy | 01:00     | 01:01   |
    Copy |           | 01:05   | truncated
