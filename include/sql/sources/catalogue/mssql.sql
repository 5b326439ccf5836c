-- Grain: one table or view that this login can see. SSIS marks sysssislog as a system table.
SELECT s.name AS table_schema, o.name AS table_name, CASE WHEN o.type = 'U' THEN 0 ELSE 1 END AS is_view
FROM sys.objects o
JOIN sys.schemas s ON s.schema_id = o.schema_id
WHERE o.type IN ('U', 'V', 'SN')
