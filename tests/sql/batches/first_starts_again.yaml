# The first batch never gets to End, and nothing in it failed. When Begin starts again it is abandoned. The second may
# yet end.
source: {batches: [{first: Begin, last: End}]}
until: derive/batches
given:
  source_run: |
    name  | start_utc | end_utc
    Begin | 01:00     | 01:01
    Sales | 01:01     | 01:30
    Begin | 05:00     | 05:01
want:
  batches: |
    start_utc | end_utc | status    | members
    01:00     |         | Abandoned | Begin Sales
    05:00     |         | Running   | Begin
