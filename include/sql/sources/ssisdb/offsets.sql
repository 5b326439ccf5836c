-- Grain: one instant from which the log's times have another offset than before.
-- Takes: execution, statistic
WITH seen AS (
    SELECT row_time AS utc, created_offset AS minutes FROM execution
    UNION ALL SELECT start_utc, start_offset FROM execution
    UNION ALL SELECT end_utc, end_offset FROM execution
    UNION ALL SELECT start_utc, start_offset FROM statistic
    UNION ALL SELECT end_utc, end_offset FROM statistic
), by_minute AS (
    -- Clocks change on the minute.
    SELECT date_trunc('minute', utc) AS utc, max(minutes) AS minutes FROM seen WHERE utc IS NOT NULL GROUP BY ALL
)
SELECT utc, minutes FROM by_minute
QUALIFY minutes IS DISTINCT FROM lag(minutes) OVER (ORDER BY utc)
ORDER BY utc
