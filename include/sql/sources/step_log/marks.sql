-- Puts the rows in order and into runs. A mark is one row of the log: the start of a job (step 0), or the end of a step.
--
-- Takes: step_mark, unread, $abandon_after, $failure_words, $first_steps, $longest_step, $step_order
-- Gives: job_spelling: one spelling of a job's name.
-- Gives: local_mark: one mark, however often it was written.
-- Gives: run_mark: one mark, with the number of its run among the job's runs here.
-- Gives: job_run: one run of a job.
-- Gives: step_sort_key(), names_failure()

CREATE OR REPLACE TABLE job_spelling AS
SELECT *, row_number() OVER (ORDER BY job, logged_job)::INTEGER AS spelling, plain_name(job) AS job_name,
    dense_rank() OVER (ORDER BY plain_name(job))::INTEGER AS job_id
FROM (SELECT job AS logged_job, renamed(job) AS job FROM (SELECT DISTINCT job FROM step_mark));

-- Orders the named steps of one instant.
CREATE OR REPLACE MACRO step_sort_key(name) AS
    (list_position(getvariable('step_order')::VARCHAR[], plain_name(name)), plain_name(name));

-- Only whole words and clear endings: Load errors can be an ordinary step.
CREATE OR REPLACE MACRO names_failure(name) AS list_contains(getvariable('failure_words'), plain_name(name))
    OR regexp_matches(plain_name(name), '^(error|failed|failure) ?(:|-|in |at )|[ _:-](failed|aborted)$');

-- Only the end of a named step has a step_name.
CREATE OR REPLACE TABLE local_mark AS
WITH logged AS (
    SELECT job_id, row_time, spelling, list_contains(getvariable('first_steps'), plain_name(step_name)) AS is_start,
        CASE WHEN is_start THEN 0 ELSE step END AS number, CASE WHEN NOT is_start THEN renamed(step_name) END AS name
    FROM step_mark JOIN job_spelling ON logged_job = step_mark.job
)
SELECT job_id, number AS step, row_time, min(spelling) AS spelling, min(name) AS step_name
FROM logged GROUP BY job_id, number, row_time, plain_name(name);

-- A named step's number is its place among the steps since the job's start, or since a long pause.
CREATE OR REPLACE TABLE local_mark AS
WITH paused AS (
    SELECT *, row_number() OVER in_order AS place,
        step = 0 OR row_time - lag(row_time) OVER in_order >= getvariable('abandon_after') / 2 AS opens
    FROM local_mark SEMI JOIN (FROM local_mark WHERE step IS NULL) USING (job_id)
    WINDOW in_order AS (PARTITION BY job_id ORDER BY row_time, step NULLS LAST, step_sort_key(step_name))
), stretched AS (
    SELECT *, count(*) FILTER (opens) OVER (PARTITION BY job_id ORDER BY place) AS stretch FROM paused
)
FROM local_mark WHERE step IS NOT NULL
UNION ALL
SELECT job_id, (row_number() OVER (PARTITION BY job_id, stretch ORDER BY place))::INTEGER, row_time, spelling, step_name
FROM stretched WHERE step IS NULL;

-- Grain: one mark in a repeated hour. With no key, only the step numbers can tell the two passes apart. So they serve as
-- the `position` of clock_changes().
CREATE OR REPLACE TEMP VIEW repeated_hour_mark AS
SELECT *, job_id AS log, step AS position, repeated_hour(row_time) AS hour,
    row_number() OVER (PARTITION BY job_id, hour, step ORDER BY row_time) AS occurrence,
    count(*) FILTER (step = 0) OVER job_hour AS starts,
    count(DISTINCT step) OVER job_hour = count(*) OVER job_hour
        AND (starts = 0 OR max(step) OVER job_hour = count(*) OVER job_hour - 1) AS is_one_run
FROM local_mark
WHERE repeated_hour(row_time) IS NOT NULL
WINDOW job_hour AS (PARTITION BY job_id, repeated_hour(row_time));

-- Grain: one mark, with its time in UTC.
CREATE OR REPLACE TABLE mark AS
SELECT *, to_utc(row_time) AS utc FROM local_mark WHERE repeated_hour(row_time) IS NULL
UNION ALL
SELECT job_id, step, row_time, spelling, step_name, to_utc(row_time, second_pass := CASE
    WHEN is_one_run THEN step >= clock_change.position
    -- A job that runs at least hourly meets each time of this hour twice.
    WHEN starts > 1 THEN occurrence % 2 = 0
END)
FROM repeated_hour_mark LEFT JOIN clock_changes('repeated_hour_mark') clock_change USING (log, hour);

-- Grain: one end that shares its instant with the next run's start, and so goes before it. Its number does not fit the
-- new run, and carries on the old one.
CREATE OR REPLACE TABLE last_moment_end AS
WITH tied AS (
    SELECT job_id, step, utc, row_number() OVER (PARTITION BY job_id, utc ORDER BY step) AS place
    FROM mark SEMI JOIN (FROM mark WHERE step = 0) USING (job_id, utc)
    WHERE step <> 0
), doubtful AS (
    FROM tied WHERE step <> place
), earlier AS (
    SELECT job_id, utc, max(step) AS step FROM mark SEMI JOIN doubtful USING (job_id) GROUP BY ALL
)
SELECT doubtful.job_id, doubtful.step, doubtful.utc, true AS goes_first
FROM doubtful ASOF JOIN earlier ON earlier.job_id = doubtful.job_id AND doubtful.utc > earlier.utc
WHERE earlier.step < doubtful.step;

SET VARIABLE unread_gaps = (SELECT coalesce(list({from_time: from_time, until_time: until_time}), []) FROM unread);

CREATE OR REPLACE TABLE run_mark AS
WITH following AS (
    SELECT mark.*, goes_first, lag(utc) OVER in_order AS previous_utc, lag(step) OVER in_order AS previous_step,
        -- Where a start was not logged, the steps begin again after a long pause.
        step = 0 OR previous_utc IS NULL OR utc - previous_utc >= getvariable('longest_step')
            OR (step <= previous_step AND utc - previous_utc >= getvariable('abandon_after') / 2)
            -- Nor does a run go on across dates that were not read.
            OR (utc - previous_utc >= INTERVAL 12 HOUR AND len([
                gap FOR gap IN getvariable('unread_gaps')
                IF gap.from_time >= to_local(previous_utc) AND gap.until_time <= row_time]) > 0)
            AS opens
    FROM mark LEFT JOIN last_moment_end USING (job_id, step, utc)
    WINDOW in_order AS (PARTITION BY job_id ORDER BY utc, goes_first NULLS LAST, step)
)
SELECT job_id, step, step_name, row_time, utc, spelling, opens, CASE WHEN NOT opens THEN previous_utc END AS start_utc,
    sum(opens::INTEGER) OVER (
        PARTITION BY job_id ORDER BY utc, goes_first NULLS LAST, step ROWS UNBOUNDED PRECEDING)::INTEGER AS run_number
FROM following;

CREATE OR REPLACE TABLE job_run AS
SELECT total.*, opener.job, job_name, CASE WHEN step = 0 THEN utc END AS start_utc, utc AS first_seen,
    run_key(concat(job_name, '|', epoch_us(row_time), '|', step)) AS batch_id
FROM (
    SELECT job_id, run_number, max(step) AS last_step, max(utc) AS last_seen,
        bool_or(names_failure(step_name)) IS TRUE AS has_failed,
        list(plain_name(step_name) ORDER BY step) FILTER (step_name IS NOT NULL) AS step_names
    FROM run_mark GROUP BY ALL
) total
JOIN (FROM run_mark WHERE opens) USING (job_id, run_number)
JOIN job_spelling opener USING (spelling);
