-- Grain: one row, with counts of the runs whose outcome may mislead.
-- Takes: entry_row, status_meaning
SELECT
    -- Successes only because they ended. None where the log names only what went wrong.
    count(*) FILTER (outcome = 'Succeeded' AND source_status IS NULL
        AND (EXISTS (FROM status_meaning WHERE meaning = 'Succeeded') OR NOT EXISTS (FROM status_meaning))) AS unsaid,
    -- Successes with an error, where the status has never shown a failure.
    count(*) FILTER (outcome = 'Succeeded' AND has_error AND NOT EXISTS (FROM status_meaning WHERE meaning = 'Failed'))
        AS with_errors,
    -- Rows for a start alone, where most runs have one.
    CASE WHEN 2 * count(*) FILTER (is_only_start) > count(outcome) THEN count(*) FILTER (is_only_start) ELSE 0 END AS starts
FROM (
    SELECT *, outcome IS NULL AND count(outcome) OVER (PARTITION BY first_seen, package, task, item) > 0 AS is_only_start
    FROM entry_row
)
