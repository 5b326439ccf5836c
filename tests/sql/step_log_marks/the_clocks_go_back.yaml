# London has 01:00 to 02:00 twice on this date, first at UTC+1. Step 2 has an earlier time than step 1, so it is of the
# second pass.
source: {kind: step_log, timezone: Europe/London}
until: sources/step_log/marks
given:
  step_mark: |
    row_time         | step
    2026-10-25 01:20 | 0
    2026-10-25 01:50 | 1
    2026-10-25 01:10 | 2
want:
  marks: |
    run_number | step | end_utc
    1          | 0    | 2026-10-25 00:20
    1          | 1    | 2026-10-25 00:50
    1          | 2    | 2026-10-25 01:10
