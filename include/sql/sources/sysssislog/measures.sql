-- Row counts and component times. SSIS logs such a message again for each container and package around
-- the task; only the first counts.
--
-- Takes: executable_in_file, loose_task, owner, package, parent, span_message
-- Gives: row_count: any number of row counts of a task.
-- Gives: timing: one timing of a component.

-- Grain: one run and the top-level run above it.
CREATE OR REPLACE TABLE run_root AS
WITH RECURSIVE down AS (
    SELECT run_id, run_id AS root_id FROM package ANTI JOIN parent USING (run_id)
    UNION ALL
    SELECT child.run_id, root_id FROM down JOIN parent child ON child.parent_id = down.run_id
)
FROM down;

-- Grain: one message with a row count or timing. It is an echo, one of those repeats, if it follows the same text within
-- a second, under an executable that encloses the one before.
CREATE OR REPLACE TABLE logged_measure AS
WITH logged AS (
    SELECT row, span_message.executable, pos, message_key AS text, root_id, run_id, is_unowned, is_package,
        CASE WHEN is_span THEN from_pos END AS from_pos, CASE WHEN is_span THEN to_pos END AS to_pos
    FROM span_message JOIN owner USING (span_id) LEFT JOIN run_root USING (run_id)
    WHERE is_measure(kind) AND message_key IS NOT NULL
), chained AS (
    SELECT *, first_value(executable) OVER chain AS first_executable,
        lag(executable) OVER chain AS executable_before, lag(pos) OVER chain AS pos_before,
        lag(is_package) OVER chain AS follows_package,
        lag(coalesce(nullif(from_pos, no_start_pos()), pos)) OVER chain AS from_before,
        lag(coalesce(nullif(to_pos, no_end_pos()), pos)) OVER chain AS to_before
    FROM logged
    WINDOW chain AS (PARTITION BY hash(root_id, text) ORDER BY pos ROWS UNBOUNDED PRECEDING)
)
SELECT row, pos, text, root_id, run_id, is_unowned, is_package, follows_package, from_pos, to_pos, (
    second_of(pos) - second_of(pos_before) <= 1 AND executable <> first_executable
        AND (executable <> executable_before OR is_package)
    AND CASE WHEN from_pos IS NULL THEN NOT follows_package ELSE from_pos <= from_before AND to_pos >= to_before END
    AND executable NOT IN (SELECT executable FROM executable_in_file WHERE task_type = 'Data Flow')
) IS TRUE AS is_echo
FROM chained;

-- A data flow that only happened to run around another looks like its container, and its own message like an echo. But
-- the package echoes each original once. Where it has more echoes than there are originals, that many are originals after
-- all.
UPDATE logged_measure SET is_echo = false
WHERE is_echo AND NOT is_package AND row IN (
    SELECT unnest(list_slice(list(row ORDER BY pos) FILTER (is_echo AND NOT is_package AND NOT follows_package), 1, missing))
    FROM logged_measure JOIN (
        -- Originals whose package is unknown cannot be counted by run.
        SELECT run_id, text, count_if(is_package AND is_echo) - count_if(NOT is_package AND (NOT is_echo OR follows_package))
            AS missing
        FROM logged_measure ANTI JOIN (FROM logged_measure WHERE is_unowned) USING (root_id, text)
        GROUP BY run_id, text HAVING missing > 0 AND bool_or(NOT is_echo AND NOT is_package)
    ) USING (run_id, text)
    GROUP BY run_id, text, missing
);

-- A child that nothing links to its parent is echoed there all the same.
UPDATE logged_measure SET is_echo = true
WHERE NOT is_echo AND row IN (
    SELECT outside.row
    FROM logged_measure outside
    JOIN (
        SELECT *, second_of(pos) + unnest([0, 1]) AS second FROM logged_measure WHERE is_package AND run_id = root_id
    ) child ON child.text = outside.text AND second = second_of(outside.pos) AND child.root_id <> outside.root_id
    WHERE outside.pos > child.pos AND outside.from_pos < child.from_pos
        AND outside.to_pos >= coalesce(nullif(child.to_pos, no_end_pos()), child.pos)
);

-- Grain: one original message, and the run whose rows it counts.
CREATE OR REPLACE TABLE original_measure AS
WITH package_echo AS (
    -- Where the task's package is unknown, the package's echo still says whose rows they are.
    SELECT task.row, arg_min(echo.run_id, echo.pos) AS run_id
    FROM logged_measure task JOIN logged_measure echo USING (root_id, text)
    WHERE task.is_unowned AND echo.is_package AND echo.pos > task.pos AND second_of(echo.pos) - second_of(task.pos) <= 1
    GROUP BY task.row
)
SELECT span_id, coalesce(task_id, span_id) AS task_id, coalesce(package_echo.run_id, original.run_id) AS run_id, kind,
    CASE WHEN kind = 'RowsWritten'::event_kind THEN last_number(measure_text) END AS rows_written,
    CASE WHEN kind <> 'RowsWritten'::event_kind THEN measure_text END AS message
FROM span_message JOIN (SELECT row, run_id FROM logged_measure WHERE NOT is_echo) original USING (row)
LEFT JOIN package_echo USING (row) LEFT JOIN loose_task USING (span_id)
WHERE is_measure(kind);

DROP TABLE logged_measure;

-- OnPipelineRowsSent logs each buffer on each path, and a row crosses many paths, so it is summed per path, and the
-- busiest path is taken as the rows read.
CREATE OR REPLACE TABLE row_count AS
WITH path AS (
    SELECT task_id, run_id, sum(last_number(message)) AS rows_sent FROM original_measure WHERE kind = 'RowsSent'::event_kind
    GROUP BY task_id, run_id, regexp_replace(message, '\d+\s*$', '')
)
SELECT task_id, run_id, rows_written, NULL::BIGINT AS rows_read FROM original_measure WHERE kind = 'RowsWritten'::event_kind
UNION ALL SELECT task_id, run_id, NULL, max(rows_sent)::BIGINT FROM path GROUP BY task_id, run_id;

-- From 2012 on, the word component, the quotes and the id can be missing. An id follows a quote: any other number in
-- brackets is part of the name.
CREATE OR REPLACE TABLE timing AS
SELECT task_id, unnest(regexp_extract(message,
    '^\s*(?:The component |The |[^"«“„]*["«“„]\s*)?"?(.+?)\s*(?:["»”“] \(\d+\)\D*?|["»”“]? spent )(\d+)\D*?'
        || '(Validate|PreExecute|ProcessInput|PrimeOutput|PostExecute)',
    ['name', 'milliseconds', 'phase']))
-- A parent that shares the execution repeats the very same row.
FROM (SELECT DISTINCT span_id, task_id, message FROM original_measure WHERE kind = 'ComponentTime'::event_kind);
