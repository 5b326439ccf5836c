# The table was reseeded in the middle of a loop. Time orders the events, and the id only those of one second.
source: {kind: sysssislog}
until: sources/sysssislog/spans
given:
  table_event: |
    row_id | row_time | event         | source
    900    | 01:00    | OnPreExecute  | Copy
    901    | 01:01    | OnPostExecute | Copy
    902    | 01:01    | OnPreExecute  | Copy
    1      | 01:02    | OnPostExecute | Copy
want:
  spans: |
    name | start_utc | end_utc
    Copy | 01:00     | 01:01
    Copy | 01:01     | 01:02
