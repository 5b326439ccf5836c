-- Grain: one job, with the parts of what its steps start in other logs: folders, projects, packages and ids.
-- Takes: source_batch, source_run
SELECT renamed(job.name), list(DISTINCT plain_name(part))
FROM (SELECT batch_id, unnest(regexp_split_to_array(calls, '/| ?#')) AS part FROM source_run)
JOIN source_batch job USING (batch_id)
GROUP BY 1 ORDER BY 1
