-- Grain: one package that runs many times a day with no item, and the newest executions that began with it.
-- What starts by the clock, such as every five minutes, does the same work each time.
-- Takes: run, source_run, source_task, $most
WITH timed_run AS (
    SELECT package_key, run.name, run.parent_id, run.first_seen, execution_id, load_date(run.first_seen) AS load_date,
        seconds_between(lag(run.first_seen) OVER (PARTITION BY package_key, load_date ORDER BY start_order),
            run.first_seen) AS gap,
        seconds_between(run.first_seen, run.last_seen) AS seconds
    FROM run JOIN source_run USING (run_id)
    WHERE item_key = 0 AND namesake_site IS NULL AND run_id NOT IN (SELECT run_id FROM source_task WHERE item IS NOT NULL)
)
SELECT min(name), round(count(*) / count(DISTINCT load_date))::INTEGER AS runs,
    coalesce(arg_max(execution_id, first_seen, 200) FILTER (parent_id IS NULL), [])
FROM timed_run
GROUP BY package_key
-- mad() is the median absolute deviation: even gaps, longer than the runs, for over six hours.
HAVING runs >= 4 AND NOT (mad(gap) <= 0.02 * median(gap) AND median(gap) > 2 * median(seconds) AND runs * median(gap) > 6 * 3600)
ORDER BY sum(seconds) DESC NULLS LAST, 1
LIMIT getvariable('most')
