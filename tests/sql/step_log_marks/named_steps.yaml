# Start marks a start, as step 0 does. Two steps end in one instant, and step_order says which came first. A step named
# like a failure fails the run.
source: {kind: step_log, step_order: [Stage, Index]}
until: sources/step_log/marks
given:
  step_mark: |
    row_time | step_name
    01:00    | Start
    01:10    | Index
    01:10    | Stage
    01:20    | Load failed
want:
  marks: |
    step | step_name   | start_utc | end_utc
    0    |             |           | 01:00
    1    | Stage       | 01:00     | 01:10
    2    | Index       | 01:10     | 01:10
    3    | Load failed | 01:10     | 01:20
  job_run: |
    has_failed
    true
