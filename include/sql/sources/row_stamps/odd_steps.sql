-- Grain: one step, with how its load dates went.
-- Takes: stamp_step, stamped_step
SELECT name, count(load_date) AS dates, count(*) FILTER (NOT is_complete) AS short_dates,
    count(*) FILTER (last_utc < previous_utc) AS early_dates
FROM stamp_step
LEFT JOIN (
    SELECT load_date, position, is_complete, last_utc,
        lag(first_utc) OVER (PARTITION BY load_date ORDER BY position) AS previous_utc
    FROM stamped_step
) USING (position)
WHERE EXISTS (FROM stamped_step)
GROUP BY position, name
ORDER BY position
