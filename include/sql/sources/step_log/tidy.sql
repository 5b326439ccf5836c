-- Grain: one logged start or end. The table has no key, so a row's second stands in for its id.
-- Takes: fetched
WITH spelt AS (
    SELECT row_time, job, nullif(trim(step::VARCHAR), '') AS spelling,
        TRY_CAST(regexp_replace(spelling, '(?i)^step *', '') AS INTEGER) AS number
    FROM fetched
)
SELECT epoch_ms(row_time::TIMESTAMP) // 1000 AS row_id, row_time, coalesce(nullif(trim(job::VARCHAR), ''), 'Unknown') AS job,
    number AS step, CASE WHEN number IS NULL THEN left(spelling, 512) END AS step_name
FROM spelt
WHERE spelling IS NOT NULL
