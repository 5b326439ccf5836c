-- Grain: one table or view that this login can see.
SELECT CAST(table_schema AS text) AS table_schema, CAST(table_name AS text) AS table_name, table_type = 'VIEW' AS is_view
FROM information_schema.tables
WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
