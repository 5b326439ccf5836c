-- Grain: one key column of an index in a schema, in the key's order.
SELECT t.relname AS table_name, i.relname AS index_name, pg_get_indexdef(i.oid, k.ordinal, true) AS column_name
FROM pg_index x
JOIN pg_class t ON t.oid = x.indrelid
JOIN pg_class i ON i.oid = x.indexrelid
JOIN pg_namespace s ON s.oid = t.relnamespace
CROSS JOIN generate_series(1, x.indnkeyatts) AS k (ordinal)
WHERE s.nspname = lower(CAST(:schema AS text))
ORDER BY k.ordinal
