-- Grain: one job that never logs a start, or never the end of a step.
-- Takes: job_spelling, local_mark
SELECT min(job), bool_or(step = 0) AS has_start, arg_min(step_name, (row_time, step)) AS first_name
FROM local_mark JOIN job_spelling USING (job_id, spelling)
GROUP BY job_id
HAVING count(DISTINCT step = 0) = 1 AND count(*) > count(DISTINCT coalesce(plain_name(step_name), step::VARCHAR))
ORDER BY 1
