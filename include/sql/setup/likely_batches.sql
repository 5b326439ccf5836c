-- Grain: one pair of packages that usually opens and closes a stretch of work.
-- Takes: run
WITH top_level AS (
    SELECT name, start_order, first_seen, last_seen, status,
        count(*) OVER (PARTITION BY plain_name) / count(DISTINCT first_seen::DATE) OVER (PARTITION BY plain_name) AS per_day,
        count(DISTINCT date_trunc('hour', first_seen)) OVER (PARTITION BY plain_name)
            / count(DISTINCT first_seen::DATE) OVER (PARTITION BY plain_name) AS hours_a_day
    FROM run WHERE parent_id IS NULL AND name <> 'Unknown' AND namesake_site IS NULL
), nightly AS (
    -- What runs all day long would join the stretches up. What ran once says nothing about the usual.
    SELECT *, coalesce(first_seen - max(last_seen) OVER earlier > INTERVAL 1 HOUR, true) AS follows_pause
    FROM (
        FROM top_level WHERE hours_a_day < 8
        QUALIFY count(*) OVER (PARTITION BY name) * 4 >= (SELECT count(DISTINCT first_seen::DATE) FROM run)
    )
    WINDOW earlier AS (ORDER BY start_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
), stretch AS (
    -- A generic package holds a stretch together, but each of its runs would open or close a batch.
    SELECT arg_min(name, start_order) FILTER (per_day < 4) AS first,
        arg_max(name, (last_seen, CASE WHEN first_seen = last_seen THEN start_order ELSE -start_order END))
            FILTER (per_day < 4) AS last,
        bool_and(status IN ('Succeeded', 'Skipped')) AS is_clean
    FROM (SELECT *, count_if(follows_pause) OVER (ORDER BY start_order) AS number FROM nightly)
    GROUP BY number
), pair AS (
    SELECT first, last, count(*) AS times FROM stretch WHERE is_clean AND first IS NOT NULL GROUP BY first, last
)
SELECT first, last FROM pair
QUALIFY times * 3 >= max(times) OVER ()
    AND row_number() OVER (PARTITION BY first ORDER BY times DESC, last) = 1
    AND row_number() OVER (PARTITION BY last ORDER BY times DESC, first) = 1
ORDER BY times DESC, first
