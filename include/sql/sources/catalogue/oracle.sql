-- Grain: one table or view that this login can see.
SELECT owner AS table_schema, object_name AS table_name, CASE WHEN object_type = 'TABLE' THEN 0 ELSE 1 END AS is_view
FROM all_objects
WHERE object_type IN ('TABLE', 'VIEW')
