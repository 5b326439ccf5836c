-- Grain: one index, with the statements that read and wrote it; and one table, with those of its heap or clustered index.
-- The counters start from zero with the server. An index that was never used has no row in the view.
SELECT CONCAT(tbl.object_id, ' ', CONVERT(varchar(23), tbl.create_date, 126), piece.suffix) AS piece_id,
    (SELECT CONVERT(varchar(23), sqlserver_start_time, 126) FROM sys.dm_os_sys_info) AS epoch,
    COALESCE(used_by.user_seeks + used_by.user_scans + used_by.user_lookups, 0) AS reads,
    COALESCE(used_by.user_updates, 0) AS writes,
    CONVERT(varchar(23), (
        SELECT MAX(used) FROM (VALUES (used_by.last_user_seek), (used_by.last_user_scan),
            (used_by.last_user_lookup)) moments (used)
    ), 126) AS last_used
FROM sys.indexes idx
JOIN sys.tables tbl ON tbl.object_id = idx.object_id
CROSS APPLY (VALUES (CONCAT(' ', idx.index_id), 0), ('', 1)) piece (suffix, is_table)
LEFT JOIN sys.dm_db_index_usage_stats used_by
    ON used_by.database_id = DB_ID() AND used_by.object_id = idx.object_id AND used_by.index_id = idx.index_id
WHERE tbl.is_ms_shipped = 0 AND (piece.is_table = 0 OR idx.index_id <= 1)
