-- Grain: one of the three fullest of the last load dates of a package, with the executions that began with it.
-- Takes: run, source_run, $package
WITH daily AS (
    SELECT load_date(run.first_seen) AS load_date, arg_min(execution_id, run.first_seen, 300) AS executions
    FROM run JOIN source_run USING (run_id)
    WHERE run.name = getvariable('package') AND run.parent_id IS NULL AND execution_id IS NOT NULL AND namesake_site IS NULL
    GROUP BY load_date ORDER BY load_date DESC LIMIT 7
)
SELECT executions FROM daily ORDER BY len(executions) DESC, load_date DESC LIMIT 3
