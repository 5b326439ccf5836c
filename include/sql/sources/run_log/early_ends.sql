-- Grain: one row. How many runs end before they start, and how many would still if their ends were in UTC.
-- Takes: run_row
SELECT count(*) FILTER (to_utc_end(end_time, second_pass := true) < to_utc(start_time)),
    count(*) FILTER (end_time < to_utc(start_time))
FROM run_row
WHERE NOT start_is_utc AND NOT end_is_utc
