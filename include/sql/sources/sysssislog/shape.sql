-- Fills the common shape.

-- Grain: one task or package visit whose messages matter: it logged an error, or lacks a start or an end.
CREATE OR REPLACE TABLE said AS
WITH telling AS (
    SELECT visit_id FROM owner WHERE (is_visit OR visit_id < 0) AND (start_utc IS NULL OR end_utc IS NULL)
    UNION SELECT visit_id FROM detail WHERE kind <= 'failed'::event_kind
), told AS (
    SELECT coalesce(task_id, visit_id) AS task_id, min(utc) AS first_utc, max(utc) AS last_utc,
        bool_or(kind <= 'failed'::event_kind) AS has_failed,
        bool_and(kind = 'warning'::event_kind) AS only_warns,
        min(CASE WHEN kind = 'error'::event_kind THEN pos END) AS error_pos,
        arg_min(CASE WHEN kind = 'error'::event_kind THEN message END, pos) AS error
    FROM detail SEMI JOIN telling USING (visit_id) LEFT JOIN loose_task USING (visit_id)
    GROUP BY ALL
)
SELECT told.*, node, run_id, is_unowned FROM owner JOIN told ON visit_id = task_id;

INSERT INTO source_run BY NAME
WITH first_error AS (
    SELECT run_id, arg_min(error, error_pos) AS error
    FROM said
    WHERE error_pos IS NOT NULL AND NOT is_unowned
    GROUP BY run_id
), validation AS (
    SELECT run_id, min(validate.utc) AS validation_utc
    FROM (SELECT exec, node, pos, utc FROM event WHERE kind = 'validate'::event_kind) validate
    JOIN package USING (exec, node)
    WHERE has_package_start AND pos < from_pos AND pos > previous_to_pos
    GROUP BY run_id
), total AS (
    SELECT run_id, sum(rows_written) AS rows_written, sum(rows_read) AS rows_read FROM row_count GROUP BY run_id
)
SELECT run_id, parent_id, from_pos AS log_order, name, guid, upper(exec::VARCHAR) AS execution_id,
    start_utc, end_utc, first_seen, CASE WHEN end_utc IS NULL THEN last_utc END AS last_seen,
    CASE
        WHEN end_utc IS NULL THEN NULL
        WHEN result IN (0, 2) THEN 'Succeeded'
        WHEN result = 3 THEN 'Cancelled'
        WHEN result IS NOT NULL OR first_error.run_id IS NOT NULL THEN 'Failed'
        ELSE 'Succeeded'
    END AS status,
    result IS NULL AS is_provisional,
    CASE WHEN start_utc >= validation_utc THEN seconds_between(validation_utc, start_utc) END AS validation_sec,
    rows_written, rows_read, computer, operator, error
FROM package LEFT JOIN parent USING (run_id) LEFT JOIN first_error USING (run_id)
LEFT JOIN validation USING (run_id) LEFT JOIN total USING (run_id);

INSERT INTO source_task BY NAME
WITH task AS (
    SELECT visit_id AS task_id, run_id, is_unowned, node, start_utc, end_utc FROM owner WHERE is_visit AND NOT is_package
    UNION ALL
    SELECT task_id, run_id, is_unowned, node, first_utc, last_utc FROM said
    WHERE task_id < 0 AND NOT only_warns AND node NOT IN (SELECT node FROM filed_node WHERE is_package)
), told AS (
    SELECT said.*, run.start_utc AS run_start, run.status AS run_status FROM source_run run JOIN said USING (run_id)
)
SELECT task.run_id, task_id, node.name, node.guid, task.is_unowned, error,
    counted.rows_written, counted.rows_read,
    -- Where one of the two events is not logged, the task's first or last message stands in for it.
    coalesce(task.start_utc, CASE WHEN run_start <= first_utc THEN first_utc END) AS start_utc,
    coalesce(task.end_utc, CASE WHEN run_status = 'Succeeded' THEN last_utc END) AS end_utc,
    CASE WHEN has_failed THEN 'Failed' WHEN task.end_utc IS NOT NULL THEN 'Succeeded' END AS status
FROM task
JOIN node USING (node)
LEFT JOIN told USING (task_id)
LEFT JOIN (
    SELECT task_id, sum(rows_written) AS rows_written, sum(rows_read) AS rows_read FROM row_count GROUP BY task_id
) counted USING (task_id);

INSERT INTO source_component BY NAME
SELECT task_id, name, phase, TRY_CAST(milliseconds AS BIGINT) AS milliseconds
FROM timing WHERE TRY_CAST(timing.milliseconds AS BIGINT) IS NOT NULL;

INSERT INTO source_activity
SELECT upper(exec::VARCHAR), last_utc, has_start IS NULL
FROM execution LEFT JOIN (SELECT DISTINCT exec, true AS has_start FROM package WHERE has_package_start) USING (exec);

INSERT INTO source_notice SELECT 'Rows whose executionid is no GUID are left out.' FROM execution WHERE exec IS NULL;

CREATE OR REPLACE TEMP VIEW source_text AS SELECT run_id, message AS text FROM detail JOIN owner USING (visit_id);
