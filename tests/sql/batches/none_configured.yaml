# With no `batches`, each top-level run is a batch, with all that ran below it.
until: derive/batches
given:
  source_run: |
    run_id | parent_id | name        | start_utc | end_utc
    1      |           | Master.dtsx | 01:00     | 02:00
    2      | 1         | Stage       | 01:01     | 01:59
    3      | 2         | Load        | 01:02     | 01:58
    4      |           | Backup      | 01:30     | 01:40
want:
  batches: |
    phase  | members
    Master | Master.dtsx Stage Load
    Backup | Backup
