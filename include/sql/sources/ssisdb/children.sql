-- Finds the runs of child packages, and the run that each executable belongs to.
--
-- Takes: entry_run, package_end, reused_root, rooted_statistic, task_run_end
-- Gives: child_run: one run of a child package.
-- Gives: owned_statistic: one statistics row, with its package run.

-- Grain: one statistics row, with a `run_group` that is the same for all rows of a package run.
CREATE OR REPLACE TEMP VIEW grouped_statistic AS
SELECT rooted_statistic.*, hash(exec, root, CASE WHEN is_package AND reused_root.root IS NOT NULL THEN task_id ELSE end_id END,
    coalesce(open_run_number, 0)) AS run_group
FROM rooted_statistic LEFT JOIN reused_root USING (exec, root) LEFT JOIN task_run_end USING (task_id);

-- A child whose end is not logged is known only by its tasks.
CREATE OR REPLACE TABLE child_run AS
WITH ended AS MATERIALIZED (
    SELECT package_end.*, hash(exec, root, CASE WHEN reused_root.root IS NOT NULL THEN task_id END, 0::BIGINT) AS run_group
    FROM package_end LEFT JOIN reused_root USING (exec, root) WHERE NOT is_entry
), unended AS (
    SELECT run_group, exec, root, any_value(root_path) AS root_path, min(own.package) AS package,
        min(statistics_id) AS statistics_id, min(own.start_utc) AS first_task, bool_or(outcome = 1) AS has_failed_task
    FROM grouped_statistic own ANTI JOIN ended USING (run_group) JOIN entry_run USING (exec)
    WHERE NOT is_package AND own.plain_package <> entry_run.plain_package
    GROUP BY run_group, exec, root
), child AS (
    SELECT *, coalesce(start_utc, first_task) AS began FROM (FROM ended UNION ALL BY NAME FROM unended)
)
SELECT child.*, run_key(concat(entry_run.run_id, '|', plain_name(child.package), '|', root_path, '|',
    row_number() OVER (PARTITION BY exec, root ORDER BY began, statistics_id))) AS run_id
FROM child JOIN entry_run USING (exec);

CREATE OR REPLACE TABLE owned_statistic AS
SELECT own.task_id::BIGINT AS task_id, own.exec, coalesce(child.run_id, entry_run.run_id) AS run_id, is_package,
    own.plain_package, execution_path, executable_name, executable_guid, package_path, outcome, own.start_utc, own.end_utc
FROM grouped_statistic own JOIN entry_run USING (exec)
LEFT JOIN (SELECT run_group, run_id FROM child_run) child USING (run_group);
