# Step 2 shares its instant with the next start. It follows the old run's step 1, and cannot be the new run's first
# step, so it goes first.
source: {kind: step_log}
until: sources/step_log/marks
given:
  step_mark: |
    row_time | step
    01:00    | 0
    01:10    | 1
    01:30    | 0
    01:30    | 2
    01:40    | 1
want:
  marks: |
    run_number | step | start_utc | end_utc
    1          | 0    |           | 01:00
    1          | 1    | 01:00     | 01:10
    1          | 2    | 01:10     | 01:30
    2          | 0    |           | 01:30
    2          | 1    | 01:30     | 01:40
