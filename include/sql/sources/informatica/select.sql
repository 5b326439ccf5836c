-- Grain: one session in one workflow run, or a run that failed before its first. All sessions of a run are read together.
SELECT {run.workflow_run_id} AS row_id, {run.workflow_name} AS workflow, {run.subject_area} AS folder,
    {s.worklet_run_id} AS worklet_run_id, {s.instance_id} AS instance_id,
    {s.session_name} AS session_name, {s.session_instance_name} AS instance_name, {s.mapping_name} AS mapping_name,
    {s.actual_start} AS started, {s.session_timestamp} AS ended, {s.run_status_code} AS code,
    {s.successful_rows} AS rows_written, {s.failed_rows} AS rows_failed, {s.successful_source_rows} AS rows_read,
    {s.first_error_msg} AS error_text, {s.last_error} AS last_error, {s.workflow_version_number} AS version_number,
    {w.start_time} AS workflow_started, {w.end_time} AS workflow_ended, {w.run_status_code} AS workflow_code,
    {w.run_err_msg} AS workflow_error, {w.server_name} AS server_name, {w.user_name} AS user_name
FROM {run}
{join}
WHERE {run.workflow_run_id} {ids}{only}
