-- Finds the runs of child packages, and the run that each executable belongs to.

-- Grain: one statistics row, with a number that is the same for all rows of a package run.
CREATE OR REPLACE TEMP VIEW homed AS
SELECT logged.*, hash(exec, root, CASE WHEN is_package AND reused_root.root IS NOT NULL THEN task_id ELSE end_id END,
    coalesce(open_turn, 0)) AS home
FROM logged LEFT JOIN reused_root USING (exec, root) LEFT JOIN task_home USING (task_id);

-- Grain: one run of a child package. A child whose end is not logged is known only by its tasks.
CREATE OR REPLACE TABLE child_run AS
WITH ended AS MATERIALIZED (
    SELECT package_end.*, hash(exec, root, CASE WHEN reused_root.root IS NOT NULL THEN task_id END, 0::BIGINT) AS home
    FROM package_end LEFT JOIN reused_root USING (exec, root) WHERE NOT is_entry
), unended AS (
    SELECT home, exec, root, any_value(root_path) AS root_path, min(homed.package) AS package,
        min(statistics_id) AS statistics_id, min(homed.start_utc) AS first_task, bool_or(outcome = 1) AS has_failed_task
    FROM homed ANTI JOIN ended USING (home) JOIN entry_run USING (exec)
    WHERE NOT is_package AND homed.plain_package <> entry_run.plain_package
    GROUP BY home, exec, root
), child AS (
    SELECT *, coalesce(start_utc, first_task) AS began FROM (FROM ended UNION ALL BY NAME FROM unended)
)
SELECT child.*, run_key(concat(entry_run.run_id, '|', plain_name(child.package), '|', root_path, '|',
    row_number() OVER (PARTITION BY exec, root ORDER BY began, statistics_id))) AS run_id
FROM child JOIN entry_run USING (exec);

-- Grain: one statistics row, with its package run.
CREATE OR REPLACE TABLE owned AS
SELECT homed.task_id::BIGINT AS task_id, homed.exec, coalesce(child.run_id, entry_run.run_id) AS run_id, is_package,
    homed.plain_package, execution_path, executable_name, executable_guid, package_path, outcome, homed.start_utc, homed.end_utc
FROM homed JOIN entry_run USING (exec) LEFT JOIN (SELECT home, run_id FROM child_run) child USING (home);
