# The step ends after five seconds, but it and its job last until the package that it names has ended.
until: tree/places
given:
  package_run: |
    PackageRunKey | PhaseBatchKey | Source     | PackageName | Calls     | FirstSeenUtc | EndTimeUtc
    1             | 10            | agent      | Start load  | Load.dtsx | 01:00:00     | 01:00:05
    2             | 20            | sysssislog | Load        |           | 01:00:03     | 02:00:00
  batch: |
    PhaseBatchKey | Source     | FirstSeenUtc | EndTimeUtc
    10            | agent      | 01:00:00     | 01:00:05
    20            | sysssislog | 01:00:03     | 02:00:00
want:
  tree_fact: |
    RunLevel | RunKey | TopBatchKey | LinkedBy         | EndTimeUtc
    Package  | 1      | 10          |                  | 02:00
    Package  | 2      | 10          | package and time |
    Batch    | 10     | 10          |                  | 02:00
    Batch    | 20     | 10          |                  |
