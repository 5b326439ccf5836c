-- Grain: one run, by its name and that of any package that it started in another log.
-- Takes: run, source_run, $present
SELECT run.plain_name AS name, plain_name(regexp_extract(calls, '([^/#]*?) ?(#\d+)?$', 1)) AS called, run.first_seen,
    run.last_seen
FROM run JOIN source_run USING (run_id)
WHERE run.first_seen <= getvariable('present')
