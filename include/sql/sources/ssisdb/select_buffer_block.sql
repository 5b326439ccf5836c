-- Grain: one row: whose rows a range of ids holds, and when the newest was written.
-- Dirty read: as select_buffer.sql.
SELECT MIN({log.execution_id}) AS first_execution, MAX({log.execution_id}) AS last_execution,
    CAST(MAX({log.created_time}) AS varchar(40)) AS latest
FROM {log}
WHERE {log.data_stats_id} {ids}
