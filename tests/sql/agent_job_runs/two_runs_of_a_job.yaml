# A job's own row, step 0, starts first and is written last. The second run's step 1 is stamped a second before its job,
# and is still that job's.
source: {kind: agent}
until: sources/agent/shape
given:
  history: |
    row_time | step_id | seconds | run_status
    01:00:00 | 1       | 60      | 1
    01:01:00 | 2       | 60      | 0
    01:00:00 | 0       | 120     | 0
    01:59:59 | 1       | 61      | 1
    02:01:00 | 2       | 60      | 1
    02:00:00 | 0       | 120     | 1
want:
  source_batch: |
    start_utc | end_utc | status
    01:00     | 01:02   | Failed
    02:00     | 02:02   | Succeeded
  runs: |
    name   | start_utc | status    | batch_start
    Step 1 | 01:00:00  | Succeeded | 01:00
    Step 2 | 01:01:00  | Failed    | 01:00
    Step 1 | 01:59:59  | Succeeded | 02:00
    Step 2 | 02:01:00  | Succeeded | 02:00
