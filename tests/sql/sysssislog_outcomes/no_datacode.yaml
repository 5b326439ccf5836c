# With no datacode, a failed task fails its run, and an unfinished task cancels it.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source   | executionid
    01:00    | PackageStart  | Broken   | a
    01:01    | OnTaskFailed  | Merge    | a
    01:02    | PackageEnd    | Broken   | a
    02:00    | PackageStart  | Stopped  | b
    02:01    | OnPreExecute  | Truncate | b
    02:02    | OnPostExecute | Truncate | b
    02:03    | OnPreExecute  | Copy     | b
    02:04    | PackageEnd    | Stopped  | b
    03:00    | PackageStart  | Clean    | c
    03:01    | PackageEnd    | Clean    | c
want:
  runs: |
    name    | status
    Broken  | Failed
    Stopped | Cancelled
    Clean   | Succeeded
