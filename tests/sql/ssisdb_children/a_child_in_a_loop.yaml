# A child is one run per call. The loop's iteration in the path says which run each task is of.
source: {kind: ssisdb}
until: sources/ssisdb/shape
given:
  execution: |
    package     | status | start_utc | end_utc
    Master.dtsx | 7      | 01:00     | 01:10
  statistic: |
    package     | package_path   | execution_path                 | start_utc | end_utc
    Load.dtsx   | \Package\Merge | \Master\Loop[1]\Run\Load\Merge | 01:02     | 01:03
    Load.dtsx   | \Package       | \Master\Loop[1]\Run\Load       | 01:01     | 01:04
    Load.dtsx   | \Package\Merge | \Master\Loop[2]\Run\Load\Merge | 01:06     | 01:07
    Load.dtsx   | \Package       | \Master\Loop[2]\Run\Load       | 01:05     | 01:08
    Master.dtsx | \Package\Loop  | \Master\Loop                   | 01:01     | 01:09
    Master.dtsx | \Package       | \Master                        | 01:00     | 01:10
want:
  runs: |
    name   | parent | start_utc | end_utc
    Master |        | 01:00     | 01:10
    Load   | Master | 01:01     | 01:04
    Load   | Master | 01:05     | 01:08
  tasks: |
    name  | package | package_start | start_utc
    Merge | Load    | 01:01         | 01:02
    Merge | Load    | 01:05         | 01:06
    Loop  | Master  | 01:00         | 01:01
