-- Grain: one table. Index 0 is a heap and 1 a clustered index: either holds the rows. An object_id can be used again.
-- Not sys.partitions, whose row counts wait for a schema lock on each table.
SELECT CONCAT(t.object_id, ' ', CONVERT(varchar(23), t.create_date, 126)) AS object_id,
    s.name AS schema_name, t.name AS table_name,
    CONCAT(t.object_id, ' ', CONVERT(varchar(23), t.create_date, 126)) AS piece_id,
    COUNT(CASE WHEN p.index_id <= 1 THEN 1 END) AS partitions,
    SUM(CASE WHEN p.index_id <= 1 THEN p.row_count END) AS row_total,
    SUM(CASE WHEN p.index_id <= 1 THEN p.used_page_count ELSE 0 END) * 8192 AS data_bytes,
    SUM(CASE WHEN p.index_id > 1 THEN p.used_page_count ELSE 0 END) * 8192 AS index_bytes
FROM sys.tables t
JOIN sys.schemas s ON s.schema_id = t.schema_id
LEFT JOIN sys.dm_db_partition_stats p ON p.object_id = t.object_id
WHERE t.is_ms_shipped = 0
GROUP BY t.object_id, t.create_date, s.name, t.name
