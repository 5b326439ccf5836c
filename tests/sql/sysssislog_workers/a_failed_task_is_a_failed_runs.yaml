# Both runs end in one second, so time cannot tell their ends apart. Lane 2 failed, so the failed end is that of its
# run, and so are the failed Copy and its error.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source | datacode | message
    01:00:00 | PackageStart  | Master | 0        |
    01:00:10 | OnPreExecute  | Lane 1 | 0        |
    01:00:11 | PackageStart  | Worker | 0        |
    01:00:12 | OnPreExecute  | Copy   | 0        |
    01:01:00 | OnPreExecute  | Lane 2 | 0        |
    01:01:01 | PackageStart  | Worker | 0        |
    01:01:02 | OnPreExecute  | Copy   | 0        |
    01:05:00 | OnError       | Copy   | 0        | Deadlock
    01:05:00 | OnTaskFailed  | Copy   | 0        |
    01:05:00 | OnPostExecute | Copy   | 0        |
    01:05:00 | OnPostExecute | Copy   | 0        |
    01:05:01 | PackageEnd    | Worker | 0        |
    01:05:01 | PackageEnd    | Worker | 1        |
    01:05:01 | OnPostExecute | Lane 1 | 0        |
    01:05:01 | OnTaskFailed  | Lane 2 | 0        |
    01:05:01 | OnPostExecute | Lane 2 | 0        |
    01:05:10 | PackageEnd    | Master | 1        |
want:
  runs: |
    name   | start_utc | status    | error
    Master | 01:00:00  | Failed    | Deadlock
    Worker | 01:00:11  | Succeeded |
    Worker | 01:01:01  | Failed    | Deadlock
  tasks: |
    name   | package_start | status
    Lane 1 | 01:00:00      | Succeeded
    Lane 2 | 01:00:00      | Failed
    Copy   | 01:00:11      | Succeeded
    Copy   | 01:01:01      | Failed
