-- Says which tasks and runs failed.

-- Grain: one task or package visit whose messages matter: it logged a failure, or lacks a start or an end.
CREATE OR REPLACE TABLE said AS
WITH telling AS (
    SELECT visit_id FROM owner WHERE (is_visit OR visit_id < 0) AND (start_utc IS NULL OR end_utc IS NULL)
    UNION SELECT visit_id FROM detail WHERE is_failure(kind)
), told AS (
    SELECT coalesce(task_id, visit_id) AS task_id, min(utc) AS first_utc, max(utc) AS last_utc,
        bool_or(is_failure(kind)) AS has_failed,
        bool_and(kind = 'warning'::event_kind) AS only_warns
    FROM detail SEMI JOIN telling USING (visit_id) LEFT JOIN loose_task USING (visit_id)
    GROUP BY ALL
)
SELECT told.*, node, run_id, is_unowned FROM owner JOIN told ON visit_id = task_id;

-- Grain: one package run. Where no datacode gives its outcome, any failure or unfinished task in it does.
CREATE OR REPLACE TABLE outcome AS
WITH failure AS (
    SELECT DISTINCT run_id FROM said WHERE has_failed
), cut_short AS (
    SELECT run_id FROM owner SEMI JOIN (FROM package WHERE result IS NULL) USING (run_id) WHERE is_visit AND NOT is_package
    GROUP BY run_id HAVING count(end_utc) BETWEEN 1 AND count(*) - 1
)
SELECT package.run_id, parent_id, nullif(from_pos, 0) AS from_pos, nullif(to_pos, getvariable('never')) AS to_pos,
    failure.run_id IS NOT NULL AS logs_failure, CASE
    WHEN end_utc IS NULL THEN NULL
    WHEN result IN (0, 2) THEN 'Succeeded'
    WHEN result = 3 THEN 'Cancelled'
    WHEN result IS NOT NULL OR logs_failure THEN 'Failed'
    WHEN package.run_id IN (FROM cut_short) THEN 'Cancelled'
    ELSE 'Succeeded'
END AS status
FROM package LEFT JOIN parent USING (run_id) LEFT JOIN failure USING (run_id);

-- errors.sql replaces these two.
CREATE OR REPLACE TABLE run_error (run_id BIGINT, words UBIGINT);
CREATE OR REPLACE TABLE task_error (task_id BIGINT, words UBIGINT);

-- Whether it has work to do.
SELECT EXISTS (FROM event_name WHERE named_kind = 'error');
