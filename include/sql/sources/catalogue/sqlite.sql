-- Grain: one table or view.
SELECT 'main' AS table_schema, name AS table_name, type = 'view' AS is_view FROM sqlite_master WHERE type IN ('table', 'view')
