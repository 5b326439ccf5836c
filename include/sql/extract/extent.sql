-- Grain: one row, which describes a file of raw rows.
-- Takes: $file
SELECT count(*), min(row_id), max(row_id), min(row_time), max(row_time)
FROM read_parquet(getvariable('file'))
