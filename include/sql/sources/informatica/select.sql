-- Grain: one session in one workflow run, or a run that failed before its first. All sessions of a run are read together.
SELECT {run.workflow_run_id} AS row_id, {run.workflow_name} AS workflow, {run.subject_area} AS folder,
    {sessions.worklet_run_id} AS worklet_run_id, {sessions.instance_id} AS instance_id,
    {sessions.session_name} AS session_name, {sessions.session_instance_name} AS instance_name,
    {sessions.mapping_name} AS mapping_name,
    {sessions.actual_start} AS started, {sessions.session_timestamp} AS ended, {sessions.run_status_code} AS code,
    {sessions.successful_rows} AS rows_written, {sessions.failed_rows} AS rows_failed,
    {sessions.successful_source_rows} AS rows_read,
    {sessions.first_error_msg} AS error_text, {sessions.last_error} AS last_error,
    {sessions.workflow_version_number} AS version_number,
    {workflows.start_time} AS workflow_started, {workflows.end_time} AS workflow_ended,
    {workflows.run_status_code} AS workflow_code,
    {workflows.run_err_msg} AS workflow_error, {workflows.server_name} AS server_name, {workflows.user_name} AS user_name
FROM {run}
{join}
WHERE {run.workflow_run_id} {ids}{only}
