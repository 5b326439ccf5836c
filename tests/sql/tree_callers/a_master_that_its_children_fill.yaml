# Sales starts with Master and Stock ends with it, so Master started both. Export fills Report in the same way, but
# Report writes rows and is no master.
until: tree/callers
given:
  package_run: |
    PackageRunKey | Source | PackageName | FirstSeenUtc | EndTimeUtc | RowsWritten
    1             | ssisdb | Master      | 01:00:00     | 02:00:00   |
    2             | ssisdb | Sales       | 01:00:05     | 01:30:00   | 100
    3             | ssisdb | Stock       | 01:30:05     | 01:59:55   | 100
    4             | ssisdb | Report      | 05:00:00     | 06:00:00   | 100
    5             | ssisdb | Export      | 05:00:05     | 05:59:55   | 100
want:
  caller_link: |
    run_key | wrapper_key | linked_by
    2       | 1           | time
    3       | 1           | time
