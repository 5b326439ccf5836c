-- Grain: one of the three fullest of the last nights of a package, with the executions that began with it.
WITH night AS (
    SELECT load_date(run.first_seen) AS day, arg_min(execution_id, run.first_seen, 300) AS executions
    FROM run JOIN source_run USING (run_id)
    WHERE run.name = getvariable('package') AND run.parent_id IS NULL AND execution_id IS NOT NULL AND namesake_site IS NULL
    GROUP BY day ORDER BY day DESC LIMIT 7
)
SELECT executions FROM night ORDER BY len(executions) DESC, day DESC LIMIT 3
