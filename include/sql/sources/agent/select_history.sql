-- Grain: one attempt of a step, or with step 0 one run of a job. Progress notes (status 4) are left behind.
-- Dirty read: rows are written once, and the Agent locks the whole table to trim it after each job.
SELECT history.{log.instance_id} AS row_id, CAST(history.{log.job_id} AS varchar(36)) AS job_id, job.{jobs.name} AS job_name,
    history.{log.step_id} AS step_id, history.{log.step_name} AS step_name, history.{log.run_status} AS run_status,
    history.{log.run_date} AS run_date, history.{log.run_time} AS run_time, history.{log.run_duration} AS run_duration,
    {server} AS server_name, CASE WHEN history.{log.step_id} > 0 OR history.{log.run_status} = 0
        THEN history.{log.message} END AS message
FROM {log} history
LEFT JOIN {jobs} job ON job.{jobs.job_id} = history.{log.job_id}
WHERE history.{log.instance_id} {ids} AND history.{log.run_status} <> 4
