-- Fills the common shape.
--
-- Takes: event, executable, executable_in_file, execution_extent, exec_with_strays, held_row, message_summary, outcome,
--     owner, package, row_count, run_error, span_message, task_error, timing
-- Changes: source_activity, source_component, source_run, source_task
-- Gives: source_text: one message, with its run.

INSERT INTO source_run BY NAME
WITH validation AS (
    SELECT run_id, min(validate.utc) AS validation_utc
    FROM (SELECT exec, executable, pos, utc FROM event WHERE kind = 'OnPreValidate'::event_kind) validate
    JOIN package USING (exec, executable)
    WHERE has_package_start AND pos < from_pos AND pos > previous_to_pos
    GROUP BY run_id
), total AS (
    SELECT run_id, sum(rows_written) AS rows_written, sum(rows_read) AS rows_read FROM row_count GROUP BY run_id
)
SELECT run_id, parent_id, package.from_pos AS log_order, name, guid, upper(logged_exec::VARCHAR) AS execution_id,
    start_utc, end_utc, first_seen, CASE WHEN end_utc IS NULL THEN last_utc END AS last_seen, status,
    -- Whose an event with no executionid is can depend on how another run ends.
    result IS NULL OR exec IN (FROM exec_with_strays) AS is_provisional,
    CASE WHEN start_utc >= validation_utc THEN seconds_between(validation_utc, start_utc) END AS validation_sec,
    rows_written, rows_read, computer, operator, run_error.message_key AS error_key
FROM package JOIN outcome USING (run_id) LEFT JOIN validation USING (run_id) LEFT JOIN total USING (run_id)
LEFT JOIN run_error USING (run_id);

INSERT INTO source_task BY NAME
WITH task AS (
    SELECT span_id AS task_id, run_id, is_unowned, executable, start_utc, end_utc FROM owner WHERE is_span AND NOT is_package
    UNION ALL
    SELECT task_id, run_id, is_unowned, executable, first_utc, last_utc FROM message_summary
    WHERE is_loose(task_id) AND NOT only_warns AND executable NOT IN (SELECT executable FROM executable_in_file WHERE is_package)
        AND hash(run_id, executable) NOT IN (SELECT hash(run_id, executable) FROM package WHERE lacks_package_events)
), with_run AS (
    SELECT message_summary.*, run.start_utc AS run_start, run.status AS run_status
    FROM source_run run JOIN message_summary USING (run_id)
), possible_cause AS (
    -- A run failed, and logs nothing of why. Any task that no other followed may be the cause.
    SELECT span_id AS task_id FROM owner SEMI JOIN (FROM outcome WHERE status = 'Failed' AND NOT logs_failure) USING (run_id)
    WHERE is_span AND NOT is_package
    QUALIFY to_pos > max(from_pos) OVER (PARTITION BY run_id)
)
SELECT task.run_id, task_id, coalesce(executable.name, 'Unknown') AS name, executable.guid, task.is_unowned,
    task_error.message_key AS error_key, counted.rows_written, counted.rows_read,
    -- Where one of the two events is not logged, the task's first or last message stands in for it.
    coalesce(task.start_utc, CASE WHEN run_start <= first_utc THEN first_utc END) AS start_utc,
    coalesce(task.end_utc, CASE WHEN run_status = 'Succeeded' THEN last_utc END) AS end_utc,
    CASE
        WHEN has_failed OR possible_cause.task_id IS NOT NULL THEN 'Failed'
        WHEN task.end_utc IS NOT NULL THEN 'Succeeded'
    END AS status
FROM task
JOIN executable USING (executable)
LEFT JOIN with_run USING (task_id)
LEFT JOIN possible_cause USING (task_id)
LEFT JOIN task_error USING (task_id)
LEFT JOIN (
    SELECT task_id, sum(rows_written) AS rows_written, sum(rows_read) AS rows_read FROM row_count GROUP BY task_id
) counted USING (task_id);

INSERT INTO source_component BY NAME
SELECT task_id, name, phase, TRY_CAST(milliseconds AS BIGINT) AS milliseconds
FROM timing WHERE TRY_CAST(timing.milliseconds AS BIGINT) IS NOT NULL;

INSERT INTO source_activity
SELECT upper(logged_exec::VARCHAR), max(last_utc), count(has_start) = 0
FROM execution_extent LEFT JOIN (SELECT DISTINCT exec, true AS has_start FROM package WHERE has_package_start) USING (exec)
GROUP BY logged_exec;

CREATE OR REPLACE TEMP VIEW source_text AS
SELECT run_id, text
FROM (SELECT message_key_of(message) AS message_key, log_place_of(position) AS place, message AS text FROM held_row)
JOIN (SELECT run_id, message_key, log_place_of(pos) AS place FROM span_message JOIN owner USING (span_id))
    USING (message_key, place);
