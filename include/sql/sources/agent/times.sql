-- Puts the history on UTC.
--
-- A row of step 0 is a job's own outcome. run_status is 0 for failed, 1 succeeded, 2 to be retried and 3 cancelled.
--
-- Takes: dropped_job, history, history_error, recreated_job, $excluded_jobs, $included_jobs
-- Gives: attempt: one attempt of a step, or with step 0 one finished run of a job.
-- Gives: is_audited()

CREATE OR REPLACE MACRO is_audited(job_name) AS
    coalesce(regexp_full_match(plain_name(job_name), getvariable('included_jobs')::VARCHAR), true)
    AND NOT coalesce(regexp_full_match(plain_name(job_name), getvariable('excluded_jobs')::VARCHAR), false);

-- Grain: one row that started in the second pass of a repeated hour. Rows are written as they end, and a job does one
-- thing at a time. So a row is of the second pass if the first would put it out of order.
CREATE OR REPLACE TABLE second_pass AS
WITH clock_change AS (
    SELECT DISTINCT repeated_hour(row_time) AS hour FROM history WHERE hour IS NOT NULL
), near AS (
    SELECT hour, row_id, row_time, job_id, step_id, run_status, repeated_hour(row_time) IS NOT NULL AS is_repeated,
        to_utc(row_time) AS first_pass_start, first_pass_start + to_seconds(coalesce(seconds, 0)) AS first_pass_end,
        to_utc(hour, second_pass := true) AS change_utc
    FROM history JOIN clock_change ON row_time BETWEEN hour - INTERVAL 1 DAY AND hour + INTERVAL 2 HOUR
), judged AS (
    SELECT *, is_repeated AND (
        first_pass_end + INTERVAL 1 MINUTE < max(first_pass_end) OVER earlier
        OR first_pass_start + INTERVAL 5 SECOND < lag(CASE WHEN run_status <> 2 THEN first_pass_end ELSE first_pass_start END)
            OVER alike
    ) AS is_out_of_order
    FROM near
    WINDOW earlier AS (PARTITION BY hour ORDER BY row_id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
        alike AS (PARTITION BY hour, job_id, step_id = 0 ORDER BY row_id)
)
-- Once one has been written, whatever follows it ends after the clocks went back.
SELECT row_id, row_time FROM judged
QUALIFY is_repeated AND (
    bool_or(is_out_of_order) OVER (PARTITION BY hour, job_id, step_id = 0 ORDER BY row_id)
    OR (bool_or(is_out_of_order) OVER (PARTITION BY hour ORDER BY row_id) AND first_pass_end + INTERVAL 5 SECOND < change_utc));

CREATE OR REPLACE TABLE attempt AS
WITH titled AS (
    SELECT job.*, renamed(coalesce(job_name, dropped.name, job.job_id::VARCHAR)) AS title
    FROM (SELECT DISTINCT job_id, job_name FROM history) job LEFT JOIN dropped_job dropped ON dropped.job_id::UUID = job.job_id
), job AS (
    SELECT titled.*, former_id::UUID AS former_id
    FROM titled LEFT JOIN recreated_job again ON again.job_id::UUID = titled.job_id AND again.name = plain_name(title)
    WHERE is_audited(title)
)
SELECT history.* EXCLUDE (message), title, former_id,
    to_utc(row_time, second_pass := second_pass.row_id IS NOT NULL) AS start_utc, start_utc + to_seconds(seconds) AS end_utc
FROM history_error history
JOIN job ON job.job_id IS NOT DISTINCT FROM history.job_id AND job.job_name IS NOT DISTINCT FROM history.job_name
LEFT JOIN second_pass USING (row_id, row_time);
