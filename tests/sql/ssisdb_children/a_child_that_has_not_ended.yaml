# The catalog logs an executable when it ends. So a running child shows only by its finished task, and has no start.
source: {kind: ssisdb}
until: sources/ssisdb/shape
given:
  execution: |
    package     | status | start_utc | end_utc
    Master.dtsx | 2      | 01:00     |
  statistic: |
    package   | package_path   | execution_path         | start_utc | end_utc
    Load.dtsx | \Package\Merge | \Master\Run\Load\Merge | 01:02     | 01:03
want:
  runs: |
    name   | parent | start_utc | end_utc | status
    Master |        | 01:00     |         | Running
    Load   | Master |           |         | Running
  tasks: |
    name  | package
    Merge | Load
