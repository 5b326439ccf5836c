# With no step logged, the job's own row becomes a run, so that its message is kept.
source: {kind: agent}
until: sources/agent/shape
given:
  history: |
    row_time | step_id | seconds | run_status | message
    01:00    | 0       | 0       | 0          | The owner has no access.
want:
  runs: |
    name          | status | batch_start | error
    (Job outcome) | Failed | 01:00       | The owner has no access.
