# Load has run in its usual folder on four dates, as its twins show. Row 9 comes at noon with no twin, as from Dev, and
# so is no run of that work.
until: tree/places
given:
  package_run: |
    PackageRunKey | Source  | PackageKey | PackageName | FirstSeenUtc     | EndTimeUtc
    1             | ssisdb  | 7          | Load        | 2026-06-02 01:00 | 2026-06-02 02:00
    2             | run_log | 8          | Load        | 2026-06-02 01:00 | 2026-06-02 02:00
    3             | ssisdb  | 7          | Load        | 2026-06-03 01:00 | 2026-06-03 02:00
    4             | run_log | 8          | Load        | 2026-06-03 01:00 | 2026-06-03 02:00
    5             | ssisdb  | 7          | Load        | 2026-06-04 01:00 | 2026-06-04 02:00
    6             | run_log | 8          | Load        | 2026-06-04 01:00 | 2026-06-04 02:00
    7             | ssisdb  | 7          | Load        | 2026-06-05 01:00 | 2026-06-05 02:00
    8             | run_log | 8          | Load        | 2026-06-05 01:00 | 2026-06-05 02:00
    9             | run_log | 8          | Load        | 2026-06-05 12:00 | 2026-06-05 12:05
  package_folder: |
    PackageKey | Folder | Project
    7          | DW     | Sales
want:
  tree_fact: |
    RunKey | SameAsRunKey | LinkedBy
    2      | 1            | name and time
    4      | 3            | name and time
    6      | 5            | name and time
    8      | 7            | name and time
    9      |              | elsewhere
