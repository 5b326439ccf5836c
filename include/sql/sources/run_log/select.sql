-- Grain: one run of a package or task.
SELECT {top} {id} AS log_id, {package} AS package_name, {task} AS task_name, {execution} AS execution_id,
    {real_start} AS start_time, {real_end} AS end_time, {rows} AS row_total, {status} AS status_word, {error} AS error_text,
    {item} AS item_name, {parent} AS parent_name, {rejected} AS rows_failed, {duration} AS duration_sec,
    {start_is_utc} AS start_is_utc, {end_is_utc} AS end_is_utc, NULL AS local_start,
    NULL AS turn_in_file, NULL AS file_label
FROM {log}
WHERE {where}
