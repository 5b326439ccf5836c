-- Notes the batches of one rule whose texts hold one system's marker. It runs for each marker, since a constant pattern
-- is compiled only once.
--
-- Takes: batch, member, package_description, run, source_error, source_run, source_task, source_text, $marker, $rule_id,
--     $system
-- Changes: marked

INSERT INTO marked
SELECT DISTINCT member.batch_id, getvariable('system')
FROM (
    SELECT run_id, text FROM source_text
    UNION ALL SELECT run_id, name FROM source_run
    UNION ALL SELECT run_id, text FROM source_error JOIN source_run USING (error_key)
    UNION ALL SELECT run_id, site FROM run JOIN package_description USING (description) WHERE site IS NOT NULL
    UNION ALL SELECT run_id, name FROM source_task
)
JOIN member USING (run_id) JOIN batch USING (batch_id)
WHERE rule_id = getvariable('rule_id') AND regexp_matches(text, getvariable('marker'));
