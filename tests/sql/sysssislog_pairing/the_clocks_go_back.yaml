# London has 01:00 to 02:00 twice on this date, first at UTC+1. The log's time falls by 40 minutes, so the end is of the
# second pass, and the task took 20 minutes.
source: {kind: sysssislog, timezone: Europe/London}
until: sources/sysssislog/spans
given:
  table_event: |
    row_time         | event         | source
    2026-10-25 01:50 | OnPreExecute  | Copy
    2026-10-25 01:10 | OnPostExecute | Copy
want:
  spans: |
    name | start_utc        | end_utc
    Copy | 2026-10-25 00:50 | 2026-10-25 01:10
