-- Grain: one table, with the newest of its statistics. STATS_DATE is on the server's clock.
-- rowmodctr is an old estimate, but sys.dm_db_stats_properties would need the right to read the table itself.
-- It is 0 for a partitioned table, whose changes snapshot.sql adds up from its row counts.
SELECT CONCAT(tbl.object_id, ' ', CONVERT(varchar(23), tbl.create_date, 126)) AS object_id,
    DATEADD(minute, -DATEPART(tzoffset, SYSDATETIMEOFFSET()), made.newest) AS statistics_utc,
    CAST(base.rowmodctr AS bigint) AS rows_changed
FROM sys.tables tbl
LEFT JOIN (
    SELECT object_id, MAX(STATS_DATE(object_id, stats_id)) AS newest FROM sys.stats GROUP BY object_id
) made ON made.object_id = tbl.object_id
LEFT JOIN sys.sysindexes base ON base.id = tbl.object_id AND base.indid <= 1
WHERE tbl.is_ms_shipped = 0
