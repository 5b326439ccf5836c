-- Grain: one row: the share of the load dates' busy time that lies in batches, beside some packages of outsiders.sql.
-- Takes: dated_run, $outsiders
WITH counted AS (
    -- Two sums are taken: of all these runs, and of those inside a batch.
    SELECT *, unnest(CASE WHEN is_inside THEN [true, false] ELSE [false] END) AS only_inside
    FROM dated_run WHERE is_inside OR list_contains(getvariable('outsiders'), plain_name)
), added AS (
    SELECT only_inside, greatest(0, seconds_between(greatest(first_seen, max(last_seen) OVER earlier), last_seen)) AS seconds
    FROM counted
    WINDOW earlier AS (PARTITION BY only_inside ORDER BY first_seen ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
SELECT coalesce(sum(seconds) FILTER (only_inside) / nullif(sum(seconds) FILTER (NOT only_inside), 0), 1) FROM added
