# For each given table, SQL for the columns that a case leaves out. `line` is the row's number.
table_event:
  row_id: line
  sourceid: md5(source)
  executionid: md5('the only execution')
  computer: "'ETL01'"
execution:
  row_id: 1
  row_time: "'2026-06-01 01:00'"
  folder: "'DW'"
  project: "'Sales'"
statistic:
  row_id: 1
  row_time: "'2026-06-01 01:00'"
  statistics_id: line
  executable_name: string_split(execution_path, '\')[-1]
  outcome: 0
history:
  row_id: line
  job_name: "'Nightly'"
  job_id: md5(job_name)
  run_status: 1
activity:
  row_id: 1
  job_name: "'Nightly'"
  job_id: md5(job_name)
step_mark:
  row_id: line
  job: "'Nightly'"
run_row:
  row_id: line
  row_time: start_time
  start_is_utc: false
  end_is_utc: false
  has_error: false
source_run:
  run_id: line
  status: "'Succeeded'"
package_run:
  PackageRunKey: line
  PackageKey: stable_key(Source || PackageName)
  SeriesKey: stable_key(Source || PackageName)
  LoadDatekey: datekey(FirstSeenUtc::TIMESTAMP)
  Status: "'Succeeded'"
batch:
  Status: "'Succeeded'"
