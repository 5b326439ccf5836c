# 0 and 2 are successes, 3 is cancelled and any other a failure. Tolerant's error does not fail it. With no end there is
# no outcome.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event        | source    | executionid | datacode
    01:00    | PackageStart | Tolerant  | a           | 0
    01:01    | OnError      | Tolerant  | a           | 0
    01:02    | PackageEnd   | Tolerant  | a           | 0
    02:00    | PackageStart | Broken    | b           | 0
    02:01    | PackageEnd   | Broken    | b           | 1
    03:00    | PackageStart | Completed | c           | 0
    03:01    | PackageEnd   | Completed | c           | 2
    04:00    | PackageStart | Stopped   | d           | 0
    04:01    | PackageEnd   | Stopped   | d           | 3
    05:00    | PackageStart | Open      | e           | 0
want:
  runs: |
    name      | status
    Tolerant  | Succeeded
    Broken    | Failed
    Completed | Succeeded
    Stopped   | Cancelled
    Open      |
