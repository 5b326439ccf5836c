# The steps begin again after more than half of abandon_after. They make a new run, whose first step has no start.
source: {kind: step_log}
until: sources/step_log/marks
given:
  step_mark: |
    row_time         | step
    2026-06-02 01:00 | 0
    2026-06-02 01:10 | 1
    2026-06-02 01:30 | 2
    2026-06-03 01:10 | 1
    2026-06-03 01:30 | 2
want:
  job_run: |
    run_number | start_utc        | last_seen        | last_step
    1          | 2026-06-02 01:00 | 2026-06-02 01:30 | 2
    2          |                  | 2026-06-03 01:30 | 2
