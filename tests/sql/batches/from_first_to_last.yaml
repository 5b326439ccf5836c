# What starts between first and last is a member. Sales and Stock overlap, so the batch worked for 1 + 30 + 1 minutes.
source: {batches: [{first: Begin, last: End}]}
until: derive/batches
given:
  source_run: |
    name  | start_utc | end_utc
    Early | 00:30     | 00:40
    Begin | 01:00     | 01:01
    Sales | 01:10     | 01:30
    Stock | 01:20     | 01:40
    End   | 01:59     | 02:00
    Late  | 02:30     | 02:40
want:
  batches: |
    phase | start_utc | end_utc | status    | working_sec | members
    Begin | 01:00     | 02:00   | Succeeded | 1920.0      | Begin Sales Stock End
