-- Grain: one job that has started and not stopped. Each start of the Agent is a new session, so only
-- those of the latest are alive. syssessions would say the same, but only to a sysadmin.
SELECT activity.{log.session_id} AS row_id, activity.{log.start_execution_date} AS row_time,
    CAST(activity.{log.job_id} AS varchar(36)) AS job_id, job.{jobs.name} AS job_name,
    CASE WHEN activity.{log.session_id} = (SELECT MAX(latest.{log.session_id}) FROM {log} latest)
        THEN 'alive' ELSE 'cut off' END AS state
FROM {log} activity
JOIN {jobs} job ON job.{jobs.job_id} = activity.{log.job_id}
WHERE activity.{log.start_execution_date} IS NOT NULL AND activity.{log.stop_execution_date} IS NULL
