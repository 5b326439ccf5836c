# Only what `members` names joins, with its children.
source: {batches: [{first: Begin, last: End, members: [Load*]}]}
until: derive/batches
given:
  source_run: |
    run_id | parent_id | name      | start_utc | end_utc
    1      |           | Begin     | 01:00     | 01:01
    2      |           | LoadSales | 01:10     | 01:30
    3      | 2         | Merge     | 01:11     | 01:29
    4      |           | Backup    | 01:20     | 01:40
    5      |           | End       | 01:59     | 02:00
want:
  batches: |
    status    | members
    Succeeded | Begin LoadSales Merge End
