-- Grain: one run of a package or task.
-- Takes: fetched
WITH typed AS (
    SELECT log_id::BIGINT AS log_id, row_total, rows_failed, duration_sec, start_is_utc, end_is_utc,
        local_start::TIMESTAMP AS local_start, turn_in_file::INTEGER AS turn_in_file, file_label::VARCHAR AS file_label,
        start_time::TIMESTAMP AS start_time, end_time::TIMESTAMP AS end_time,
        coalesce(nullif(trim(package_name::VARCHAR), ''), 'Unknown') AS package,
        nullif(trim(task_name::VARCHAR), '') AS task,
        nullif(lower(trim(execution_id::VARCHAR, '{} ')), '') AS execution,
        -- An id in a decimal column comes as 12.0.
        nullif(regexp_replace(lower(trim(parent_name::VARCHAR, '{} ')), '^(\d+)\.0*$', '\1'), '') AS parent,
        nullif(trim(item_name::VARCHAR), '') AS item,
        nullif(trim(status_word::VARCHAR), '') AS status,
        nullif(trim(error_text::VARCHAR, E' \r\n\t'), '') AS error
    FROM fetched
), named AS (
    SELECT *, CASE WHEN log_id IS NULL THEN concat(package, '|', task, '|', execution) END AS name,
        -- Numbers the runs that nothing else tells apart. The first to end comes first, so each keeps its number.
        -- This is row_number() in each group, without the PARTITION BY that would shuffle the rows. In order of time they
        -- pack better, and those of one date are found at once.
        row_number() OVER (ORDER BY coalesce(start_time, end_time), log_id, name,
            end_time NULLS LAST, error IS NULL, package, task, status, row_total, error, item)
        - rank() OVER (ORDER BY coalesce(start_time, end_time), log_id, name) + 1 AS occurrence
    FROM typed
)
SELECT *, CASE WHEN start_time IS NULL THEN end_time ELSE coalesce(local_start, start_time) END AS exact_time,
    CASE WHEN turn_in_file IS NULL THEN exact_time ELSE date_trunc('second', exact_time) END AS row_time,
    coalesce(log_id, epoch_ms(coalesce(start_time, end_time)) // 1000) AS row_id,
    -- With row_id and row_time, the label is the row's identity: its name unless it has an id, and "|2" on a second like
    -- it.
    coalesce(file_label, CASE WHEN occurrence > 1 THEN concat(name, '|', occurrence) ELSE name END) AS label,
    error IS NOT NULL AS has_error
FROM named
