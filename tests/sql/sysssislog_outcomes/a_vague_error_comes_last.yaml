# -1073450974 is 0xC0047022, DTS_E_PROCESSINPUTFAILED, which only says that something else failed. The later error is
# the cause.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source | datacode    | message
    01:00    | PackageStart  | Load   | 0           |
    01:01    | OnPreExecute  | Flow   | 0           |
    01:02    | OnError       | Flow   | -1073450974 | ProcessInput failed
    01:02    | OnError       | Flow   | -1071636471 | The disk is full
    01:03    | OnPostExecute | Flow   | 0           |
    01:04    | PackageEnd    | Load   | 1           |
want:
  runs: |
    name | error
    Load | The disk is full
  tasks: |
    name | status | error
    Flow | Failed | The disk is full
