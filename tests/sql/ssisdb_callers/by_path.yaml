# Load's path begins with Stage's, so Stage called it. Audit ran during Stage too, but its path is directly under
# Master's.
source: {kind: ssisdb}
until: sources/ssisdb/shape
given:
  execution: |
    package     | status | start_utc | end_utc
    Master.dtsx | 7      | 01:00     | 01:10
  statistic: |
    package    | package_path | execution_path                        | start_utc | end_utc
    Load.dtsx  | \Package     | \Master\Run Stage\Stage\Run Load\Load | 01:02     | 01:04
    Audit.dtsx | \Package     | \Master\Run Audit\Audit               | 01:03     | 01:05
    Stage.dtsx | \Package     | \Master\Run Stage\Stage               | 01:01     | 01:09
want:
  runs: |
    name   | parent
    Master |
    Stage  | Master
    Load   | Stage
    Audit  | Master
