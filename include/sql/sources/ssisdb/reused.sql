-- Finds the run of each task whose package's path serves several runs in an execution.

CREATE OR REPLACE TABLE reused_task AS
SELECT task_id, exec, root, spot, in_handler, start_utc, end_utc, outcome FROM logged SEMI JOIN reused_root USING (exec, root)
WHERE NOT is_package;

-- Grain: one such task, and one ended run that encloses it. Joining by five minutes keeps a long loop from meeting itself.
CREATE OR REPLACE TABLE enclosure AS
SELECT task.task_id, run.task_id AS end_id, spot, in_handler, {
    fails_alone: task.outcome = 1 AND run.outcome <> 1,
    misfit: misfit(least(seconds_between(run.start_utc, task.start_utc), seconds_between(task.end_utc, run.end_utc)),
        seconds_between(run.start_utc, run.end_utc)),
    end_utc: task.end_utc
} AS fit
FROM reused_task task
JOIN (SELECT *, unnest(slots(start_utc, end_utc)) AS slot FROM package_end SEMI JOIN reused_root USING (exec, root)) run
    ON run.exec = task.exec AND run.root = task.root AND slot = slot_of(task.start_utc)
    AND run.start_utc <= task.start_utc AND run.end_utc >= task.end_utc;

CREATE OR REPLACE TEMP VIEW possible_home AS
SELECT task_id AS one, hash(end_id, spot) AS other, fit AS cost FROM enclosure WHERE NOT in_handler;

-- Grain: one such task, with the end of its run. Where no ended run has room for it, its run has not ended,
-- and the n-th such task of a path is taken to be of the n-th such run.
CREATE OR REPLACE TABLE task_home AS
WITH matched AS (
    SELECT task_id, end_id FROM enclosure JOIN best_pairs(possible_home) ON one = task_id AND other = hash(end_id, spot)
), nearest AS (
    SELECT task.task_id, coalesce(tightest, run.task_id) AS nearest_id
    FROM reused_task task
    LEFT JOIN (SELECT task_id, arg_min(end_id, (fit, end_id)) AS tightest FROM enclosure GROUP BY task_id) USING (task_id)
    ASOF LEFT JOIN (FROM package_end SEMI JOIN reused_root USING (exec, root)) run
        ON run.exec = task.exec AND run.root = task.root AND task.start_utc >= run.start_utc
), placed AS (
    -- In an execution that ran to its end, every child has ended.
    SELECT task.*, coalesce(end_id, CASE WHEN in_handler OR status IN (4, 7, 9) THEN nearest_id END) AS end_id
    FROM reused_task task JOIN entry_run USING (exec) JOIN nearest USING (task_id) LEFT JOIN matched USING (task_id)
)
SELECT task_id, end_id, CASE WHEN end_id IS NOT NULL THEN 0 WHEN in_handler THEN 1
    ELSE row_number() OVER (PARTITION BY exec, spot, end_id ORDER BY start_utc, task_id) END AS open_turn
FROM placed;
