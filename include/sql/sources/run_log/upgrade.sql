-- Grain: one of several runs that share a name and a start. Schema 0001 took them for versions of one row, but has
-- them all. A load stored each run at most once, so the fullest chunk says how many there are.
-- Takes: $chunk_files
WITH version AS (
    SELECT *, row(row_id, coalesce(start_time, end_time), label) AS identity
    FROM (SELECT *, file_index FROM read_parquet(getvariable('chunk_files'), union_by_name = true))
), duplicates AS (
    SELECT identity, max(runs) AS runs
    FROM (SELECT identity, count(*) AS runs FROM version WHERE NOT removed GROUP BY identity, file_index)
    GROUP BY identity HAVING max(runs) > 1
), seen AS (
    SELECT DISTINCT * EXCLUDE (file_index),
        row_number() OVER (PARTITION BY file_index, identity, end_time, status, row_total, error) AS alike
    FROM version JOIN duplicates USING (identity) WHERE NOT removed
), numbered AS (
    -- In the order of tidy.sql.
    SELECT *, row_number() OVER (
        PARTITION BY identity ORDER BY end_time NULLS LAST, error IS NULL, package, task, status, row_total, error) AS occurrence
    FROM seen
)
SELECT * EXCLUDE (identity, runs, alike, occurrence)
    REPLACE (CASE WHEN occurrence > 1 THEN concat(label, '|', occurrence) ELSE label END AS label)
FROM numbered
WHERE occurrence <= runs OR end_time IS NOT NULL
