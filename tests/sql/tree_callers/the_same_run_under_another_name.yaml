# An audit row that fills a catalog run by itself is that run. Row 4 failed where its package succeeded, so it is other
# work.
until: tree/callers
given:
  package_run: |
    PackageRunKey | Source  | PackageName  | FirstSeenUtc | EndTimeUtc | Status
    1             | ssisdb  | LoadSales    | 01:00:00     | 02:00:00   | Succeeded
    2             | run_log | Sales import | 01:00:05     | 01:59:55   | Succeeded
    3             | ssisdb  | LoadStock    | 05:00:00     | 06:00:00   | Succeeded
    4             | run_log | Stock import | 05:00:05     | 05:59:55   | Failed
want:
  twin: |
    run_key | main_key | linked_by
    2       | 1        | time
