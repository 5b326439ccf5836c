# Outside any run, an error is a failed run of its own, and a task is left out.
source: {kind: sysssislog}
until: sources/sysssislog/shape
given:
  table_event: |
    row_time | event         | source  | executionid | message
    01:00    | PackageStart  | Sales   | sales       |
    01:06    | PackageEnd    | Sales   | sales       |
    02:00    | OnPreExecute  | Count   |             |
    02:01    | OnPostExecute | Count   |             |
    03:00    | OnError       | Connect |             | Login failed
want:
  runs: |
    name    | start_utc | status    | error
    Sales   | 01:00     | Succeeded |
    Unknown | 03:00     | Failed    | Login failed
  tasks: |
    name    | status
    Connect | Failed
