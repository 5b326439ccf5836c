# Sales starts and ends with Big, but Stock began inside Big and outlasted it. So they are peers, and there is no link.
until: tree/callers
given:
  package_run: |
    PackageRunKey | Source | PackageName | FirstSeenUtc | EndTimeUtc | RowsWritten
    1             | ssisdb | Big         | 01:00:00     | 02:00:00   |
    2             | ssisdb | Sales       | 01:00:05     | 01:59:55   | 100
    3             | ssisdb | Stock       | 01:30:00     | 02:30:00   | 100
want:
  caller_link: |
    run_key | wrapper_key
