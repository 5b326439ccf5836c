-- Grain: one hour that has rows dated in the future.
-- Takes: held
SELECT min(row_time), count(*) FROM held GROUP BY date_trunc('hour', row_time)
