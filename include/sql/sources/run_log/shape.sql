-- Each row is a package run, or a task of one.
--
-- Takes: entry_row, $abandon_after, $longest_pause
-- Changes: source_run, source_task
-- Gives: placed_task: one task row, with the package's own row that it started in, if there is one.
-- Gives: orphan_task: one task row with no row of its package, and the run that it is taken to be of.

-- Where several runs of the package go side by side, a task takes the one with its item.
CREATE OR REPLACE TABLE placed_task AS
WITH task AS (
    SELECT *, concat(plain_name(package), '|', execution) AS package_execution FROM entry_row WHERE is_task
), own_of_item AS MATERIALIZED (
    SELECT concat(plain_name(package), '|', execution) AS package_execution, lower(item) AS item, first_seen,
        max(row_key) AS run_id, arg_max(CASE WHEN end_utc >= start_utc THEN end_utc + INTERVAL 1 SECOND
            ELSE first_seen + getvariable('abandon_after') END, row_key) AS takes_until
    FROM entry_row WHERE NOT is_task AND EXISTS (FROM task)
    GROUP BY ALL
), own AS (
    SELECT package_execution, first_seen, max(run_id) AS run_id, arg_max(takes_until, run_id) AS takes_until
    FROM own_of_item GROUP BY ALL
)
SELECT task.*,
    CASE WHEN task.first_seen < same.takes_until THEN same.run_id WHEN task.first_seen < own.takes_until
        THEN own.run_id END AS run_id
FROM task ASOF LEFT JOIN own ON own.package_execution = task.package_execution AND task.first_seen >= own.first_seen
ASOF LEFT JOIN own_of_item same
    ON same.package_execution = task.package_execution AND same.item = lower(task.item) AND task.first_seen >= same.first_seen;

-- An execution's tasks make a run; with no execution, a pause ends it.
CREATE OR REPLACE TABLE orphan_task AS
WITH following AS (
    SELECT * EXCLUDE (run_id), first_seen - max(last_seen) OVER (
        PARTITION BY package_execution ORDER BY first_seen, row_id, row_key
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS pause
    FROM placed_task WHERE run_id IS NULL
)
SELECT *, last_value(CASE WHEN pause IS NULL
        OR pause >= least(getvariable('abandon_after'), CASE WHEN execution IS NULL THEN getvariable('longest_pause') END)
    THEN row_key END IGNORE NULLS) OVER (PARTITION BY package_execution ORDER BY first_seen, row_id, row_key) AS run_id
FROM following;

INSERT INTO source_task BY NAME
SELECT run_id, task AS name, item, start_utc, end_utc, outcome AS status, row_total AS rows_written, rows_failed, error_key
FROM (FROM placed_task WHERE run_id IS NOT NULL UNION ALL BY NAME FROM orphan_task);

INSERT INTO source_run BY NAME
SELECT row_key AS run_id, row_id AS log_order, package AS name, item, execution AS execution_id, start_utc, end_utc,
    greatest(last_seen, tasks.last_task) AS last_seen, outcome AS status, source_status,
    coalesce(row_total, tasks.task_rows) AS rows_written, coalesce(rows_failed, tasks.task_rows_failed) AS rows_failed,
    coalesce(error_key, CASE WHEN outcome IS DISTINCT FROM 'Succeeded' THEN tasks.task_error END) AS error_key
FROM entry_row
LEFT JOIN (
    SELECT run_id AS row_key, sum(row_total) AS task_rows, sum(rows_failed) AS task_rows_failed, max(last_seen) AS last_task,
        arg_min(error_key, (first_seen, row_id)) AS task_error
    FROM placed_task GROUP BY run_id
) tasks USING (row_key)
WHERE NOT is_task;

-- A run that only its tasks tell of takes the worst outcome among the last attempts of each.
INSERT INTO source_run BY NAME
WITH attempt AS (
    SELECT *, row_number() OVER (
        PARTITION BY run_id, lower(task), lower(item)
        ORDER BY outcome IS NOT DISTINCT FROM 'Skipped', first_seen DESC, row_id DESC) = 1 AS is_last
    FROM orphan_task
), total AS (
    SELECT run_id, min(row_id) AS log_order, arg_min(package, (first_seen, row_id)) AS name,
        CASE WHEN count(item) = count(*) AND min(lower(item)) = max(lower(item)) THEN min(item) END AS item,
        any_value(execution) AS execution_id, min(start_utc) AS start_utc, min(first_seen) AS first_seen,
        max(last_seen) AS last_seen, max(end_utc) AS end_utc, sum(row_total) AS rows_written,
        sum(rows_failed) AS rows_failed, arg_min(error_key, (first_seen, row_id)) AS error_key,
        arg_max(source_status, (coalesce(outcome NOT IN ('Succeeded', 'Skipped'), true), outcome = 'Succeeded', first_seen,
            row_id))
            FILTER (is_last) AS source_status,
        worst_status(CASE WHEN is_last THEN outcome ELSE 'Skipped' END) AS status
    FROM attempt GROUP BY run_id
)
SELECT * REPLACE (CASE WHEN status IS NOT NULL THEN end_utc END AS end_utc), true AS is_provisional FROM total;
