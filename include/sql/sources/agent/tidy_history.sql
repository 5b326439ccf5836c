-- Grain: one history row. Dates are YYYYMMDD; times and durations are HHMMSS, with any number of hours.
-- Takes: fetched
WITH numbers AS (
    SELECT * REPLACE (
        run_date::BIGINT AS run_date, run_time::BIGINT AS run_time, run_duration::BIGINT AS run_duration)
    FROM fetched
)
SELECT *,
    TRY(datekey_date(run_date) + to_seconds(run_time // 10000 * 3600 + run_time // 100 % 100 * 60 + run_time % 100))
        AS row_time,
    CASE WHEN run_duration >= 0 THEN run_duration // 10000 * 3600 + run_duration // 100 % 100 * 60 + run_duration % 100 END
        AS seconds,
    TRY_CAST(regexp_extract(message::VARCHAR, 'Execution ID: ?([1-9]\d*)', 1) AS BIGINT) AS execution_id
FROM numbers
