-- Grain: one key column of an index in a schema, in the key's order.
SELECT t.name AS table_name, i.name AS index_name, c.name AS column_name
FROM sys.tables t
JOIN sys.indexes i ON i.object_id = t.object_id
JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
WHERE t.schema_id = SCHEMA_ID(:schema) AND k.key_ordinal > 0
ORDER BY k.key_ordinal
