-- A job's run is a batch, and each step lasts from the row before it to its own.
--
-- Takes: job_run, known_step, run_mark, short_run, stepped_run, $longest_step, $rebuild_from
-- Changes: source_batch, source_notice, source_run

-- A placeholder batch is never stored. It begins before $rebuild_from and reaches past it, which makes derive start again
-- from there. Its id is negative, as no real key is.
CREATE OR REPLACE MACRO placeholder_id(batch_id) AS -1 - batch_id;

-- A job keeps the spelling of its first run that ended a step.
CREATE OR REPLACE TABLE named_run AS
SELECT job_run.*, coalesce(known.job, CASE WHEN job_run.run_number >= first.run_number THEN first.job END, job_run.job) AS name,
    job_run.run_number < max(job_run.run_number) OVER (PARTITION BY job_id) AS is_superseded,
    last_step > 0 AND NOT has_failed AND batch_id NOT IN (FROM short_run) AS is_complete
FROM job_run
LEFT JOIN (SELECT job_name, min(job) AS job FROM known_step GROUP BY ALL) known USING (job_name)
LEFT JOIN (
    SELECT job_id, min(run_number) AS run_number, arg_min(job, run_number) AS job
    FROM job_run WHERE last_step > 0 GROUP BY job_id
) first USING (job_id);

INSERT INTO source_batch BY NAME
SELECT batch_id, name, start_utc, first_seen, last_seen, CASE WHEN is_complete OR has_failed THEN last_seen END AS end_utc,
    CASE WHEN is_complete THEN 'Succeeded' WHEN has_failed THEN 'Failed' WHEN is_superseded THEN 'Abandoned' END AS status
FROM named_run;

-- A job's first row here may end a step that began before the window, so it gets a placeholder that reaches that far
-- back.
INSERT INTO source_batch BY NAME
SELECT placeholder_id(batch_id) AS batch_id, name, first_seen - getvariable('longest_step') AS first_seen, first_seen AS last_seen
FROM named_run
WHERE run_number = 1 AND start_utc IS NULL AND first_seen >= getvariable('rebuild_from')
    AND first_seen - getvariable('longest_step') < getvariable('rebuild_from');

-- Likewise where a new run goes further than a job's only success, which must then be judged again.
INSERT INTO source_batch BY NAME
SELECT placeholder_id(first.batch_id) AS batch_id, job_name AS name, first.first_seen, next.last_seen
FROM stepped_run first JOIN job_run next USING (job_name)
WHERE place = 1 AND is_judged AND coalesce(next_names[-1] <> first.step_names[-1], next_step > first.last_step)
    AND next.first_seen = next_seen AND next.last_seen >= getvariable('rebuild_from');

INSERT INTO source_run BY NAME
SELECT run_key(concat(batch_id, '|', step, '|', epoch_us(row_time))) AS run_id, batch_id, step AS log_order,
    coalesce(step_name, 'Step ' || step) AS name, named_run.name AS project, run_mark.start_utc, utc AS end_utc,
    CASE WHEN names_failure(step_name) THEN 'Failed' ELSE 'Succeeded' END AS status
FROM run_mark JOIN named_run USING (job_id, run_number)
WHERE step <> 0;

INSERT INTO source_notice
SELECT format('Job {} has runs with no {}', name, CASE WHEN count(step_names) = 0
    THEN 'step 0, so their start is unknown. Log step 0 when the job starts.'
    ELSE 'row for their start. Name the step that marks it with first_step: NAME.' END)
FROM named_run
WHERE start_utc IS NULL AND run_number > 1 AND first_seen >= getvariable('rebuild_from') AND NOT is_unread(first_seen)
GROUP BY name;

INSERT INTO source_notice
WITH latest AS (
    SELECT job_id, max(run_number) FILTER (is_complete) AS last_success FROM named_run GROUP BY job_id
)
SELECT format('Job {0} stopped after step {1} on {2}, and has not finished since. If it now ends there for good, set '
    || 'last_step: {{"{0}": {{{2}: {1}}}}}.', min(name), arg_min(coalesce(step_names[-1], last_step::VARCHAR), run_number),
    load_date(min(first_seen)))
FROM named_run JOIN latest USING (job_id)
WHERE run_number > coalesce(last_success, 0) AND is_superseded AND batch_id IN (FROM short_run)
    AND NOT is_unread(first_seen)
GROUP BY job_id;
