# The batch gets to End with no second attempt at Sales. So that failure stopped nothing, and Stock is a member despite
# the pause.
source: {batches: [{first: Begin, last: End}]}
until: derive/batches
given:
  source_run: |
    name  | start_utc | end_utc | status
    Begin | 01:00     | 01:01   | Succeeded
    Sales | 01:01     | 01:30   | Failed
    Stock | 02:00     | 02:30   | Succeeded
    End   | 03:00     | 03:01   | Succeeded
want:
  batches: |
    status    | failed_runs | members
    Succeeded | 1           | Begin Sales Stock End
