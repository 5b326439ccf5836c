# Status 2 is an attempt that was retried, and counts as failed. The retry is logged from the first attempt's start, but
# began when that had ended.
source: {kind: agent}
until: sources/agent/shape
given:
  history: |
    row_time | step_id | seconds | run_status
    01:00    | 1       | 60      | 2
    01:00    | 1       | 300     | 1
    01:00    | 0       | 300     | 1
want:
  runs: |
    start_utc | end_utc | status    | source_status | batch_start
    01:00     | 01:01   | Failed    | Retry         | 01:00
    01:01     | 01:05   | Succeeded | Succeeded     | 01:00
