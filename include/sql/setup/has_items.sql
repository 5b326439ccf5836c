-- Grain: one row.
-- Takes: source_run, source_task
SELECT EXISTS (FROM source_run WHERE item IS NOT NULL) OR EXISTS (FROM source_task WHERE item IS NOT NULL)
