# Runs 1 and 2 are nearest in time, but worked on different items.
until: tree/twins
given:
  package_run: |
    PackageRunKey | Source  | PackageName | Item  | FirstSeenUtc | EndTimeUtc
    1             | ssisdb  | LoadTable   | Sales | 01:00:00     | 01:10:00
    2             | run_log | LoadTable   | Stock | 01:00:00     | 01:10:00
    3             | run_log | LoadTable   | Sales | 01:00:20     | 01:09:40
want:
  twin: |
    run_key | main_key
    3       | 1
