# One run is in three kinds of log, within a minute. The catalog is the most detailed, so its record is the main one of
# both others.
until: tree/twins
given:
  package_run: |
    PackageRunKey | Source     | PackageName | FirstSeenUtc | EndTimeUtc
    1             | run_log    | load.dtsx   | 01:00:20     | 01:29:50
    2             | sysssislog | Load        | 01:00:10     | 01:29:55
    3             | ssisdb     | Load        | 01:00:00     | 01:30:00
want:
  twin: |
    run_key | main_key
    1       | 3
    2       | 3
