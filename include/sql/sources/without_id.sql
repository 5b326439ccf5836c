-- Grain: one row.
SELECT COUNT(*) AS row_total FROM {log} WHERE {id} IS NULL
