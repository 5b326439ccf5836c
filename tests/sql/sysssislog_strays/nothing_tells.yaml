# Either run could own Count, so the older gets it, as a task of an unknown package. Index comes when only Sales is
# open.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source | executionid
    01:00    | PackageStart  | Sales  | sales
    01:01    | PackageStart  | Stock  | stock
    01:02    | OnPreExecute  | Count  |
    01:04    | OnPostExecute | Count  |
    01:05    | PackageEnd    | Stock  | stock
    01:06    | OnPreExecute  | Index  |
    01:07    | OnPostExecute | Index  |
    01:08    | PackageEnd    | Sales  | sales
want:
  tasks: |
    name  | package | is_unowned
    Count | Sales   | true
    Index | Sales   | false
