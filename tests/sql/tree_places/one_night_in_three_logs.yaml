# The step names the catalog's execution, and the audit row is a second record of that. Both batches lie in the job's,
# and the main record takes the rows that only the audit row counts.
until: tree/places
given:
  package_run: |
    PackageRunKey | PhaseBatchKey | Source  | PackageKey | PackageName | executionid | Calls | FirstSeenUtc | EndTimeUtc | RowsWritten
    1             | 10            | agent   | 6          | Run load    |             | #77   | 01:00:00     | 02:00:00   |
    2             | 20            | ssisdb  | 7          | Load        | 77          |       | 01:00:05     | 01:59:55   |
    3             | 30            | run_log | 8          | Load        |             |       | 01:00:10     | 01:59:50   | 500
  package_folder: |
    PackageKey | Folder | Project
    7          | DW     | Sales
  batch: |
    PhaseBatchKey | Source  | FirstSeenUtc | EndTimeUtc
    10            | agent   | 01:00:00     | 02:00:00
    20            | ssisdb  | 01:00:05     | 01:59:55
    30            | run_log | 01:00:10     | 01:59:50
want:
  tree_fact: |
    RunLevel | RunKey | ParentRunKey | SameAsRunKey | TopBatchKey | LinkedBy      | RowsWritten
    Package  | 2      | 1            |              | 10          | execution id  | 500
    Package  | 3      |              | 2            | 10          | name and time |
    Batch    | 10     |              |              | 10          |               |
    Batch    | 20     |              |              | 10          |               |
    Batch    | 30     |              |              | 10          | name and time |
  link_fact: |
    StepRunKey | PackageRunKey
    1          | 2
