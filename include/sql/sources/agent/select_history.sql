-- Grain: one attempt of a step, or with step 0 one run of a job. Progress notes (status 4) are left behind.
-- Dirty read: rows are written once, and the Agent locks the whole table to trim it after each job.
SELECT h.{log.instance_id} AS row_id, CAST(h.{log.job_id} AS varchar(36)) AS job_id, j.{jobs.name} AS job_name,
    h.{log.step_id} AS step_id, h.{log.step_name} AS step_name, h.{log.run_status} AS run_status,
    h.{log.run_date} AS run_date, h.{log.run_time} AS run_time, h.{log.run_duration} AS run_duration,
    {server} AS server_name, CASE WHEN h.{log.step_id} > 0 OR h.{log.run_status} = 0 THEN h.{log.message} END AS message
FROM {log} h
LEFT JOIN {jobs} j ON j.{jobs.job_id} = h.{log.job_id}
WHERE h.{log.instance_id} {ids} AND h.{log.run_status} <> 4
