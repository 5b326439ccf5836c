# The second attempt at Sales resumes the batch, which then succeeds. Backup ran while it stood still.
source: {batches: [{first: Begin, last: End}]}
until: derive/batches
given:
  source_run: |
    name   | start_utc | end_utc | status
    Begin  | 01:00     | 01:01   | Succeeded
    Sales  | 01:01     | 01:30   | Failed
    Backup | 04:00     | 04:30   | Succeeded
    Sales  | 07:00     | 07:30   | Succeeded
    Stock  | 07:45     | 07:59   | Succeeded
    End    | 07:59     | 08:00   | Succeeded
want:
  batches: |
    status    | end_utc | failed_runs | members
    Succeeded | 08:00   | 1           | Begin Sales Sales Stock End
