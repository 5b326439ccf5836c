-- Grain: one index, with the statements that read and wrote it; and one table, with those of its heap or clustered index.
-- The counters start from zero with the server. An index that was never used has no row in the view.
SELECT CONCAT(t.object_id, ' ', CONVERT(varchar(23), t.create_date, 126), piece.suffix) AS piece_id,
    (SELECT CONVERT(varchar(23), sqlserver_start_time, 126) FROM sys.dm_os_sys_info) AS epoch,
    COALESCE(u.user_seeks + u.user_scans + u.user_lookups, 0) AS reads, COALESCE(u.user_updates, 0) AS writes,
    CONVERT(varchar(23), (
        SELECT MAX(used) FROM (VALUES (u.last_user_seek), (u.last_user_scan), (u.last_user_lookup)) moments (used)
    ), 126) AS last_used
FROM sys.indexes i
JOIN sys.tables t ON t.object_id = i.object_id
CROSS APPLY (VALUES (CONCAT(' ', i.index_id), 0), ('', 1)) piece (suffix, is_table)
LEFT JOIN sys.dm_db_index_usage_stats u ON u.database_id = DB_ID() AND u.object_id = i.object_id AND u.index_id = i.index_id
WHERE t.is_ms_shipped = 0 AND (piece.is_table = 0 OR i.index_id <= 1)
