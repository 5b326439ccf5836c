# Two lanes run Worker at once in one execution. Each run starts just after its calling task, and ends just before it.
# So the first to start is the first to end, and each gets the Copy that fits it.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source
    01:00:00 | PackageStart  | Master
    01:00:10 | OnPreExecute  | Lane 1
    01:00:11 | PackageStart  | Worker
    01:00:12 | OnPreExecute  | Copy
    01:01:00 | OnPreExecute  | Lane 2
    01:01:01 | PackageStart  | Worker
    01:01:02 | OnPreExecute  | Copy
    01:05:00 | OnPostExecute | Copy
    01:05:01 | PackageEnd    | Worker
    01:05:02 | OnPostExecute | Lane 1
    01:09:00 | OnPostExecute | Copy
    01:09:01 | PackageEnd    | Worker
    01:09:02 | OnPostExecute | Lane 2
    01:09:10 | PackageEnd    | Master
want:
  runs: |
    name   | parent | start_utc | end_utc
    Master |        | 01:00:00  | 01:09:10
    Worker | Master | 01:00:11  | 01:05:01
    Worker | Master | 01:01:01  | 01:09:01
  tasks: |
    name   | package | package_start | start_utc | end_utc
    Lane 1 | Master  | 01:00:00      | 01:00:10  | 01:05:02
    Lane 2 | Master  | 01:00:00      | 01:01:00  | 01:09:02
    Copy   | Worker  | 01:00:11      | 01:00:12  | 01:05:00
    Copy   | Worker  | 01:01:01      | 01:01:02  | 01:09:00
