# Both audit rows start three minutes late. That is allowed up to five minutes where the two mostly overlap, as the
# hour-long runs do and the short ones do not.
until: tree/twins
given:
  package_run: |
    PackageRunKey | Source  | PackageName | FirstSeenUtc | EndTimeUtc
    1             | ssisdb  | Long        | 01:00        | 02:00
    2             | run_log | Long        | 01:03        | 02:00
    3             | ssisdb  | Short       | 03:00        | 03:04
    4             | run_log | Short       | 03:03        | 03:04
want:
  twin: |
    run_key | main_key
    2       | 1
