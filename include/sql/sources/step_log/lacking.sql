-- Grain: one step of a job that has a new run here, and too few earlier successes in earlier_step to judge it by.
-- Takes: earlier_step, job_run, known_step, $rebuild_from, $runs_compared
SELECT DISTINCT PackageKey
FROM known_step
SEMI JOIN (FROM job_run WHERE first_seen >= getvariable('rebuild_from')) USING (job_name)
ANTI JOIN (
    SELECT job_name FROM earlier_step JOIN known_step USING (PackageKey)
    GROUP BY job_name HAVING count(DISTINCT PhaseBatchKey) >= getvariable('runs_compared')
) USING (job_name)
