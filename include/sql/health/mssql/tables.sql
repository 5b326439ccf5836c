-- Grain: one table. Index 0 is a heap and 1 a clustered index: either holds the rows. An object_id can be used again.
-- Not sys.partitions, whose row counts wait for a schema lock on each table.
SELECT CONCAT(tbl.object_id, ' ', CONVERT(varchar(23), tbl.create_date, 126)) AS object_id,
    sch.name AS schema_name, tbl.name AS table_name,
    CONCAT(tbl.object_id, ' ', CONVERT(varchar(23), tbl.create_date, 126)) AS piece_id,
    COUNT(CASE WHEN part.index_id <= 1 THEN 1 END) AS partitions,
    SUM(CASE WHEN part.index_id <= 1 THEN part.row_count END) AS row_total,
    SUM(CASE WHEN part.index_id <= 1 THEN part.used_page_count ELSE 0 END) * 8192 AS data_bytes,
    SUM(CASE WHEN part.index_id > 1 THEN part.used_page_count ELSE 0 END) * 8192 AS index_bytes
FROM sys.tables tbl
JOIN sys.schemas sch ON sch.schema_id = tbl.schema_id
LEFT JOIN sys.dm_db_partition_stats part ON part.object_id = tbl.object_id
WHERE tbl.is_ms_shipped = 0
GROUP BY tbl.object_id, tbl.create_date, sch.name, tbl.name
