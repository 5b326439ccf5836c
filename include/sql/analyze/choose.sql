-- Grain: one row: the batch that matters most, of those from first_day to last_day, and whether something is wrong with it.
-- `batch` holds arrays of Nights, with the figures of each batch's whole night. One that does not count is a last resort.
-- Takes: batch, $first_day, $last_day, $matters_sec

WITH judged AS (
    SELECT *, deadline IS NOT NULL AS has_deadline,
        counts AND NOT is_one_of_many AND coalesce(finish > deadline, false) AS is_late,
        -- A job that runs all day has recovered once it has run again.
        counts AND has_failure AND NOT (is_one_of_many AND start < max(start) OVER (PARTITION BY series)) AS has_stopped,
        -- Such a job has also begun the next date by the evening.
        day >= coalesce(max(day) FILTER (NOT is_one_of_many) OVER (), 0) AS is_last_night,
        is_late OR (counts AND is_slow AND extra_sec >= getvariable('matters_sec')) AS matters,
        has_stopped OR matters AS is_wrong
    FROM batch
)
SELECT key, matters OR (has_stopped AND is_last_night) AS is_pressing
FROM judged
WHERE day BETWEEN getvariable('first_day') AND getvariable('last_day')
ORDER BY
    -- Of several days: what went wrong last night or was much delayed, else what was slow, and of those the latest.
    CASE WHEN getvariable('first_day') = getvariable('last_day') THEN 0 WHEN is_pressing THEN 2 WHEN counts AND is_slow THEN 1 ELSE 0 END DESC,
    day DESC,
    counts DESC, is_wrong DESC, is_late OR (has_stopped AND has_deadline) DESC, has_stopped DESC, has_deadline DESC,
    if((counts AND is_slow) OR is_wrong, extra_sec, 0) DESC,
    -- With nothing wrong, the latest batch of the longest series.
    max(if(counts, usual_sec, 0)) OVER (PARTITION BY series, day) DESC, start DESC
LIMIT 1;
