-- Finds the packages that `batches` may have missed.
--
-- Takes: member, run
-- Gives: dated_run: one run on a load date that has a batch.
-- Returns: one package that runs outside every batch on most of those dates, the longest first.

CREATE OR REPLACE TEMP TABLE dated_run AS
SELECT name, plain_name, first_seen, last_seen, load_date(first_seen) AS load_date, member.batch_id IS NOT NULL AS is_inside
FROM run LEFT JOIN member USING (run_id)
WHERE namesake_site IS NULL
QUALIFY bool_or(is_inside) OVER (PARTITION BY load_date);

-- What runs all day long keeps a timetable of its own.
SELECT min(name)
FROM dated_run WHERE NOT is_inside
GROUP BY plain_name
HAVING 2 * count(DISTINCT load_date) > (SELECT count(DISTINCT load_date) FROM dated_run)
    AND count(DISTINCT date_trunc('hour', first_seen)) < 8 * count(DISTINCT load_date)
ORDER BY sum(seconds_between(first_seen, last_seen)) DESC, 1
