# Neither run has its own row in the history. A restart of the Agent cut off the first, so it is abandoned. The second
# is running, with the step that has ended.
source: {kind: agent}
until: sources/agent/shape
given:
  history: |
    row_time | step_id | seconds
    01:00    | 1       | 60
    03:00    | 1       | 60
  activity: |
    row_id | row_time | state
    1      | 01:00    | cut off
    2      | 03:00    | alive
want:
  source_batch: |
    start_utc | end_utc | status
    01:00     |         | Abandoned
    03:00     |         | Running
  runs: |
    start_utc | batch_start
    01:00     | 01:00
    03:00     | 03:00
