-- Grain: one package that runs outside every batch on most of the nights that have one, the longest first.
-- What runs all day long keeps a timetable of its own.
CREATE OR REPLACE TEMP TABLE night_run AS
SELECT name, plain_name, first_seen, last_seen, load_date(first_seen) AS night, member.batch_id IS NOT NULL AS is_inside
FROM run LEFT JOIN member USING (run_id)
WHERE namesake_site IS NULL
QUALIFY bool_or(is_inside) OVER (PARTITION BY night);

SELECT min(name)
FROM night_run WHERE NOT is_inside
GROUP BY plain_name
HAVING 2 * count(DISTINCT night) > (SELECT count(DISTINCT night) FROM night_run)
    AND count(DISTINCT date_trunc('hour', first_seen)) < 8 * count(DISTINCT night)
ORDER BY sum(seconds_between(first_seen, last_seen)) DESC, 1
