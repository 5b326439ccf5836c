# Master is both first and last, and two of its runs overlap. Sales starts after the second has, but the first called
# it.
source: {batches: [{first: Master, last: Master}]}
until: derive/batches
given:
  source_run: |
    run_id | parent_id | name   | start_utc | end_utc | status
    1      |           | Master | 01:00     | 02:00   | Failed
    2      |           | Master | 01:30     | 02:30   | Succeeded
    3      | 1         | Sales  | 01:40     | 01:59   | Failed
    4      | 2         | Stock  | 01:45     | 02:29   | Succeeded
want:
  batches: |
    start_utc | end_utc | status    | members
    01:00     | 02:00   | Failed    | Master Sales
    01:30     | 02:30   | Succeeded | Master Stock
