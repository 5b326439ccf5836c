# Ping lies inside the step once, but three of its four runs lie in no wrapper. It stays outside.
until: tree/callers
given:
  package_run: |
    PackageRunKey | Source | PackageName | FirstSeenUtc | EndTimeUtc
    1             | ssisdb | Ping        | 01:30:00     | 01:30:10
    2             | ssisdb | Ping        | 02:30:00     | 02:30:10
    3             | ssisdb | Ping        | 03:30:00     | 03:30:10
    4             | agent  | Run sales   | 04:00:00     | 05:00:00
    5             | ssisdb | Sales       | 04:00:05     | 04:59:55
    6             | ssisdb | Ping        | 04:30:00     | 04:30:10
want:
  caller_link: |
    run_key | wrapper_key
    5       | 4
