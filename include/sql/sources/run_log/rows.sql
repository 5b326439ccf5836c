-- Gives each row its times in UTC and its outcome. to_utc_end is the clock of the ends.
--
-- Takes: run_row, $meanings, $running_words, $words
-- Changes: source_notice
-- Gives: source_error: one row of the log.
-- Gives: status_meaning: one status word in the rows, with what it means; NULL where nobody said.
-- Gives: entry_row: one row of the log.

-- Grain: one row of the log, with a key in place of its error.
CREATE OR REPLACE TABLE slim_row AS SELECT * EXCLUDE (error), error_key(error) AS error_key FROM run_row;

CREATE OR REPLACE TEMP VIEW source_error AS SELECT error_key(error) AS error_key, error AS text FROM run_row;

CREATE OR REPLACE TEMP VIEW logged_start AS
SELECT 0 AS log, row_id AS position, start_time AS row_time FROM slim_row WHERE NOT start_is_utc;

CREATE OR REPLACE TABLE status_meaning AS
SELECT status, getvariable('meanings')[list_position(getvariable('words'), lower(status))] AS meaning
FROM (SELECT DISTINCT status FROM slim_row WHERE status IS NOT NULL);

CREATE OR REPLACE TABLE entry_row AS
WITH timed AS (
    SELECT slim_row.*,
        CASE WHEN start_is_utc THEN start_time ELSE to_utc(start_time, second_pass := row_id >= clock_change.position) END
            AS start_utc,
        -- An end in the future may be a placeholder, so it shows no success.
        unless_future(CASE
            -- Across a change of the clocks, a start plus a duration is no time on them.
            WHEN isfinite(duration_sec) THEN start_utc + (end_time - start_time)
            WHEN end_is_utc THEN end_time
            ELSE to_utc_end(end_time, second_pass := to_utc_end(end_time) < start_utc) END) AS logged_end,
        CASE WHEN logged_end IS NULL AND list_contains(getvariable('running_words')::VARCHAR[], lower(status))
            THEN 'Running' ELSE status_meaning.meaning END AS meaning
    FROM slim_row LEFT JOIN status_meaning USING (status)
    LEFT JOIN clock_changes(logged_start) clock_change ON clock_change.hour = repeated_hour(start_time)
)
SELECT run_key(concat(row_id, '|', epoch_us(coalesce(start_time, end_time)), '|', label)) AS row_key,
    -- Only a row with no id has a name in its label: see tidy.sql.
    coalesce(starts_with(label, '|'), true) AS has_id,
    row_id, turn_in_file, package, task, item, execution, parent, error_key, has_error, status AS source_status, start_utc,
    -- Packages log -1 where they have no count.
    CASE WHEN row_total >= 0 THEN row_total END AS row_total, CASE WHEN rows_failed >= 0 THEN rows_failed END AS rows_failed,
    coalesce(start_utc, logged_end) AS first_seen, greatest(start_utc, logged_end) AS last_seen,
    CASE WHEN meaning IS DISTINCT FROM 'Running' THEN logged_end END AS end_utc,
    -- A row that says it is running goes on saying so after a crash, so that word settles nothing.
    CASE
        WHEN meaning IS NOT NULL THEN nullif(meaning, 'Running')
        WHEN has_error OR (status IS NOT NULL AND logged_end IS NOT NULL) THEN 'Failed'
        WHEN logged_end IS NOT NULL THEN 'Succeeded'
    END AS outcome,
    -- An event handler logs the package itself under the package's name.
    task IS NOT NULL AND plain_name(task) <> plain_name(package) AS is_task
FROM timed;

INSERT INTO source_notice
SELECT format('A duration of {} is no number and no time such as 01:02:03, or is over a year, so its end is unknown. '
    || 'Check the source''s duration column and duration_unit.', min(package))
FROM slim_row WHERE isnan(duration_sec) HAVING count(*) > 0;
DROP TABLE slim_row;

INSERT INTO source_notice
SELECT format('The status "{}" is unknown, so it counts as no success. List it under succeeded, failed, cancelled, '
    || 'skipped or running in the source''s statuses, as in statuses: {{failed: ["{}"]}}.', status, status)
FROM status_meaning WHERE meaning IS NULL;
