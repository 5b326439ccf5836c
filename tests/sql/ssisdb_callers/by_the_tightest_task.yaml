# The paths start afresh. A task of Master and a task of Stage both enclose Load, and Stage's does so more tightly.
source: {kind: ssisdb}
until: sources/ssisdb/shape
given:
  execution: |
    package     | status | start_utc | end_utc
    Master.dtsx | 7      | 01:00     | 01:10
  statistic: |
    package     | package_path       | execution_path    | start_utc | end_utc
    Load.dtsx   | \Package           | \Load             | 01:02:01  | 01:08:58
    Stage.dtsx  | \Package\Run Load  | \Stage\Run Load   | 01:02:00  | 01:08:59
    Stage.dtsx  | \Package           | \Stage            | 01:01:01  | 01:09:00
    Master.dtsx | \Package\Run Stage | \Master\Run Stage | 01:01:00  | 01:09:01
want:
  runs: |
    name   | parent
    Master |
    Stage  | Master
    Load   | Stage
