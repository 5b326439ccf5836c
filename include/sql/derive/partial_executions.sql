-- Grain: one execution with new rows, which may continue a stored run.
-- Takes: source_activity, $touched
SELECT execution_id FROM source_activity
WHERE is_partial AND last_seen >= getvariable('touched') AND execution_id IS NOT NULL
