# Both Master and Stage log Load's start again, with User:. The later of the two to start is its parent. The copies make
# no runs.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event             | source | executionid
    01:00    | PackageStart      | Master | master
    01:01    | PackageStart      | Stage  | stage
    01:01    | User:PackageStart | Stage  | master
    01:02    | PackageStart      | Load   | load
    01:02    | User:PackageStart | Load   | stage
    01:02    | User:PackageStart | Load   | master
    01:05    | PackageEnd        | Load   | load
    01:06    | PackageEnd        | Stage  | stage
    01:07    | PackageEnd        | Master | master
want:
  runs: |
    name   | parent | start_utc | end_utc
    Master |        | 01:00     | 01:07
    Stage  | Master | 01:01     | 01:06
    Load   | Stage  | 01:02     | 01:05
