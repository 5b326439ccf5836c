# Fetch ran again after its timeout, so the package got over that. The clean-up that fails after Merge is brief, and
# does not replace the cause.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source   | datacode | message
    01:00:00 | PackageStart  | Load     | 0        |
    01:00:01 | OnPreExecute  | Fetch    | 0        |
    01:00:02 | OnError       | Fetch    | 0        | Timeout
    01:00:03 | OnPostExecute | Fetch    | 0        |
    01:00:04 | OnPreExecute  | Fetch    | 0        |
    01:00:05 | OnPostExecute | Fetch    | 0        |
    01:00:06 | OnPreExecute  | Merge    | 0        |
    01:00:10 | OnError       | Merge    | 0        | Duplicate key
    01:00:11 | OnPostExecute | Merge    | 0        |
    01:00:12 | OnPreExecute  | Clean up | 0        |
    01:00:13 | OnError       | Clean up | 0        | No such file
    01:00:14 | OnPostExecute | Clean up | 0        |
    01:00:15 | PackageEnd    | Load     | 1        |
want:
  runs: |
    name | status | error
    Load | Failed | Duplicate key
