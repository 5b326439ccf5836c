-- Says which package run each task belongs to, and which run is whose parent.
--
-- Takes: child_link, executable_in_file, guessed_executable, loose_event, package, run_part, shared_owner, shared_parent
-- Changes: span
-- Gives: owner: one run_part, or one package's own span, with its run.
-- Gives: loose_task: one loose event, with its task.
-- Gives: parent: one run with a parent.

CREATE OR REPLACE TEMP VIEW loose_failure AS SELECT span_id FROM loose_event WHERE is_failure(kind);

-- What a task logs before the run starts is validation, and counts only if it fails.
CREATE OR REPLACE TABLE owner AS
WITH owned AS (
    SELECT run_part.*, run_id, false AS is_unowned FROM run_part JOIN package USING (exec)
    WHERE NOT shares_execution AND (is_span OR run_part.from_pos >= package.from_pos OR run_part.span_id IN (FROM loose_failure))
    UNION ALL SELECT run_part.*, run_id, is_unowned FROM run_part JOIN shared_owner USING (span_id)
)
SELECT owned.* EXCLUDE (exec) REPLACE (is_unowned OR guess.executable IS NOT NULL AS is_unowned), false AS is_package
FROM owned LEFT JOIN (SELECT DISTINCT * FROM guessed_executable) guess USING (exec, executable)
UNION ALL SELECT span_id, executable, from_pos, to_pos, true, start_utc, end_utc, run_id, false, true
FROM package WHERE NOT lacks_package_events;

-- The loose events of one executable and run make one task.
CREATE OR REPLACE TABLE loose_task AS
SELECT span_id, min(span_id) OVER (PARTITION BY run_id, executable, is_unowned) AS task_id FROM owner WHERE is_loose(span_id);

-- A grandparent logs the child's start too, so the latest to start is the parent. With no such row, an Execute Package
-- task that names the child and encloses it will do.
CREATE OR REPLACE TABLE parent AS
WITH possible_parent AS (
    SELECT run_id, parent_id, 1 AS strength FROM shared_parent WHERE parent_id IS NOT NULL
    UNION ALL
    SELECT child.run_id, owner.run_id, 1
    FROM child_link JOIN owner ON owner.span_id = link_id(child_link.exec, child_link.pos) AND NOT is_span
    JOIN package child ON child.exec = child_exec AND (child.from_pos = child_pos OR NOT shares_execution)
    UNION ALL
    SELECT child.run_id, owner.run_id, 0
    FROM span JOIN executable_in_file USING (executable) JOIN owner USING (span_id)
    JOIN package child ON plain_name(child.name) = plain_name(child_package) AND child.exec <> span.exec
        AND child.start_utc >= span.start_utc
        AND coalesce(child.end_utc, child.start_utc) <= coalesce(span.end_utc, span.start_utc + INTERVAL 1 HOUR)
    WHERE child_package IS NOT NULL
)
SELECT possible_parent.run_id, arg_max(parent_id, (strength, from_pos, parent_id)) AS parent_id
FROM possible_parent JOIN package ON package.run_id = parent_id
WHERE possible_parent.run_id <> parent_id
GROUP BY possible_parent.run_id;

DROP TABLE span;
