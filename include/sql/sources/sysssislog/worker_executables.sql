-- Says which executables of an execution are a worker's, and not its caller's or those of another child.
--
-- Takes: executable_in_file, overlap_event, overlapping_package, package_call, span
-- Changes: worker
-- Gives: during_worker: one event, and one run of a worker that was open then.
-- Gives: worker_executable: one executable that belongs to a worker, or is that worker.

CREATE OR REPLACE TEMP VIEW worker_bucket AS
SELECT * RENAME (executable AS worker), unnest(generate_series(bucket_at(from_pos), bucket_at(last_pos))) AS bucket FROM worker;

CREATE OR REPLACE TEMP VIEW during_worker AS
SELECT event.*, run.* EXCLUDE (exec, bucket)
FROM overlap_event event JOIN worker_bucket run
    ON run.exec = event.exec AND bucket = bucket_at(pos) AND pos BETWEEN from_pos AND to_pos;

-- Grain: one executable, and the one that it follows. That is its caller, or the one that most often logs just before it.
CREATE OR REPLACE TABLE predecessor AS
WITH boundary_event AS (
    SELECT *, min(pos) OVER (PARTITION BY exec, executable) AS first_pos,
        count(*) OVER (PARTITION BY exec, executable, kind) AS spans, min(kind) OVER (PARTITION BY exec, executable) AS first_kind
    FROM overlap_event WHERE is_boundary(kind)
), vote AS (
    SELECT exec, executable, lag(executable) OVER log AS predecessor FROM boundary_event
    WINDOW log AS (PARTITION BY exec ORDER BY pos)
    QUALIFY kind = first_kind AND NOT is_package_boundary(kind) AND lag(first_pos) OVER log < first_pos
        AND lag(kind) OVER log <> 'PackageEnd'
        AND (spans > 1 OR seconds_apart(lag(pos) OVER log, pos) <= call_slack())
    UNION ALL
    SELECT exec, executable, caller FROM package_call
)
SELECT exec, executable, arg_max(predecessor, (votes, predecessor)) AS predecessor
FROM (SELECT *, count(*) AS votes FROM vote GROUP BY ALL) GROUP BY exec, executable;

CREATE OR REPLACE TABLE worker_executable AS
WITH RECURSIVE boundary_total AS (
    SELECT exec, executable, count(*) AS boundaries FROM overlap_event WHERE is_boundary(kind) GROUP BY ALL
), confined AS (
    -- It runs only while the worker does, and does not call it.
    SELECT exec, executable, worker FROM during_worker JOIN boundary_total USING (exec, executable)
    WHERE is_boundary(kind) AND hash(exec, executable, worker) NOT IN (SELECT hash(exec, caller, executable) FROM package_call)
    GROUP BY exec, executable, worker, boundaries HAVING count(DISTINCT row) = boundaries
), first_message AS (
    SELECT exec, executable, message_key, min(pos) AS pos
    FROM overlap_event WHERE is_message(kind) AND message_key IS NOT NULL GROUP BY ALL
), certain AS (
    -- What is sure to be a worker's: itself, and what its package file holds.
    SELECT exec, executable, executable AS worker FROM overlapping_package
    UNION
    SELECT exec, in_file.executable, overlapping_package.executable
    FROM overlapping_package JOIN executable_in_file own USING (executable)
    JOIN executable_in_file in_file USING (package_id, package_name) WHERE own.is_package
    UNION
    -- A task that logs no start or end is known by the worker's repeat of its messages.
    SELECT task.exec, task.executable, echo.executable
    FROM (FROM first_message ANTI JOIN boundary_total USING (exec, executable)) task
    JOIN (FROM first_message SEMI JOIN overlapping_package USING (exec, executable)) echo USING (exec, message_key)
    WHERE task.pos < echo.pos AND seconds_apart(task.pos, echo.pos) <= 1
    UNION
    -- Where no other package logs, there is nobody else.
    SELECT DISTINCT exec, overlap_event.executable, overlapping_package.executable
    FROM overlap_event JOIN overlapping_package USING (exec)
    WHERE exec IN (SELECT exec FROM span WHERE is_package GROUP BY exec HAVING count(DISTINCT executable) = 1)
), inside AS (
    -- And what follows any of those, if it runs only while the worker does.
    FROM certain
    UNION
    SELECT follower.exec, follower.executable, worker
    FROM inside JOIN predecessor follower ON follower.exec = inside.exec AND follower.predecessor = inside.executable
    WHERE hash(follower.exec, follower.executable, worker) IN (SELECT hash(exec, executable, worker) FROM confined)
)
-- A worker's child runs beside itself too, but is part of the worker.
FROM inside WHERE hash(exec, worker) NOT IN (SELECT hash(exec, executable) FROM inside WHERE executable <> worker);

DELETE FROM worker WHERE hash(exec, executable) NOT IN (SELECT hash(exec, worker) FROM worker_executable);
