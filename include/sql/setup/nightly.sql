-- Grain: one phase that runs once on most load dates. Its ends are in seconds from the load date's midnight.
-- Takes: batch, $present
WITH daily AS (
    SELECT phase, load_date(first_seen) AS load_date, count(*) AS runs,
        arg_min(seconds_between(first_seen, end_utc), first_seen) AS seconds,
        CASE WHEN arg_min(status, first_seen) = 'Succeeded'
            THEN seconds_between(load_date::TIMESTAMP, to_local(arg_min(end_utc, first_seen))) END AS ended
    FROM batch WHERE first_seen <= getvariable('present')
    GROUP BY phase, load_date
)
SELECT phase, median(seconds) FILTER (ended IS NOT NULL), median(ended), quantile_disc(ended, 0.9),
    map(list(load_date), list(seconds))
FROM daily
GROUP BY phase
HAVING median(runs) < 2 AND count(ended) > 0 AND 2 * count(*) > (SELECT max(load_date) FROM daily) - min(load_date)
ORDER BY phase
