-- A run of an execution plan is a batch, and each of its steps that started is a package run.
--
-- Takes: file_step, table_step, $source
-- Changes: source_batch, source_notice, source_run
-- Gives: source_error: one step.
-- Gives: source_text: one step, with its folder.

-- 'Queued' stands for every word of a step that has yet to run.
CREATE OR REPLACE MACRO word_status(word) AS CASE
    WHEN lower(word) = 'completed' THEN 'Succeeded'
    WHEN lower(word) = 'failed' THEN 'Failed'
    WHEN lower(word) IN ('stopped', 'aborted') THEN 'Cancelled'
    WHEN lower(word) IN ('running', 'paused') THEN 'Running'
    WHEN lower(word) = 'not executed' THEN 'Skipped'
    WHEN lower(word) IN ('queued', 'runnable', 'waiting') THEN 'Queued'
END;

-- Grain: one word for a step's status.
CREATE OR REPLACE TABLE step_word AS
SELECT word, word_status(word) AS status FROM (SELECT word FROM table_step UNION SELECT word FROM file_step);

-- Grain: one step of one run. A file has no keys: there a run is known by its start, and a step by its name.
CREATE OR REPLACE TEMP VIEW keyed_step AS
WITH either AS (
    SELECT * EXCLUDE (error), error_key(error) AS error_key, row_id::VARCHAR AS process_id, run_wid::VARCHAR AS run_ref,
        concat(step_wid) AS step_in_run
    FROM table_step
    UNION ALL BY NAME (
        SELECT *, '' AS step_wid, concat(plan, '|', row_time) AS run_ref, concat(folder, '|', name) AS step_in_run
        FROM (SELECT * EXCLUDE (error), error_key(error) AS error_key FROM file_step)
        QUALIFY row_number() OVER (PARTITION BY run_ref, step_in_run ORDER BY started DESC, ended DESC NULLS LAST, word) = 1
    )
)
SELECT either.* REPLACE (CASE WHEN status IS DISTINCT FROM 'Running' THEN ended END AS ended),
    status, started IS NOT NULL AND coalesce(status NOT IN ('Queued', 'Skipped'), true) AS has_run
FROM either LEFT JOIN step_word USING (word);

CREATE OR REPLACE TEMP VIEW timed_step AS FROM steps_in_utc(keyed_step);

-- Grain: one run of a plan. The step that started last holds the latest word on its run.
CREATE OR REPLACE TABLE plan_run AS
WITH total AS (
    SELECT run_ref, min(plan) AS plan, to_utc(min(row_time)) AS run_start,
        -- Neither a step left out on purpose nor the row of a run before it had steps holds a run back.
        worst_status(CASE WHEN status = 'Skipped' OR step_wid IS NULL THEN 'Succeeded' ELSE status END)
            AS steps_status,
        bool_or(has_run) AS has_begun, bool_or(status = 'Failed') AS has_failed_step,
        max(end_utc) FILTER (has_run) AS last_end,
        greatest(run_start, max(greatest(start_utc, end_utc)) FILTER (has_run)) AS last_seen,
        unnest(arg_max({run_word: run_word, run_ended: run_ended},
            (started IS NOT NULL, started, step_wid IS NOT NULL, run_ended IS NOT NULL, run_ended, run_word)))
    FROM timed_step
    GROUP BY run_ref
), judged AS (
    SELECT *, CASE
        WHEN run_word IS NULL THEN CASE WHEN has_begun THEN steps_status END
        WHEN word_status(run_word) IN ('Queued', 'Skipped') THEN 'Running'
        -- To discard a run that failed or was stopped, DAC's users mark it Completed.
        WHEN word_status(run_word) = 'Succeeded' AND steps_status IS DISTINCT FROM 'Succeeded'
            THEN CASE WHEN has_failed_step THEN 'Failed' ELSE 'Cancelled' END
        ELSE word_status(run_word)
    END AS logged_status
    FROM total
)
SELECT *, run_key(run_ref) AS batch_id, unless_stale(logged_status, last_seen) AS status FROM judged;

INSERT INTO source_batch BY NAME
SELECT batch_id, coalesce(plan, getvariable('source')) AS name, run_start AS start_utc, last_seen, status,
    CASE
        -- A discarded run ended with its steps, however much later it was marked.
        WHEN word_status(run_word) = 'Succeeded' AND logged_status <> 'Succeeded' THEN last_seen
        WHEN logged_status <> 'Running' THEN greatest(last_end, end_to_utc(run_ended, last_seen))
    END AS end_utc
FROM plan_run;

CREATE OR REPLACE MACRO plan_step_key(run, step) AS run_key(concat(run, '|', step));

INSERT INTO source_run BY NAME
SELECT plan_step_key(run_ref, step_in_run) AS run_id, batch_id, coalesce(name, 'Unknown') AS name, folder, task_phase, task_group,
    process_id AS execution_id,
    -- A step that is left out has no times of its own.
    CASE WHEN has_run THEN start_utc ELSE run_start END AS start_utc,
        CASE WHEN has_run THEN end_utc ELSE run_start END AS end_utc,
    CASE
        WHEN own.status <> 'Running' THEN own.status
        WHEN own.status = 'Running' AND plan_run.status = 'Running' THEN 'Running'
        -- A step cannot outlive its run.
        WHEN plan_run.status <> 'Running' THEN 'Abandoned'
    END AS status,
    word AS source_status, known_count(rows_written) AS rows_written, known_count(rows_failed) AS rows_failed, error_key
FROM timed_step own JOIN plan_run USING (run_ref)
WHERE has_run OR own.status = 'Skipped';

INSERT INTO source_notice
SELECT DISTINCT format('The status "{}" is no known outcome. Runs with it are kept, and never count as a success.',
    left(coalesce(word, ''), 200))
FROM (SELECT word FROM keyed_step WHERE has_run UNION SELECT run_word FROM plan_run WHERE run_word IS NOT NULL)
WHERE word_status(word) IS NULL;

CREATE OR REPLACE TEMP VIEW source_error AS
SELECT error_key(error) AS error_key, error AS text FROM (SELECT error FROM table_step UNION ALL SELECT error FROM file_step);

CREATE OR REPLACE TEMP VIEW source_text AS SELECT plan_step_key(run_ref, step_in_run) AS run_id, folder AS text FROM keyed_step;
