# A skipped End closes the first batch. In the second a failure still stands, so it closes nothing.
source: {batches: [{first: Begin, last: End}]}
until: derive/batches
given:
  source_run: |
    name  | start_utc | end_utc | status
    Begin | 01:00     | 01:01   | Succeeded
    Sales | 01:01     | 01:30   | Succeeded
    End   | 01:30     | 01:30   | Skipped
    Begin | 05:00     | 05:01   | Succeeded
    Sales | 05:01     | 05:30   | Failed
    End   | 05:30     | 05:30   | Skipped
want:
  batches: |
    start_utc | end_utc | status
    01:00     | 01:30   | Succeeded
    05:00     | 05:30   | Failed
