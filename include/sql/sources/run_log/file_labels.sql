-- Grain: one fetched row of a file, with what it is known by in any other file.
-- Exports differ in their fractions of a second. Two servers' runs can share a name and a start, so the end counts too.
-- The item and the duration's unit do not, since those settings are often corrected after a first load.
-- Takes: fetched
WITH spelt AS (
    SELECT *, date_trunc('second', coalesce(start_time, end_time)) AS began,
        coalesce(date_trunc('second', end_time)::VARCHAR, regexp_replace(duration_sec, '\.\d*$', '')) AS ended,
        concat(package_name, '|', task_name, '|', lower(trim(execution_id, '{} '))) AS name
    FROM fetched
)
SELECT * EXCLUDE (began, ended, name),
    row_number() OVER (PARTITION BY began, name, item_name ORDER BY ended NULLS LAST) AS turn_in_file,
    CASE WHEN log_id IS NULL THEN concat(name, '|', ended, '|', row_number() OVER (
        PARTITION BY began, name, ended ORDER BY item_name, status_word, row_total, error_text)) END AS file_label
FROM spelt
