# A step may end up to five minutes after the package that it waits for. The first ends after four, and the second after
# ten.
until: tree/callers
given:
  package_run: |
    PackageRunKey | Source | PackageName | FirstSeenUtc | EndTimeUtc
    1             | agent  | Run sales   | 01:00:00     | 02:04:00
    2             | ssisdb | Sales       | 01:00:05     | 02:00:00
    3             | agent  | Run stock   | 05:00:00     | 06:10:00
    4             | ssisdb | Stock       | 05:00:05     | 06:00:00
want:
  caller_link: |
    run_key | wrapper_key
    2       | 1
