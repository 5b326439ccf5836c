-- Gives each row its times in UTC and its outcome. to_utc_end is the clock of the ends.

CREATE OR REPLACE TABLE logged AS SELECT * EXCLUDE (error), error_key(error) AS error_key FROM run_row;
CREATE OR REPLACE TEMP VIEW source_error AS SELECT error_key(error) AS error_key, error AS text FROM run_row;

CREATE OR REPLACE TEMP VIEW logged_start AS
SELECT 0 AS log, row_id AS position, start_time AS row_time FROM logged WHERE NOT start_is_utc;

-- Grain: one status word in the rows, with what it means; NULL where nobody said.
CREATE OR REPLACE TABLE word AS
SELECT status, getvariable('meanings')[list_position(getvariable('words'), lower(status))] AS meaning
FROM (SELECT DISTINCT status FROM logged WHERE status IS NOT NULL);

-- Grain: one row of the log.
CREATE OR REPLACE TABLE entry_row AS
WITH timed AS (
    SELECT logged.*,
        CASE WHEN start_is_utc THEN start_time ELSE to_utc(start_time, second_pass := row_id >= turn.position) END
            AS start_utc,
        -- An end in the future may be a placeholder, so it shows no success.
        believed(CASE
            -- Across a change of the clocks, a start plus a duration is no time on them.
            WHEN isfinite(duration_sec) THEN start_utc + (end_time - start_time)
            WHEN end_is_utc THEN end_time
            ELSE to_utc_end(end_time, second_pass := to_utc_end(end_time) < start_utc) END) AS logged_end,
        CASE WHEN logged_end IS NULL AND list_contains(getvariable('running_words')::VARCHAR[], lower(status))
            THEN 'Running' ELSE word.meaning END AS meaning
    FROM logged LEFT JOIN word USING (status)
    LEFT JOIN clock_turns(logged_start) turn ON turn.hour = repeated_hour(start_time)
)
SELECT run_key(concat(row_id, '|', epoch_us(coalesce(start_time, end_time)), '|', label)) AS row_key,
    row_id, coalesce(label[1] = '|', true) AS has_id, turn_in_file, package, task, item, execution, parent, error_key, has_error, status AS source_status, start_utc,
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
FROM logged WHERE isnan(duration_sec) HAVING count(*) > 0;
DROP TABLE logged;

INSERT INTO source_notice
SELECT format('The status "{}" is unknown, so it counts as no success. List it under succeeded, failed, cancelled, '
    || 'skipped or running in the source''s statuses, as in statuses: {{failed: ["{}"]}}.', status, status)
FROM word WHERE meaning IS NULL;
