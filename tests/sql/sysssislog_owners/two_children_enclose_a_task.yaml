# Sales and Stock overlap in one execution, and both enclose Merge. Nothing says whose it is, so it goes to the
# outermost run as unowned. Only Stock encloses Index.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source
    01:00    | PackageStart  | Master
    01:01    | PackageStart  | Sales
    01:02    | PackageStart  | Stock
    01:03    | OnPreExecute  | Merge
    01:04    | OnPostExecute | Merge
    01:05    | PackageEnd    | Sales
    01:06    | OnPreExecute  | Index
    01:07    | OnPostExecute | Index
    01:08    | PackageEnd    | Stock
    01:09    | PackageEnd    | Master
want:
  runs: |
    name   | parent
    Master |
    Sales  | Master
    Stock  | Master
  tasks: |
    name  | package | is_unowned
    Merge | Master  | true
    Index | Stock   | false
