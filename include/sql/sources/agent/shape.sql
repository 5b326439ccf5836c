-- Fills the common shape.
--
-- Takes: attempt, ended_run, history, step_outcome, unended_part
-- Changes: source_activity, source_batch, source_notice, source_run
-- Gives: source_text: one message of a step.

CREATE OR REPLACE MACRO step_key(row_id, row_time) AS run_key(concat(row_id, '|', epoch_us(row_time)));

CREATE OR REPLACE MACRO outcome_of(run_status) AS
    CASE run_status WHEN 0 THEN 'Failed' WHEN 1 THEN 'Succeeded' WHEN 2 THEN 'Failed' WHEN 3 THEN 'Cancelled'
        ELSE 'Abandoned' END;

INSERT INTO source_batch BY NAME
SELECT batch_id, title AS name, start_utc, end_utc, outcome_of(run_status) AS status
FROM ended_run
UNION ALL BY NAME
SELECT DISTINCT ON (batch_id) batch_id, title AS name, start_utc,
    CASE WHEN state = 'cut off' OR is_superseded THEN 'Abandoned' WHEN state = 'alive' THEN 'Running' END AS status
FROM unended_part WHERE opens;

INSERT INTO source_run BY NAME
SELECT step_key(step.row_id, step.row_time) AS run_id,
    coalesce(ended_run.batch_id, unended_part.batch_id) AS batch_id, step.row_id AS log_order,
    coalesce(nullif(trim(step.step_name), ''), 'Step ' || step.step_id) AS name,
    -- Two jobs can have steps of one name.
    step.job_id AS guid, step.former_id AS former_guid, step.job_name AS task_group,
    own_start AS start_utc, step.end_utc, outcome_of(step.run_status) AS status,
    CASE step.run_status WHEN 0 THEN 'Failed' WHEN 1 THEN 'Succeeded' WHEN 2 THEN 'Retry' WHEN 3 THEN 'Canceled'
        ELSE step.run_status::VARCHAR END AS source_status,
    step.server_name AS computer, step.error_key,
    -- tree/steps.sql reads this back.
    nullif(concat_ws(' ', step.package, '#' || step.execution_id), '') AS calls
FROM attempt step
JOIN step_outcome USING (row_id, row_time)
LEFT JOIN ended_run ON ended_run.row_id = outcome_id AND ended_run.row_time = outcome_time
LEFT JOIN unended_part ON unended_part.row_id = step.row_id AND unended_part.row_time = step.row_time;

-- A job that fails before its first step, as when its owner has no access, has the cause only in its own row.
INSERT INTO source_run BY NAME
SELECT step_key(row_id, row_time) AS run_id, batch_id, row_id AS log_order, '(Job outcome)' AS name, job_id AS guid,
    former_id AS former_guid, job_name AS task_group, start_utc, end_utc, 'Failed' AS status, 'Failed' AS source_status,
    server_name AS computer, error_key
FROM ended_run ANTI JOIN source_run USING (batch_id)
WHERE run_status = 0 AND error_key IS NOT NULL;

-- Jobs that are left out still show that time has passed.
INSERT INTO source_activity (execution_id, last_seen)
SELECT NULL, max(unless_future(to_utc(row_time) + to_seconds(coalesce(seconds, 0)))) FROM history;

INSERT INTO source_notice
SELECT DISTINCT format('run_status {} is not an outcome that the Agent is known to log. Such runs never count as succeeded.',
    run_status)
FROM attempt WHERE run_status NOT BETWEEN 0 AND 3;

CREATE OR REPLACE TEMP VIEW source_text AS
SELECT step_key(row_id, row_time) AS run_id, message AS text
FROM history WHERE step_id > 0;
