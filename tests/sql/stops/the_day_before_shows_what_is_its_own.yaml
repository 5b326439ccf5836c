# Adhoc starts before the failure, so time alone would let it join. But the batch of the day before did without it, and
# one of that batch's own packages stopped this one.
source: {batches: [{first: Begin, last: End}]}
until: derive/batches
given:
  source_run: |
    name  | start_utc        | end_utc          | status
    Begin | 2026-06-02 01:00 | 2026-06-02 01:01 | Succeeded
    Sales | 2026-06-02 01:01 | 2026-06-02 01:30 | Succeeded
    End   | 2026-06-02 01:30 | 2026-06-02 01:31 | Succeeded
    Begin | 2026-06-03 01:00 | 2026-06-03 01:01 | Succeeded
    Sales | 2026-06-03 01:01 | 2026-06-03 01:20 | Failed
    Adhoc | 2026-06-03 01:10 | 2026-06-03 03:00 | Succeeded
want:
  batches: |
    status    | end_utc          | members
    Succeeded | 2026-06-02 01:31 | Begin Sales End
    Failed    | 2026-06-03 01:20 | Begin Sales
