-- Grain: one enabled index.
SELECT CONCAT(tbl.object_id, ' ', CONVERT(varchar(23), tbl.create_date, 126)) AS object_id, idx.name AS index_name,
    CONCAT(tbl.object_id, ' ', CONVERT(varchar(23), tbl.create_date, 126), ' ', idx.index_id) AS piece_id,
    CONCAT(idx.type, ' ', idx.is_unique, ' ', CHECKSUM(idx.filter_definition), ' ', made_of.digest) AS definition,
    CASE WHEN idx.is_unique = 1 OR idx.index_id = 1 THEN 1 ELSE 0 END AS is_required,
    size.pages * 8192 AS bytes
FROM sys.indexes idx
JOIN sys.tables tbl ON tbl.object_id = idx.object_id
LEFT JOIN (
    SELECT object_id, index_id, SUM(used_page_count) AS pages FROM sys.dm_db_partition_stats GROUP BY object_id, index_id
) size ON size.object_id = idx.object_id AND size.index_id = idx.index_id
LEFT JOIN (
    SELECT object_id, index_id, SUM(CAST(CHECKSUM(CONCAT(key_ordinal, ' ', column_id)) AS bigint)) AS digest
    FROM sys.index_columns GROUP BY object_id, index_id
) made_of ON made_of.object_id = idx.object_id AND made_of.index_id = idx.index_id
    AND idx.type <> 5  -- a clustered columnstore has whichever columns its table has
WHERE tbl.is_ms_shipped = 0 AND idx.index_id > 0 AND idx.is_disabled = 0 AND idx.is_hypothetical = 0
