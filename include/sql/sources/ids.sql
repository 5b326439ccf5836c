-- Grain: one id.
SELECT DISTINCT {id} AS row_id FROM {log} WHERE {id} IS NOT NULL
