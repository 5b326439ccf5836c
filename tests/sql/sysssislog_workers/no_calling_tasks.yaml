# With no calling task to go by, an end closes the latest start.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event        | source
    01:00    | PackageStart | Master
    01:01    | PackageStart | Worker
    01:02    | PackageStart | Worker
    01:05    | PackageEnd   | Worker
    01:09    | PackageEnd   | Worker
    01:10    | PackageEnd   | Master
want:
  runs: |
    name   | start_utc | end_utc
    Master | 01:00     | 01:10
    Worker | 01:01     | 01:09
    Worker | 01:02     | 01:05
