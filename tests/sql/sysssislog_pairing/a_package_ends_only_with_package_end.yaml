# A package also logs OnPreExecute and OnPostExecute. Its span goes by PackageStart and PackageEnd, so Load has not
# ended.
source: {kind: sysssislog}
until: sources/sysssislog/spans
given:
  table_event: |
    row_time | event         | source | executionid
    01:00    | PackageStart  | Stage  | first
    01:01    | OnPreExecute  | Stage  | first
    01:08    | OnPostExecute | Stage  | first
    01:09    | PackageEnd    | Stage  | first
    02:00    | PackageStart  | Load   | second
    02:01    | OnPreExecute  | Load   | second
    02:08    | OnPostExecute | Load   | second
want:
  spans: |
    name  | is_package | start_utc | end_utc
    Stage | true       | 01:00     | 01:09
    Load  | true       | 02:00     |
