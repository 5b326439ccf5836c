# Nothing tells whose error it is, and neither end has a datacode. Neither run may pass for a success.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event        | source | executionid
    01:00    | PackageStart | Sales  | sales
    01:01    | PackageStart | Stock  | stock
    01:03    | OnError      | Count  |
    01:05    | PackageEnd   | Stock  | stock
    01:06    | PackageEnd   | Sales  | sales
want:
  runs: |
    name  | status
    Sales | Failed
    Stock | Failed
