# Both runs have the path \Load, and both enclose the Merge of 01:02:01. Each run has one Merge, and that one fits the
# run that began a second before it.
source: {kind: ssisdb}
until: sources/ssisdb/shape
given:
  execution: |
    package     | status | start_utc | end_utc
    Master.dtsx | 7      | 01:00     | 01:10
  statistic: |
    package   | package_path   | execution_path | start_utc | end_utc
    Load.dtsx | \Package\Merge | \Load\Merge    | 01:02:01  | 01:03:59
    Load.dtsx | \Package       | \Load          | 01:02:00  | 01:04:00
    Load.dtsx | \Package\Merge | \Load\Merge    | 01:01:01  | 01:08:59
    Load.dtsx | \Package       | \Load          | 01:01:00  | 01:09:00
want:
  tasks: |
    name  | start_utc | package_start
    Merge | 01:01:01  | 01:01:00
    Merge | 01:02:01  | 01:02:00
