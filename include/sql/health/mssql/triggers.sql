-- Grain: one enabled trigger of a table.
SELECT CONCAT(tbl.object_id, ' ', CONVERT(varchar(23), tbl.create_date, 126)) AS object_id, trg.name AS trigger_name
FROM sys.triggers trg
JOIN sys.tables tbl ON tbl.object_id = trg.parent_id
WHERE trg.parent_class = 1 AND trg.is_disabled = 0
