-- Grain: one buffer of rows that was sent down one path of a data flow.
-- Dirty read: these rows commit at once, and a running package waits for each to be written.
SELECT {log.execution_id} AS row_id, {log.data_stats_id} AS data_stats_id, {log.execution_path} AS execution_path,
    {log.dataflow_path_id_string} AS dataflow_path, {log.rows_sent} AS rows_sent,
    CAST({log.created_time} AS {instant}) AS created_time
FROM {log}
WHERE {log.execution_id} {ids} AND {log.rows_sent} > 0
