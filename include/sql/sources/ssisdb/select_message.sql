-- Grain: one error (120), warning (110), information (70) or custom (200) message. Left behind, whatever
-- the configuration: the data flow's routine announcements of its phases.
-- Dirty read: these rows commit at once, and a running package waits for each to be written.
SELECT {log.operation_id} AS row_id, {log.event_message_id} AS message_id,
    CAST({log.message_time} AS {instant}) AS message_time, {log.message_type} AS message_type,
    {log.message_code} AS message_code, {log.package_name} AS package, {log.execution_path} AS execution_path,
    SUBSTRING({log.message}, 1, 2000) AS message
FROM {log}
WHERE {log.operation_id} {ids}
    AND {log.message_type} IN (70, 110, 120, 200)
    AND COALESCE({log.message_code}, 0) NOT IN (1074016262, 1074016263, 1074016264, 1074016265, 1074016266, 1074016268)
    AND ({log.message_type} <> 70 OR {log.message} NOT LIKE '%phase is beginning%')
