-- Grain: one enabled index.
SELECT CONCAT(t.object_id, ' ', CONVERT(varchar(23), t.create_date, 126)) AS object_id, i.name AS index_name,
    CONCAT(t.object_id, ' ', CONVERT(varchar(23), t.create_date, 126), ' ', i.index_id) AS piece_id,
    CONCAT(i.type, ' ', i.is_unique, ' ', CHECKSUM(i.filter_definition), ' ', made_of.digest) AS definition,
    CASE WHEN i.is_unique = 1 OR i.index_id = 1 THEN 1 ELSE 0 END AS is_required,
    size.pages * 8192 AS bytes
FROM sys.indexes i
JOIN sys.tables t ON t.object_id = i.object_id
LEFT JOIN (
    SELECT object_id, index_id, SUM(used_page_count) AS pages FROM sys.dm_db_partition_stats GROUP BY object_id, index_id
) size ON size.object_id = i.object_id AND size.index_id = i.index_id
LEFT JOIN (
    SELECT object_id, index_id, SUM(CAST(CHECKSUM(CONCAT(key_ordinal, ' ', column_id)) AS bigint)) AS digest
    FROM sys.index_columns GROUP BY object_id, index_id
) made_of ON made_of.object_id = i.object_id AND made_of.index_id = i.index_id
    AND i.type <> 5  -- a clustered columnstore has whichever columns its table has
WHERE t.is_ms_shipped = 0 AND i.index_id > 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0
