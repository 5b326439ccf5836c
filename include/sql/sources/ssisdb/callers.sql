-- Finds the run that started each child package. Microsoft does not document a child's execution_path: it may begin with
-- its caller's, or start afresh.
--
-- Takes: child_run, owned_statistic
-- Gives: caller: one child package run, with the run that started it.

-- A child with no row here was started by the entry.
CREATE OR REPLACE TABLE caller AS
WITH child AS (
    SELECT run_id, exec, package, began, end_utc, string_split(root_path, '\') AS parts FROM child_run
), path_prefix AS (
    SELECT run_id, exec, began, array_to_string(parts[:levels], '\') AS root_path, levels
    FROM (SELECT *, unnest(range(3, len(parts))) AS levels FROM child)
), by_path AS (
    -- The run whose root is the longest beginning of this one's.
    SELECT path_prefix.run_id, arg_max(parent.run_id, (levels, parent.began)) AS parent_id
    FROM path_prefix JOIN child_run parent USING (exec, root_path)
    WHERE parent.began <= path_prefix.began OR parent.end_utc IS NULL
    GROUP BY path_prefix.run_id
), afresh AS (
    -- The calling task ends right after the child. A join on the minute spares a long loop from comparing all its pairs.
    SELECT *, date_trunc('minute', end_utc) + unnest([INTERVAL 0 MINUTE, INTERVAL 1 MINUTE]) AS minute
    FROM child WHERE len(parts) <= 2
), by_time AS (
    -- The task that encloses it most tightly. Children that run side by side also enclose each other's time.
    SELECT afresh.run_id, arg_min(task.run_id, (task.end_utc - task.start_utc, task_id)) AS parent_id
    FROM afresh JOIN owned_statistic task ON task.exec = afresh.exec AND date_trunc('minute', task.end_utc) = minute
    LEFT JOIN child parent ON parent.run_id = task.run_id
    WHERE NOT is_package AND task.start_utc <= afresh.began AND task.end_utc >= afresh.end_utc
        AND task.plain_package <> plain_name(afresh.package)
        -- A parent is older than its child, which rules out a circle.
        AND coalesce(parent.began < afresh.began, true)
    GROUP BY afresh.run_id
)
FROM by_path UNION ALL FROM by_time;
