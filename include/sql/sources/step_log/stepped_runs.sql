-- Lists the runs by which step_log_endings.py judges which ones stopped short.
--
-- Takes: earlier_step, job_run, known_step, stated_step, $any_job, $rebuild_from
-- Gives: stepped_run: one run that ended a step, new or a stored success.
-- Returns: one stepped_run, in order.

CREATE OR REPLACE TABLE stepped_run AS
WITH stepped AS (
    SELECT job_name, PhaseBatchKey AS batch_id, coalesce(max(step), count(*)) AS last_step, min(FirstSeenUtc) AS first_seen,
        list(step_name ORDER BY EndTimeUtc, step_sort_key(step_name)) FILTER (step_name IS NOT NULL) AS step_names,
        true AS is_judged
    FROM earlier_step JOIN known_step USING (PackageKey)
    WHERE PhaseBatchKey NOT IN (SELECT batch_id FROM job_run WHERE last_seen >= getvariable('rebuild_from'))
    GROUP BY job_name, batch_id
    UNION ALL
    SELECT job_name, batch_id, last_step, first_seen, step_names, false FROM job_run
    WHERE last_step > 0 AND last_seen >= getvariable('rebuild_from') AND NOT has_failed
), stated AS (
    -- The latest entry by then. One under the job's name beats one for any job.
    SELECT batch_id, arg_max(step, (setting.job_name = stepped.job_name, since)) AS stated_step
    FROM stepped JOIN stated_step setting
        ON setting.job_name IN (stepped.job_name, getvariable('any_job')) AND since <= load_date(first_seen)
    GROUP BY batch_id
)
SELECT *, lead(last_step) OVER in_order AS next_step, lead(first_seen) OVER in_order AS next_seen,
    lead(step_names) OVER in_order AS next_names, row_number() OVER in_order AS place
FROM stepped LEFT JOIN stated USING (batch_id)
WINDOW in_order AS (PARTITION BY job_name ORDER BY first_seen, batch_id);

-- Jobs whose runs all end alike are left out.
SELECT job_name, batch_id, last_step, stated_step, next_step, is_judged, step_names, next_names
FROM stepped_run
WINDOW job AS (PARTITION BY job_name)
QUALIFY min(last_step) OVER job < max(last_step) OVER job OR min(step_names[-1]) OVER job < max(step_names[-1]) OVER job
    OR bool_or(stated_step <> coalesce(step_names[-1], last_step::VARCHAR)) OVER job
ORDER BY first_seen, batch_id
