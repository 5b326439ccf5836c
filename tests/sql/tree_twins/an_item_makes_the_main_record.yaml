# Only the audit rows say what each run worked on, so they are the main records. Each pairs with the catalog's run that
# is nearest to it.
until: tree/twins
given:
  package_run: |
    PackageRunKey | Source  | PackageName | Item  | FirstSeenUtc | EndTimeUtc
    1             | ssisdb  | LoadTable   |       | 01:00:00     | 01:00:30
    2             | ssisdb  | LoadTable   |       | 01:00:05     | 01:00:50
    3             | run_log | LoadTable   | Stock | 01:00:06     | 01:00:49
    4             | run_log | LoadTable   | Sales | 01:00:01     | 01:00:29
want:
  twin: |
    run_key | main_key
    1       | 4
    2       | 3
