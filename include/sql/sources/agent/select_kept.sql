-- Grain: one job, with how much of its history the server still has.
-- Dirty read: as select_history.sql.
SELECT CAST(h.{log.job_id} AS varchar(36)) AS job_id, MIN(j.{jobs.name}) AS job_name,
    COUNT(*) AS row_total, COUNT(CASE WHEN h.{log.step_id} = 0 THEN 1 END) AS runs,
    MIN(h.{log.instance_id}) AS first_id, MAX(h.{log.instance_id}) AS last_id,
    MIN(h.{log.run_date}) AS first_date, MAX(h.{log.run_date}) AS last_date
FROM {log} h
JOIN {jobs} j ON j.{jobs.job_id} = h.{log.job_id}
GROUP BY h.{log.job_id}
