# Sales stops the batch. Notify follows within five minutes, and so is the batch's own work. Backup comes hours later,
# and neither joins it nor moves its end.
source: {batches: [{first: Begin, last: End}]}
until: derive/batches
given:
  source_run: |
    name   | start_utc | end_utc | status
    Begin  | 01:00     | 01:01   | Succeeded
    Sales  | 01:01     | 01:30   | Failed
    Notify | 01:32     | 01:33   | Succeeded
    Backup | 04:00     | 04:30   | Succeeded
want:
  batches: |
    status | end_utc | members
    Failed | 01:33   | Begin Sales Notify
