-- Grain: one enabled trigger of a table.
SELECT CONCAT(t.object_id, ' ', CONVERT(varchar(23), t.create_date, 126)) AS object_id, g.name AS trigger_name
FROM sys.triggers g
JOIN sys.tables t ON t.object_id = g.parent_id
WHERE g.parent_class = 1 AND g.is_disabled = 0
