-- Grain: one snapshot that was saved in a file.
SELECT DISTINCT {taken} AS taken_utc FROM {log}
