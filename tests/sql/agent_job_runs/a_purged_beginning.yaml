# Only step 3 of the first run is held, and that run never ended, so the step is in no batch. The second run has lost
# step 1, but its own row keeps its full duration.
source: {kind: agent}
until: sources/agent/shape
given:
  history: |
    row_time | step_id | seconds
    01:10    | 3       | 60
    05:05    | 2       | 60
    05:00    | 0       | 360
want:
  source_batch: |
    start_utc | end_utc
    05:00     | 05:06
  runs: |
    name   | batch_start
    Step 3 |
    Step 2 | 05:00
