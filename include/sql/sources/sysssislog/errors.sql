-- Picks the error of each run and task.
--
-- Takes: held_row, loose_task, message_summary, outcome, owner, package, parent, span_message
-- Gives: run_error: one run with an error.
-- Gives: task_error: one task of one run, with the iteration that logged the run's error, else its own likeliest cause.
-- Gives: source_error: one OnError row.

-- Grain: one text of an error in one span. Each container, package and calling task around a task repeats it.
CREATE OR REPLACE TABLE logged_error AS
WITH logged AS MATERIALIZED (
    -- `error` sorts the likeliest cause first.
    SELECT span_id, coalesce(task_id, span_id) AS task_id, run_id, owner.executable, from_pos, is_package, is_unowned,
        message_key, min({vagueness: vagueness, is_early: pos < run_pos, pos: pos, message_key: message_key}) AS error
    FROM span_message JOIN owner USING (span_id) LEFT JOIN loose_task USING (span_id)
    JOIN (SELECT exec, min(from_pos) AS run_pos FROM package GROUP BY exec) USING (exec)
    WHERE kind = 'OnError'::event_kind GROUP BY ALL
)
SELECT *, (
        -- A task inside this one, or a child package, logged the same text first.
        lag(error.pos) OVER (PARTITION BY run_id, message_key ORDER BY error.pos) >= nullif(from_pos, no_start_pos())
        OR hash(run_id, message_key) IN (SELECT hash(parent_id, message_key)
            FROM logged JOIN parent USING (run_id) WHERE message_key IS NOT NULL)
    ) IS TRUE AS is_repeat,
    -- Both a task and the package logged it.
    bool_or(is_package) OVER same_text AND NOT bool_and(is_package) OVER same_text AS reached_package
FROM logged WINDOW same_text AS (PARTITION BY run_id, message_key);

-- Grain: one task in a failed run, or one error. An error in validation did not stop a run that went on to start.
CREATE OR REPLACE TABLE error_span AS
WITH owned AS MATERIALIZED (
    SELECT *, is_repeat OR error.is_early AS is_no_cause, bool_or(reached_package) OVER (PARTITION BY run_id) AS package_repeats
    FROM logged_error WHERE NOT is_unowned
), task AS MATERIALIZED (
    -- Where one of its two events is not logged, a task has no length.
    SELECT span_id, run_id, executable, nullif(from_pos, no_start_pos()) AS open_pos, nullif(to_pos, no_end_pos()) AS close_pos
    FROM owner SEMI JOIN (FROM outcome WHERE status = 'Failed') USING (run_id) WHERE is_span AND NOT is_package
), own AS (
    SELECT span_id, min(error) FILTER (NOT is_no_cause) AS error, max(error.pos) AS last_pos,
        -- The package repeats other errors but not these, so it got over them.
        bool_and(package_repeats AND NOT reached_package) AS is_contained
    FROM owned GROUP BY span_id
)
SELECT run_id, executable, coalesce(open_pos, close_pos) AS from_pos, coalesce(close_pos, greatest(open_pos, last_pos)) AS to_pos,
    span_id IN (SELECT task_id FROM message_summary WHERE has_failed) AS has_failed, is_contained, error
FROM task LEFT JOIN own USING (span_id)
UNION ALL BY NAME
SELECT run_id, CASE WHEN NOT is_no_cause THEN error.pos END AS from_pos, CASE WHEN NOT is_no_cause THEN error.pos END AS to_pos,
    true AS has_failed, package_repeats AND NOT reached_package AND NOT is_package AS is_contained, error
FROM owned WHERE is_no_cause OR span_id NOT IN (SELECT span_id FROM task);

CREATE OR REPLACE TABLE run_error AS SELECT run_id, error.message_key FROM causes_of(outcome, error_span, one_second());

CREATE OR REPLACE TABLE task_error AS
SELECT unnest(arg_min({task_id: task_id, message_key: error.message_key},
    (error.message_key IS DISTINCT FROM run_error.message_key, error)))
FROM logged_error LEFT JOIN run_error USING (run_id) GROUP BY run_id, executable;

CREATE OR REPLACE TEMP VIEW source_error AS
SELECT message_key_of(message) AS error_key, message AS text FROM held_row WHERE contains(lower(event), 'onerror');
