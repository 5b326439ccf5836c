-- Grain: one index in a schema.
SELECT indexname FROM pg_indexes WHERE schemaname = lower(CAST(:schema AS text))
