-- Finds the run of each task whose package's root serves several runs in an execution.
--
-- Takes: entry_run, package_end, reused_root, rooted_statistic
-- Gives: task_run_end: one task under a reused root, with its run.

CREATE OR REPLACE TABLE reused_task AS
SELECT task_id, exec, root, path_id, in_handler, start_utc, end_utc, outcome
FROM rooted_statistic SEMI JOIN reused_root USING (exec, root)
WHERE NOT is_package;

-- Grain: one such task, and one ended run that encloses it.
CREATE OR REPLACE TABLE enclosure AS
SELECT task.task_id, run.task_id AS end_id, path_id, in_handler, {
    fails_alone: task.outcome = 1 AND run.outcome <> 1,
    fit_cost: fit_cost(least(seconds_between(run.start_utc, task.start_utc), seconds_between(task.end_utc, run.end_utc)),
        seconds_between(run.start_utc, run.end_utc)),
    end_utc: task.end_utc
} AS fit
FROM reused_task task
JOIN (SELECT *, unnest(buckets(start_utc, end_utc)) AS bucket FROM package_end SEMI JOIN reused_root USING (exec, root)) run
    ON run.exec = task.exec AND run.root = task.root AND bucket = bucket_of(task.start_utc)
    AND run.start_utc <= task.start_utc AND run.end_utc >= task.end_utc;

CREATE OR REPLACE TEMP VIEW possible_run AS
SELECT task_id AS left_id, hash(end_id, path_id) AS right_id, fit AS cost FROM enclosure WHERE NOT in_handler;

-- `end_id` is the statistics row of that run's end. Where no ended run has room for the task, its run has not ended, and
-- the n-th such task of a path is taken to be of the n-th such run.
CREATE OR REPLACE TABLE task_run_end AS
WITH matched AS (
    SELECT task_id, end_id FROM enclosure
    JOIN greedy_matching(possible_run) ON left_id = task_id AND right_id = hash(end_id, path_id)
), nearest AS (
    SELECT task.task_id, coalesce(tightest, run.task_id) AS nearest_id
    FROM reused_task task
    LEFT JOIN (SELECT task_id, arg_min(end_id, (fit, end_id)) AS tightest FROM enclosure GROUP BY task_id) USING (task_id)
    ASOF LEFT JOIN (FROM package_end SEMI JOIN reused_root USING (exec, root)) run
        ON run.exec = task.exec AND run.root = task.root AND task.start_utc >= run.start_utc
), placed AS (
    -- In an execution that ran to its end (4 failed, 7 succeeded, 9 completed), every child has ended.
    SELECT task.*, coalesce(end_id, CASE WHEN in_handler OR status IN (4, 7, 9) THEN nearest_id END) AS end_id
    FROM reused_task task JOIN entry_run USING (exec) JOIN nearest USING (task_id) LEFT JOIN matched USING (task_id)
)
SELECT task_id, end_id, CASE WHEN end_id IS NOT NULL THEN 0 WHEN in_handler THEN 1
    ELSE row_number() OVER (PARTITION BY exec, path_id, end_id ORDER BY start_utc, task_id) END AS open_run_number
FROM placed;
