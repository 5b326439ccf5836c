-- Moves each unit of stray events to the execution that it fits best. "Unticked columns" in docs/sources/sysssislog.md
-- gives the rules.
--
-- Takes: child_link, executable, executable_in_file, host, possible_match, run_extent, run_extent_bucket, span,
--     stray_call, stray_to_place, $rebuild_from
-- Changes: event, exec_with_strays, guessed_executable, made_up_exec, source_notice

-- Grain: an execution, and an executable that it has logged or that its package file holds.
CREATE OR REPLACE TABLE known_executable AS
WITH logged AS (
    SELECT DISTINCT exec, executable FROM event ANTI JOIN guessed_executable USING (exec, executable)
    WHERE exec IS NOT NULL AND kind <> 'OnPreValidate'::event_kind AND event.row NOT IN (SELECT row FROM stray_to_place)
)
SELECT exec, other AS executable FROM logged JOIN possible_match USING (executable)
WHERE NOT EXISTS (FROM executable blank WHERE blank.executable IN (logged.executable, other) AND name IS NULL AND guid IS NULL)
UNION
SELECT exec, executable FROM run_extent JOIN executable_in_file
    ON plain_name(name) = plain_name(package_name) AND coalesce(guid = package_id, true);

-- Grain: one unit, and one execution with a run that could have logged it. `relayed_by` is the parent that logged it for a
-- child, if any. It can then be any child's, or that of one inside the parent's own execution.
CREATE OR REPLACE TABLE stray_candidate AS
WITH unit AS (
    SELECT hash(exec, executable, pair_pos) AS unit, exec AS relayed_by, executable, pair_pos AS from_pos, max(pos) AS to_pos,
        min(kind) AS kind, arg_min(host, pos) AS host, min(message_key) AS message_key
    FROM stray_to_place GROUP BY exec, executable, pair_pos
), around AS (
    SELECT unit.* EXCLUDE (host), run_extent.exec, min(first_pos) AS first_pos, count_if(first_pos <= from_pos) AS open_runs,
        min(first_pos) FILTER (first_pos > from_pos) AS next_start,
        bool_and(has_ended) AS has_ended, bool_or(result = 1) AS has_failed
    FROM unit JOIN host USING (host)
    JOIN run_extent_bucket run_extent ON bucket = bucket_at(from_pos) AND is_validation = (kind = 'OnPreValidate'::event_kind)
        AND (first_pos <= from_pos OR (NOT is_boundary(kind) AND seconds_apart(from_pos, first_pos) < lead_in))
        -- A parent's copy can be a second late.
        AND (to_pos <= last_pos OR (relayed_by IS NOT NULL AND seconds_apart(last_pos, to_pos) <= 1 AND from_pos <= last_pos))
    WHERE coalesce(lower(run_extent.computer) = lower(host.computer), true)
        AND (relayed_by IS NULL OR relayed_by = run_extent.exec
            OR hash(relayed_by, run_extent.exec) IN (SELECT hash(exec, child_exec) FROM child_link))
    GROUP BY ALL
), open_span AS (
    SELECT exec, other AS executable, from_pos, max(to_pos) AS to_pos FROM span JOIN possible_match USING (executable)
    WHERE hash(exec, executable) NOT IN (SELECT hash(exec, executable) FROM stray_to_place)
        AND other IN (SELECT executable FROM stray_to_place)
    GROUP BY ALL
)
SELECT around.*, known_executable.exec IS NOT NULL AS is_known,
    is_known AND coalesce(open_span.to_pos >= around.to_pos, false) AS is_open,
    hash(around.exec, around.executable, around.from_pos) IN (
        SELECT hash(exec, executable, pair_pos) FROM stray_call JOIN child_link USING (child_exec)) AS is_caller
FROM around LEFT JOIN known_executable USING (exec, executable)
ASOF LEFT JOIN open_span
    ON open_span.exec = around.exec AND open_span.executable = around.executable AND around.from_pos >= open_span.from_pos;

INSERT INTO exec_with_strays SELECT DISTINCT exec FROM stray_candidate WHERE relayed_by IS NULL AND kind <> 'OnPreValidate';

-- Of a task that it does not know, a child takes no custom entry from its parent, nor a start or end if it logs those.
DELETE FROM stray_candidate
WHERE NOT is_known AND relayed_by <> exec AND (kind IN ('RowsSent', 'ComponentTime', 'Other')
    OR hash(exec, kind) IN (SELECT DISTINCT hash(exec, kind) FROM event WHERE NOT is_user AND is_boundary(kind)));

-- Grain: one unit, and an execution that fits it best.
CREATE OR REPLACE TABLE best_fit AS
WITH echoed AS (
    -- SSIS repeats a message under the name of its package.
    SELECT *, message_key IS NOT NULL AND bool_or(is_known) OVER (
        PARTITION BY exec, message_key ORDER BY second_of(from_pos) RANGE BETWEEN CURRENT ROW AND 1 FOLLOWING) AS is_echoed
    FROM stray_candidate
), best AS MATERIALIZED (
    -- A run that has not begun takes only what names it.
    FROM echoed WHERE open_runs > 0 OR is_known OR is_echoed
    QUALIFY rank() OVER (PARTITION BY unit ORDER BY
        -- Validation belongs to the next run to start.
        CASE WHEN kind = 'OnPreValidate' AND is_known THEN next_start END,
        is_open DESC, is_caller DESC, is_known DESC, is_echoed DESC, open_runs > 0 DESC,
        -- A run with no end may be dead. But a failure is sooner its own than that of a run which ended well.
        CASE WHEN is_failure(kind) AND has_failed THEN 1 WHEN is_failure(kind) AND has_ended THEN 3
            WHEN has_ended THEN 1 ELSE 2 END,
        CASE WHEN NOT has_ended THEN first_pos END DESC) = 1
)
-- A parent waits while its child runs, unless another child shares the parent's execution.
FROM best WHERE open_runs > 1 OR hash(unit, exec) NOT IN (
    SELECT hash(unit, child_link.exec) FROM best child JOIN child_link ON child_exec = child.exec);

-- Grain: one unit, and an execution that gets it. Of several that fit, the oldest does. A failure goes to them all.
CREATE OR REPLACE TABLE stray_choice AS
WITH counted AS (
    SELECT *, count(*) OVER (PARTITION BY unit) > 1 AND NOT is_known AS is_guess FROM best_fit
    QUALIFY is_failure(kind) OR row_number() OVER (PARTITION BY unit ORDER BY first_pos) = 1
)
SELECT DISTINCT unit, executable, CASE WHEN is_guess THEN coalesce(relayed_by, exec) ELSE exec END AS exec, is_guess FROM counted;

INSERT INTO guessed_executable SELECT DISTINCT exec, executable FROM stray_choice WHERE is_guess;

-- Grain: one stray event that is kept, with its execution. Failures outside any run, as in validation, make a run for
-- each minute.
CREATE OR REPLACE TABLE placed_stray AS
SELECT part.row, stray_choice.exec IS NULL AND part.exec IS NULL AS is_outside,
    coalesce(stray_choice.exec, part.exec, new_exec(concat(second_of(pos) // 60))) AS exec
FROM stray_to_place part LEFT JOIN stray_choice ON unit = hash(part.exec, part.executable, pair_pos)
WHERE NOT is_outside OR is_failure(kind);

INSERT INTO made_up_exec SELECT DISTINCT exec, NULL::UUID FROM placed_stray WHERE is_outside;

INSERT INTO source_notice
SELECT DISTINCT 'Task events that have no executionid and lie in no package run are left out. '
    || 'Tick ExecutionID in the logging dialog.'
FROM stray_to_place ANTI JOIN placed_stray USING (row)
WHERE exec IS NULL AND kind = 'OnPreExecute' AND pos >= pos_at(getvariable('rebuild_from'));

INSERT INTO event BY NAME
SELECT event.* REPLACE (new_row() AS row, placed.exec AS exec, false AS is_user) FROM event JOIN placed_stray placed USING (row);
DELETE FROM event WHERE row IN (SELECT row FROM stray_to_place);
