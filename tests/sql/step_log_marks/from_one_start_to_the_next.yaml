# A run is the rows from one step 0 to the next, and a step lasts from the row before it. A row that is written twice
# counts once.
source: {kind: step_log}
until: sources/step_log/marks
given:
  step_mark: |
    row_time | step
    01:00    | 0
    01:10    | 1
    01:10    | 1
    01:30    | 2
    05:00    | 0
    05:10    | 1
want:
  marks: |
    run_number | step | start_utc | end_utc
    1          | 0    |           | 01:00
    1          | 1    | 01:00     | 01:10
    1          | 2    | 01:10     | 01:30
    2          | 0    |           | 05:00
    2          | 1    | 05:00     | 05:10
