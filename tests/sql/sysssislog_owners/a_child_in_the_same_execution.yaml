# With one executionid, a task belongs to the innermost run that encloses it. Run Load begins before the child, so it is
# Master's.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source
    01:00    | PackageStart  | Master
    01:01    | OnPreExecute  | Run Load
    01:02    | PackageStart  | Load
    01:03    | OnPreExecute  | Merge
    01:04    | OnPostExecute | Merge
    01:05    | PackageEnd    | Load
    01:05    | OnPostExecute | Run Load
    01:06    | PackageEnd    | Master
want:
  runs: |
    name   | parent
    Master |
    Load   | Master
  tasks: |
    name     | package | is_unowned
    Run Load | Master  | false
    Merge    | Load    | false
