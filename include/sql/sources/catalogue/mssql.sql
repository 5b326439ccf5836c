-- Grain: one table or view that this login can see. SSIS marks sysssislog as a system table.
SELECT sch.name AS table_schema, obj.name AS table_name, CASE WHEN obj.type = 'U' THEN 0 ELSE 1 END AS is_view
FROM sys.objects obj
JOIN sys.schemas sch ON sch.schema_id = obj.schema_id
WHERE obj.type IN ('U', 'V', 'SN')
