-- Grain: one job, with how much of its history the server still has.
-- Dirty read: as select_history.sql.
SELECT CAST(history.{log.job_id} AS varchar(36)) AS job_id, MIN(job.{jobs.name}) AS job_name,
    COUNT(*) AS row_total, COUNT(CASE WHEN history.{log.step_id} = 0 THEN 1 END) AS runs,
    MIN(history.{log.instance_id}) AS first_id, MAX(history.{log.instance_id}) AS last_id,
    MIN(history.{log.run_date}) AS first_date, MAX(history.{log.run_date}) AS last_date
FROM {log} history
JOIN {jobs} job ON job.{jobs.job_id} = history.{log.job_id}
GROUP BY history.{log.job_id}
